"""Input that once broke a parser, and a short seeded run of each of `benchmarks/fuzz.py`'s targets."""

import json
import sys
from pathlib import Path

import pytest

from hardwon import Memory
from hardwon.core.errors import InvalidInputError
from hardwon.hosts.hook import respond

sys.path.append(str(Path(__file__).resolve().parents[1] / "benchmarks"))
import fuzz
import limits
from samples import NPM, event, jsonl, opencode_event

HALF_AN_EMOJI = "\ud83d"


@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_a_seeded_run_finds_nothing(target):
    for seed in fuzz.TARGETS[target][1]:
        fuzz.TARGETS[target][0](seed)  # a seed that is refused would exercise nothing
    assert fuzz.quick_run(target, 200, seed=1) == {}


def test_atheris_drives_a_target_and_sees_its_coverage():
    pytest.importorskip("atheris")
    runs, edges, _ = fuzz.fuzz("triggers", seconds=1)
    assert runs > 0
    assert edges > 20


def test_a_bug_in_the_loop_is_a_finding_although_a_hook_would_swallow_it(monkeypatch):
    monkeypatch.setattr("hardwon.loop.loop.Loop._record", None)
    assert any(found.startswith("TypeError in loop/loop.py") for found in fuzz.quick_run("hooks", 20, seed=1))


@pytest.mark.parametrize("folder", [HALF_AN_EMOJI, "web\0"])
def test_a_folder_that_cannot_exist_does_not_silence_the_hook(memory, folder):
    memory.remember("Use pnpm.", when="command:npm install")
    payload = opencode_event("tool.execute.before", input={"tool": "bash"}, output={"args": NPM | {"workdir": folder}})
    assert "Use pnpm." in respond("opencode", jsonl(payload))["deny"]


def test_arguments_that_only_just_parse_do_not_overflow_the_stack_later():
    for depth in range(800, 1_000, 2):
        payload = jsonl(event("PostToolUse", tool_name="find", tool_input="?")).replace(b'"?"', limits.nested(depth))
        assert not fuzz.fault("hooks", jsonl("claude-code") + payload)


def test_punctuation_in_a_tools_output_is_not_counted_as_values(memory):
    memory.remember("Use pnpm.", when="error:ERESOLVE")
    payload = limits.failure("claude-code", '\\",[{' * 1_000_000 + "\nError: ERESOLVE")
    assert "Use pnpm." in json.dumps(respond("claude-code", jsonl(payload)))


def test_a_number_too_long_for_a_setting_is_refused(repo):
    (repo / "hardwon.toml").write_text(f'window = "{"9" * 5_000}"')
    with pytest.raises(InvalidInputError, match="whole number"):
        Memory()


def test_a_number_too_long_for_a_column_is_refused(memory, repo):
    rows = {"tenant": ""}, {"table": "versions", "columns": ["version"]}, [2**64], {"rows": 1}
    (repo / "dump").write_bytes(limits.DUMP + jsonl(*rows))
    with pytest.raises(InvalidInputError, match="damaged at line 4"):
        memory.load("dump")


@pytest.mark.parametrize("name", ["password:\nhunter2x9", "pass**word=hunter2x9"])
def test_a_secret_that_tidying_a_name_puts_together_is_redacted(memory, repo, name):
    memory.remember("Use pnpm.", topic=name, tags=[name])
    assert "hunter2x9" not in (repo / "lessons.md").read_text()


def test_arguments_in_a_string_that_only_just_parse_do_not_overflow_the_stack_later():
    for depth in range(800, 1_000, 2):
        payload = event("postToolUseFailure", tool_name="find", tool_input=limits.nested(depth).decode())
        assert not fuzz.fault("hooks", jsonl("cursor", payload))


def test_a_trigger_that_cannot_fire_does_not_cost_an_imported_lesson_its_others(memory, repo):
    (repo / "old.md").write_text(
        '## npm\n**Rule:** Use pnpm.\n**When:** command `npm install`, path "a | **Tags:** js"\n'
    )
    memory.import_(repo / "old.md")
    with Memory(repo / "teammate.db") as teammate:
        (lesson,) = teammate.list()
    assert [str(trigger) for trigger in lesson.when] == ["command:npm install"]


def test_a_name_that_looks_like_a_secret_only_once_trimmed_comes_back_unchanged():
    skill = b"$PW =$PW" + b"\xff" * 8 + b"nA`"
    assert not fuzz.fault("entries", b"Deploy.\0\0\0\0" + skill)
