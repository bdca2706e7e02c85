"""`init`, `uninstall` and `doctor` for Codex."""

import json
import os
import sys
import tomllib
from pathlib import Path

import pytest
from drivers.codex import Driver
from support import cli, commit, everything_written, git

from hardwon.core.errors import InvalidInputError
from hardwon.hosts.codex import doctor
from hardwon.hosts.codex.install import EVENTS, install, uninstall
from hardwon.hosts.wiring import Site

CONFIGS = {
    "empty": "",
    "no last line end": 'model = "x"  # mine',
    "BOM and CRLF": '\ufeff# mine\r\n[mcp_servers.db]\r\ncommand = "db"\r\n\r\n# the end\r\n',
    "scattered": '[mcp_servers.a]\ncommand = "a"\n[features]\napps = true\n\n\n[mcp_servers.b]\ncommand = "b"\n\n\n',
    "dotted": 'mcp_servers.db.command = "db"\n',
    "inline": 'mcp_servers = {db = {command = "db"}}\n',
    "a header in a string": 'notes = """\n[mcp_servers.hardwon]\nx = 1\n"""\n',
}


@pytest.fixture
def site(repo):
    return Site(repo, repo / ".git/hardwon")


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def server(path):
    return tomllib.loads(path.read_text("utf-8-sig"))["mcp_servers"]["hardwon"]


def test_a_fresh_project_is_wired_once_out_of_gits_sight_and_unwired_without_a_trace(repo, site):
    assert install(site)
    assert list(json.loads((repo / ".codex/hooks.json").read_text())["hooks"]) == list(EVENTS)
    assert server(repo / ".codex/config.toml")["command"] == sys.executable
    assert (git("status", "--porcelain"), install(site)) == ("", [])
    uninstall(site)
    assert not (repo / ".codex").exists()


def test_init_says_that_hooks_need_approval_and_gives_none(repo):
    assert "approve hardwon's hooks" in " ".join(cli("init", "--host", "codex").split())
    assert not (Path.home() / ".codex").exists()


@pytest.mark.parametrize("text", CONFIGS.values(), ids=CONFIGS)
def test_a_users_config_is_restored_byte_for_byte(text, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    config, site = write(tmp_path / "codex/config.toml", text), Site(Path.home(), tmp_path / "state", user=True)
    install(site)
    assert server(config)["default_tools_approval_mode"] == "approve"
    assert (b"\n" in config.read_bytes().replace(b"\r\n", b"")) == ("\r" not in text)
    assert install(site) == []
    uninstall(site)
    assert config.read_bytes() == text.encode()


def test_what_was_added_since_survives_a_new_interpreter_and_uninstall(repo, site):
    install(site)
    config, later = repo / ".codex/config.toml", "\n# about tools\n[tools]\nview_image = true\n"
    secret = '\n[mcp_servers.hardwon.env]\nK = "hush"\n'
    config.write_text(config.read_text().replace(sys.executable, "/old/python") + secret + later)
    changes = install(site)
    assert (server(config)["command"], server(config)["env"]) == (sys.executable, {"K": "hush"})
    assert "hush" not in str(changes + uninstall(site))
    assert config.read_text() == later


def test_a_projects_own_way_of_starting_the_server_is_kept(repo, site):
    config = write(
        repo / ".codex/config.toml", text := '[mcp_servers.hardwon]\ncommand="uvx"\nargs=["hardwon","mcp"]\n'
    )
    install(site)
    uninstall(site)
    assert config.read_text() == text


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("config.toml", "model = ", "not valid TOML"),
        ("config.toml", b'model = "\xff"', "not UTF-8"),
        ("config.toml", "mcp_servers = 3", "mcp_servers should be a table"),
        ("config.toml", '[mcp_servers.hardwon]\nurl = "http://localhost"', "does not run `hardwon mcp`"),
        ("hooks.json", '{"hooks": ', "not valid JSON"),
        ("hooks.json", "\ufeff{}", "byte order mark"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_untouched(repo, site, name, text, cause):
    write(repo / ".codex" / name, text)
    before = everything_written(repo)
    with pytest.raises(InvalidInputError, match=cause):
        install(site)
    assert everything_written(repo) == before


def problems(site):
    return {check.name: check.detail for check in doctor.check(site) if not check.ok}


@pytest.fixture
def codex(repo, monkeypatch):
    driver = Driver(repo, Path.home())
    monkeypatch.setenv("PATH", f"{driver.program.parent}{os.pathsep}{os.environ['PATH']}")
    return driver


def test_doctor_follows_the_person_through_trust_and_approval(repo, site, codex):
    install(site)
    assert list(problems(site)) == ["project trusted"]
    codex.trust()
    assert "skips 6" in problems(site)["hooks approved"]
    codex.prepare()
    assert problems(site) == {}

    for file in (repo / ".codex").iterdir():
        file.write_text(file.read_text().replace(sys.executable, "/gone/python").replace('"approve"', '"prompt"'))
    found = problems(site)
    assert list(found) == ["hooks approved", "MCP tools allowed", "hook answers", "MCP server answers"]
    assert "changed since" in found["hooks approved"]

    write(repo / ".codex/hooks.json", "\ufeff" + (repo / ".codex/hooks.json").read_text())
    assert "failed to parse" in problems(site)["hooks approved"]
    codex.configure({"features": {"hooks": False, "plugins": False}})
    assert "hooks = false" in problems(site)["hooks enabled"]
    write(codex.config, "[")
    assert "not valid TOML" in problems(site)["settings"]


def test_doctor_reads_approvals_from_the_config_when_codex_is_not_on_the_path(repo, site, monkeypatch):
    monkeypatch.setattr(doctor.shutil, "which", lambda name: None)
    codex = Driver(repo, Path.home())
    install(site)
    codex.trust()
    assert list(problems(site)) == ["hooks approved"]
    codex.prepare()
    assert problems(site) == {}


def test_a_linked_worktree_gets_its_hooks_from_the_main_checkout(repo, site, codex, tmp_path):
    (repo / "a").touch()
    commit()
    git("worktree", "add", "-q", tmp_path / "branch")
    install(linked := site._replace(root=tmp_path / "branch"))
    codex.prepare()
    assert problems(linked) == {}
