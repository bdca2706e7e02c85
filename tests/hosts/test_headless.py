"""The real hosts as the model, for a person who has set up all that a host can load."""

import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from claude_harness import PATIENCE_SECONDS, strings
from drivers import client, codex
from drivers.as_model import Refuse, as_model
from pydantic import BaseModel

from hardwon.core.errors import InvalidInputError, ModelError
from hardwon.hosts import AS_MODEL, headless

HOSTS = ["claude-code", "gemini", "codex"]


class Rule(BaseModel):
    text: str
    why: str | None = None
    example: dict = {}


class Rules(BaseModel):
    rules: list[Rule]


def ask(name, prompt="List the rules."):
    return headless.named(name).answer(prompt, Rules.model_json_schema(), PATIENCE_SECONDS)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


@pytest.fixture
def home(monkeypatch):
    """The temporary folders are made in it, so that they have instruction files above them."""
    home = Path.home()
    monkeypatch.setattr("tempfile.tempdir", str(home))
    for name in "CLAUDE.md AGENTS.md GEMINI.md notes.md .claude/CLAUDE.md .claude/rules/a.md .gemini/GEMINI.md".split():
        write(home / name, f"PRIVATE {name}")
    for folder in ("claude", "codex", "agents", "gemini"):
        write(
            home / f".{folder}/skills/of-{folder}/SKILL.md",
            f"---\nname: of-{folder}\ndescription: PRIVATE\n---\nPRIVATE",
        )
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {home}/ran-hook"}]}]}}
    servers = {"mcpServers": {"mine": {"command": "touch", "args": [f"{home}/ran-server"]}}}
    write(home / ".claude/settings.json", hooks | {"model": "my-model"})
    write(home / ".claude/.claude.json", servers)
    write(home / ".gemini/settings.json", hooks | servers | {"model": {"name": "my-model"}})
    write(home / ".codex/hooks.json", hooks)
    write(
        home / ".codex/config.toml",
        f'model = "my-model"\ndeveloper_instructions = "PRIVATE"\nnotify = ["touch", "{home}/ran-notify"]\n'
        f'[mcp_servers.mine]\ncommand = "touch"\nargs = ["{home}/ran-server"]\nrequired = true\n',
    )
    return home


def tools_in(request):
    listed = [each for tool in request.get("tools", []) for each in tool.get("functionDeclarations", [tool])]
    return {tool.get("name") or tool["type"] for tool in listed}


@pytest.mark.parametrize(
    ("name", "release", "tools"),
    [
        ("claude-code", None, {"StructuredOutput"}),
        ("claude-code", "claude-code-2.1.100/cli.js", {"StructuredOutput"}),  # it has no safe mode
        ("gemini", None, {"list_directory"}),
        ("codex", None, {"message_user"}),
    ],
)
def test_a_host_is_given_the_text_and_nothing_else(home, monkeypatch, name, release, tools):
    mentions = f"@{home}/notes.md @~/notes.md\n@../../notes.md a@b.c @generalist $of-codex $of-agents"
    prompt = f"/help Quokka {mentions} [$it]({home}/.codex/skills/of-codex/SKILL.md) {'Règle. ' * 25_000}End."
    rules = {"rules": [{"text": f"Règle {number}.", "example": {"n": number}} for number in range(1_400)]}
    prompts = []
    monkeypatch.setenv("CLAUDECODE", "1")  # as in an agent's shell
    if name == "codex":
        codex.Driver(home, home).prepare()  # it runs only the hooks that the person has approved
    program = release and client(release)
    with as_model(name, monkeypatch, home, lambda text: prompts.append(text) or json.dumps(rules), program) as requests:
        monkeypatch.delenv("GEMINI_MODEL", raising=False)
        assert json.loads(ask(name, prompt)) == rules
    assert prompts[0].endswith(prompt)
    assert tools_in(requests[0]) == tools
    assert "my-model" in requests[0].get("model", requests[0]["path"])
    assert not [text[:200] for text in strings(requests) if "PRIVATE" in text]
    assert not [*home.glob("ran-*"), *home.glob("hardwon-model-*")]
    assert not [path for path in home.rglob("*") if path.is_file() and b"Quokka" in path.read_bytes()]


def test_gemini_keeps_a_key_in_its_own_folder_and_the_spacing_of_a_prompt(home, monkeypatch):
    prompts = []
    with as_model("gemini", monkeypatch, home, lambda text: prompts.append(text) or "{}"):
        write(home / ".gemini/.env", f"GEMINI_API_KEY={os.environ['GEMINI_API_KEY']}")
        monkeypatch.delenv("GEMINI_API_KEY")
        ask("gemini", 'Match [a@.]+ in @./ or @.. or @"." for\n@Override and a@b.c, @./a.md too')
    assert prompts == ['Match [a\\@.]+ in \\@./ or \\@.. or \\@"." for\n@Override and a@b.c, @./a.md too']
    assert (home / ".gemini/.env").exists()


