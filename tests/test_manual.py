"""The manual's examples run, and its links lead somewhere."""

import os
import re

import pytest
from forking import run_hardwon
from manual import ROOT, arguments, blocks, commands
from support import Host, cli, commit
from transcripts.samples import chat, jsonl

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GUIDE = ROOT / "docs/guide.md"
WITH_COMMANDS = [page for page in PAGES if commands(page) and page.name != "cookbook.md"]  # which has its own tests


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=name_of)
def test_python_examples(repo, page):
    for code in blocks(page, "python"):
        exec(code, {})


@pytest.mark.parametrize("page", WITH_COMMANDS, ids=name_of)
def test_commands(repo, tmp_path, page, monkeypatch):
    """In a project that has what the examples name: a lesson, a skill, runs and an agent."""
    (repo / "lessons.md").write_text(blocks(ROOT / "docs/lessons-file.md", "markdown")[0])
    (repo / "runs.jsonl").write_text(jsonl(chat()))
    (skill := repo / ".claude/skills/deploy").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: deploy\ndescription: Ship it.\n---\nRun make deploy.\n")
    commit()
    for program in ("claude", "make"):
        (tmp_path / program).write_text("#!/bin/sh\n")
        (tmp_path / program).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    for command in (each for each in commands(page) if not each.startswith("hardwon adopt")):  # it needs a model
        asks = command.startswith(("hardwon promote", "hardwon verify"))
        done = run_hardwon(arguments(command) + ["--yes"] * asks, dict(os.environ))
        awaits_a_person = command.startswith("hardwon doctor") and done.stdout.count("FAIL") == done.stdout.count(
            "FAIL  codex"
        )
        assert done.returncode == 0 or awaits_a_person, f"{command}\n{done.stdout}{done.stderr}"


def test_the_guide_quotes_what_the_agent_is_told(repo):
    remember = next(each for each in commands(GUIDE) if each.startswith("hardwon remember"))
    promote = next(each for each in commands(GUIDE) if each.startswith("hardwon promote"))
    cli(*arguments(remember))
    paused = Host().before("cd web && npm i zod")
    cli(*arguments(promote), "--yes")
    for answer in (paused, Host().before("npm install")):
        assert answer.text.removeprefix("<hardwon>\n").removesuffix("</hardwon>") in blocks(GUIDE, "text")


def test_the_index_lists_every_page():
    listed = re.findall(r"\]\(([\w-]+\.md)\)", (ROOT / "docs/README.md").read_text())
    assert sorted([*listed, "README.md"]) == sorted(page.name for page in (ROOT / "docs").glob("*.md"))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
