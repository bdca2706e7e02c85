"""A host is one package and one line in the table. These tests add only that to a copy of hardwon."""

import json
import subprocess

import pytest
from support import HARDWON, cli, cli_json, extend_hardwon, git

PACKAGE = {
    "hosts/toy/__init__.py": """
        import os

        from hardwon.hosts.host import Host

        HOST = Host(
            name="toy",
            title="Toy",
            programs=("toy-agent",),
            hook_file=".toy/hooks.json",
            user_folder=lambda: os.path.expanduser("~/.toy"),
            user_hook_file="hooks.json",
            shell_marks=("TOY_AGENT",),
        )
    """,
    "hosts/toy/instructions.py": """
        from hardwon.core.host_files import HostFiles, skills_in

        FILES = HostFiles(signs=(".toy",), instructions=("TOY.md",), skills=skills_in(".toy"))
    """,
    "hosts/toy/events.py": """
        from hardwon.core.step import Step, Tools
        from hardwon.hosts.event import Event, text_at

        TOOLS = Tools({"sh": {}})

        def read(payload):
            name, run, text, folder = (text_at(payload, key) for key in ("on", "run", "text", "folder"))
            step = Step("action", tool="sh", args={"command": text}) if name == "call" else Step("turn", text)
            return Event(name, run, [step], folder, folder)

        def reply(event, advice):
            return {"refuse" if advice.paused else "say": advice.text} if advice.text else {}
    """,
    "hosts/toy/install.py": """
        from hardwon.hosts.toy import HOST
        from hardwon.hosts.wiring import commands
        from hardwon.hosts.wiring.guest import Guest
        from hardwon.hosts.wiring.hook_table import HookTable
        from hardwon.hosts.wiring.settings import SettingsFile

        def install(site):
            settings = SettingsFile(site.hook_file(HOST))
            guest = Guest(site, settings)
            HookTable(settings, HOST.name).add(["call", "prompt"], {"command": commands.hook_command(HOST.name)})
            return guest.install("Add the hooks")

        def uninstall(site):
            settings = SettingsFile(site.hook_file(HOST))
            guest = Guest(site, settings)
            HookTable(settings, HOST.name).clear()
            return guest.uninstall("Remove the hooks")
    """,
    "hosts/toy/doctor.py": """
        from hardwon.hosts.toy import HOST
        from hardwon.hosts.wiring import probes
        from hardwon.hosts.wiring.hook_table import HookTable
        from hardwon.hosts.wiring.settings import SettingsFile

        def check(site):
            hook, _ = HookTable(SettingsFile(site.hook_file(HOST)), HOST.name)
            return [probes.hook_answers(hook.command, site.root, _announce, lambda answer: answer["refuse"], "")]

        def _announce(project):
            return {"on": "call", "run": "doctor", "text": probes.COMMAND, "folder": project}
    """,
    "hosts/toy/adapter.py": """
        from hardwon.hosts.protocols import Adapter
        from hardwon.hosts.toy import doctor, events, install, instructions

        ADAPTER = Adapter(events, install, doctor, instructions)
    """,
}
RULE = "Write release notes in the past tense."


@pytest.fixture
def toy(repo, tmp_path, monkeypatch):
    """Wires the new host, and returns a function that sends an event through the installed command."""
    last_row = 'payload_field="cursor_version"),\n'
    extend_hardwon(tmp_path / "copy", monkeypatch, PACKAGE, "hosts/__init__.py", last_row, '    "toy": _Entry("toy"),')
    assert cli_json("init", "--host", "toy")["hosts"] == ["toy"]

    def send(event, text, run):
        command = json.loads((repo / ".toy/hooks.json").read_text())["hooks"][event][0]["hooks"][0]["command"]
        payload = json.dumps({"on": event, "run": run, "text": text, "folder": str(repo)})
        done = subprocess.run(["sh", "-c", command], input=payload, capture_output=True, text=True, check=True)
        return json.loads(done.stdout or "{}")

    return send


def test_it_is_wired_checked_advised_and_unwired(toy, repo):
    checks = [(check["name"], check["ok"]) for check in cli_json("doctor") if check["host"] == "toy"]
    assert checks == [("hook answers", True)]

    cli("remember", "Use pnpm, never npm.", "--when", "command:npm install")
    assert "Use pnpm" in toy("call", "npm install", "first")["refuse"]
    assert toy("call", "npm install", "first") == {}
    assert "person" in cli("forget", "--run", "first", "--yes", env={"TOY_AGENT": "1"}, status=2)

    cli("uninstall")
    assert not (repo / ".toy").exists()


def test_lessons_are_promoted_into_its_own_files(toy, repo):
    skill = repo / ".toy/skills/release/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("# Release\n")
    id = cli_json("remember", RULE, "--when", "prompt:release notes", "--skill", "release")["id"]
    cli("promote", id, "--to", "skill")
    assert RULE in skill.read_text()

    cli("demote", id)
    id = cli_json("remember", "Sign every tag.", "--when", "prompt:tag it")["id"]
    assert "Sign every tag." in toy("prompt", "Now tag it.", "before")["say"]
    cli("promote", id, "--to", "instructions")
    assert "Sign every tag." in (repo / "TOY.md").read_text()
    assert "CLAUDE.md" not in git("status", "--porcelain")
    assert toy("prompt", "Now tag it.", "after") == {}, "the host has read it in TOY.md already"


def modules_loaded(name, payload):
    """The modules under `hardwon.hosts` that a hook process imports."""
    python, *rest = HARDWON
    command = [python, "-X", "importtime", *rest, "hook", name]
    log = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True).stderr
    return [line.partition(" hardwon.hosts.")[2] for line in log.splitlines() if " hardwon.hosts." in line]


@pytest.mark.parametrize("name", ["claude-code", "gemini", "plugin"])
def test_a_hook_imports_no_other_hosts_package(repo, memory, name):
    lesson = memory.remember(RULE, when=["prompt:release notes"])
    memory.promote(lesson.id, to="instructions")
    event = "BeforeAgent" if name == "gemini" else "UserPromptSubmit"
    payload = {"hook_event_name": event, "session_id": "s", "cwd": str(repo), "prompt": "Draft the release notes."}
    loaded = [module.split(".") for module in modules_loaded(name, payload)]
    own = "gemini" if name == "gemini" else "claude_code"
    assert {parts[0] for parts in loaded} == {"event", "hook", "host", own}
    assert {parts[1] for parts in loaded if len(parts) > 1} == {"events", "messages", "instructions"}


@pytest.mark.parametrize(("name", "unwanted"), [("claude-code", "claude_code.messages"), ("codex", "codex.skills")])
def test_the_hook_before_a_call_loads_only_what_it_needs(repo, name, unwanted):
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(repo), "tool_name": "Bash"}
    loaded = modules_loaded(name, payload | {"tool_input": {"command": "ls"}})
    assert "hook" in loaded
    assert not [module for module in loaded if module.endswith((unwanted, "instructions", "protocols", "last_failure"))]