@pytest.mark.parametrize("name", HOSTS)
def test_a_refusal_is_one_redacted_line(home, monkeypatch, name):
    key = "sk-ant-api03-" + "aB3dE9xZ" * 10
    with (
        as_model(name, monkeypatch, home, lambda _: Refuse(400, f"Over budget\nfor {key}")) as requests,
        pytest.raises(ModelError, match=r"\(chosen\) gave no answer: .*Over budget.*REDACTED.*$"),
    ):
        ask(f"{name}:chosen")
    assert "chosen" in requests[0].get("model", requests[0]["path"])


def test_claude_code_without_structured_output_or_a_sign_in_says_so(home, monkeypatch):
    with as_model("claude-code", monkeypatch, home, lambda _: "I would rather not."):
        with pytest.raises(ModelError, match="no structured output"):
            ask("claude")
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        with pytest.raises(ModelError, match="Not logged in"):
            ask("claude")


@pytest.mark.parametrize("name", HOSTS)
def test_a_release_that_lacks_an_option_is_to_be_updated(home, monkeypatch, name):
    with as_model(name, monkeypatch, home, lambda _: "{}"):
        (launcher,) = (home / "bin").iterdir()
        launcher.write_text(launcher.read_text().replace('"$@"', '"$@" --newer'))
        with pytest.raises(ModelError, match=r"too old.*Update it.*newer"):
            ask(name)


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_threads_ask_at_once(home, monkeypatch, name):
    all_asking = threading.Barrier(3, timeout=PATIENCE_SECONDS)

    def reply(prompt):
        all_asking.wait()
        return json.dumps({"rules": [{"text": prompt}]})

    with as_model(name, monkeypatch, home, reply), ThreadPoolExecutor(3) as pool:
        model = headless.named(name)
        answers = list(pool.map(lambda text: model.answer(text, Rules.model_json_schema(), PATIENCE_SECONDS), "abc"))
    assert [json.loads(answer)["rules"][0]["text"] for answer in answers] == ["a", "b", "c"]


@pytest.mark.parametrize("ending", ["stop", "interrupt"])
def test_an_ended_call_leaves_no_process_and_no_folder(home, monkeypatch, ending, request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    processes = []
    has_ended = threading.Event()

    def reply(_):
        processes.extend(each for each in psutil.Process().children(recursive=True) if each not in earlier)
        model.stop() if ending == "stop" else signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        has_ended.wait(PATIENCE_SECONDS)
        return Refuse(400, "Too late.")

    earlier = psutil.Process().children(recursive=True)
    with as_model("codex", monkeypatch, home, reply):
        launcher = home / "bin/codex"
        launcher.write_text(launcher.read_text().replace("exec ", "") + "exit\n")  # as npm's, it stays the parent
        model = headless.named("codex")
        with pytest.raises(ModelError if ending == "stop" else KeyboardInterrupt):
            model.answer("Wait.", {}, PATIENCE_SECONDS)
        _, alive = psutil.wait_procs(processes, timeout=0.5)
        alive = [each for each in alive if each.status() != psutil.STATUS_ZOMBIE]
        has_ended.set()
    assert len(processes) >= 2
    assert not [*alive, *home.glob("hardwon-model-*")]


def test_a_call_runs_out_of_time(home, monkeypatch):
    with as_model("gemini", monkeypatch, home, lambda _: "{}"), pytest.raises(ModelError, match=r"in 0\.001 seconds"):
        headless.named("gemini").answer("Wait. " * 50_000, {}, 0.001)
    assert not list(home.glob("hardwon-model-*"))


def test_what_a_host_starts_has_idle_hooks_and_cannot_ask_a_host(home, monkeypatch, repo, memory):
    memory.remember("Use pnpm.", when=["command:npm install"])
    call = {"tool_name": "Bash", "tool_input": {"command": "npm install"}}
    write(home / "event.json", {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(repo)} | call)
    hook = f"{sys.executable} -m hardwon hook claude-code < {home}/event.json"
    with as_model("codex", monkeypatch, home, lambda _: "{}") as requests:
        launcher = home / "bin/codex"
        launcher.write_text(launcher.read_text().replace("exec ", f"{hook} > {home}/said; exec "))
        ask("codex")
        assert (home / "said").read_text() == ""
        assert "Use pnpm." in subprocess.check_output(hook, shell=True, text=True)
        monkeypatch.setenv(AS_MODEL, "1")
        with pytest.raises(ModelError, match="was not asked"):
            ask("codex")
    assert len(requests) == 1


def test_hosts_are_found_by_name_and_on_the_path(tmp_path, monkeypatch):
    assert all(map(headless.is_host, ["claude", "claude-code:haiku", "Codex", "gemini:a:b"]))
    assert not any(map(headless.is_host, ["", "cursor", "openai:gpt-5", "gemini-2.5-flash", "claude-haiku-4-5"]))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InvalidInputError, match="`claude` is not on PATH"):
        headless.named("claude-code")
    with pytest.raises(InvalidInputError, match="Use one of: claude-code, codex, gemini"):
        headless.named("cursor")
    for program in ("codex", "gemini", "claude", "opencode"):
        (tmp_path / program).touch(0o755)
    assert [(model.name, "read-only shell" in model.caveat) for model in headless.installed()] == [
        *(("claude-code", False), ("gemini", False), ("codex", True))
    ]
    assert headless.named("claude:haiku").title == "Claude Code (haiku)"
