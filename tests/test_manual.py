"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support import commit
from transcripts.samples import chat, jsonl

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = (line.partition("  #")[0] for block in blocks(page, "sh") for line in block.splitlines())
    return [line for line in lines if line.startswith("hardwon ")]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples(repo, page):
    for code in blocks(page, "python"):
        exec(code, {})


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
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
        done = subprocess.run(command + " --yes" * asks, shell=True, capture_output=True, text=True)
        awaits_a_person = command.startswith("hardwon doctor") and done.stdout.count("FAIL") == done.stdout.count(
            "FAIL  codex"
        )
        assert done.returncode == 0 or awaits_a_person, f"{command}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
