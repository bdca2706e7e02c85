"""`init`, `uninstall` and `doctor` where several hosts, checkouts or people meet."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support import cli, cli_json, commit, git

from hardwon.core.errors import InvalidInputError
from hardwon.core.project import Project
from hardwon.hosts import adapter_of, install, named
from hardwon.hosts.wiring import Site, commands

PLUGINS = {
    "claude-code": (".claude/settings.json", '{"enabledPlugins": {"hardwon@hardwon": true}}'),
    "codex": (".codex/config.toml", '[plugins."hardwon@hardwon"]\nenabled = true\n'),
}


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def failures(name):
    found = adapter_of(named(name)).doctor.check(Site.of(Project.around("."), False))
    return {check.name: check.detail for check in found if not check.ok}


@pytest.mark.parametrize("name", ["codex", "gemini", "cursor"])
def test_the_home_folder_is_not_wired_or_unwired_as_a_project(name, monkeypatch):
    monkeypatch.chdir(Path.home())
    with pytest.raises(InvalidInputError, match="add --user"):
        install.init(Project.around("."), [name])
    assert cli_json("init", "--user", "--host", name)["changes"]
    assert cli_json("uninstall")["changes"] == []
    assert cli_json("uninstall", "--user")["changes"]


def test_a_teammates_uninstall_changes_no_committed_file(repo, tmp_path, monkeypatch):
    write(repo / ".gemini/settings.json", "{}")
    write(repo / ".cursor/hooks.json", "{}")
    cli("init", "--host", "gemini", "--host", "cursor")
    commit()
    git("clone", "-q", ".", tmp_path / "teammate")
    monkeypatch.chdir(tmp_path / "teammate")
    cli("init", "--host", "gemini", "--host", "cursor")
    assert "Still wired: Gemini CLI." in cli("uninstall", "--host", "gemini")
    assert "Still wired" not in cli("uninstall")
    assert git("status", "--porcelain", "--ignored") == ""


def test_gemini_settings_with_the_older_switches_are_wired_and_restored(repo):
    before = '{"hooks": {"enabled": true, "disabled": ["lint"], "notifications": false}}'
    settings = write(repo / ".gemini/settings.json", before)
    cli("init", "--host", "gemini")
    assert "BeforeTool" in json.loads(settings.read_text())["hooks"]
    cli("uninstall")
    assert settings.read_text() == before


@pytest.mark.parametrize("wanted_there", [False, True])
def test_codex_leaves_the_main_checkout_with_the_last_worktree(wanted_there, repo, tmp_path, monkeypatch):
    def run(command, folder):
        monkeypatch.chdir(folder)
        cli(command, "--host", "codex")

    first, second = tmp_path / "first", tmp_path / "second"
    for folder in (first, second):
        git("worktree", "add", "-q", folder)
        run("init", folder)
    if wanted_there:
        run("init", repo)
    run("uninstall", first)
    assert (repo / ".codex/hooks.json").exists()
    run("uninstall", second)
    assert (repo / ".codex").exists() == wanted_there
    assert ("hardwon" in (repo / ".git/info/exclude").read_text()) == wanted_there


@pytest.mark.parametrize("name", PLUGINS)
def test_doctor_takes_the_plugin_in_place_of_init(name, repo, tmp_path, monkeypatch):
    settings = write(Path.home() / PLUGINS[name][0], PLUGINS[name][1])
    assert failures(name) == {}
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "needs `hardwon` on PATH" in failures(name)["hook answers"]
    settings.write_text(settings.read_text().replace("true", "false"))
    assert "hooks installed" in failures(name)


@pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell")
def test_powershell_says_nothing_once_the_package_is_gone(tmp_path):
    command = commands.personal_command(str(tmp_path / "it's gone"), "hook gemini", "powershell")
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off", "HOME": str(Path.home())}
    words = [shutil.which("pwsh"), "-NoProfile", "-Command", command]
    done = subprocess.run(words, env=quiet, input=b"{}", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
