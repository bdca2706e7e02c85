import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sessions import Reply, edited, ran, session, used, wrote
from support import Host, cli, cli_json, commit, everything_written, git

from hardwon import InvalidInputError, Memory
from hardwon.instructions.passages import passages_of
from hardwon.instructions.source import Source

TESTED = {"when": "command:git commit", "only": "changed:src/**", "unless": "ran:pytest"}
DOCUMENTED = {"when": "stop", "only": "changed:src/**", "unless": "changed:docs/**"}
NO_LOG = {"when": "adds:console.log"}
EDIT, COMMIT, PASSED = edited("src/a.py", "x = 1"), ran("git commit -am x"), ran("pytest", "3 passed in 0.1s")
LOG = "console.log(1)\n"


def steps_hit(memory, *moves, fields=(), **terms):
    id = memory.remember("A rule.", **terms).id
    (tested,) = memory.backtest(session("Do it.", *moves, **dict(fields)), lesson=id)
    return [hit.step for hit in tested.hits]


def test_each_hit_has_its_line_prompt_and_date_and_nothing_is_stored(memory, repo):
    id = memory.remember("No logs.", **NO_LOG).id
    quiet = memory.remember("No yarn.", when="command:yarn").id
    path = session("Debug the cart.", PASSED, edited("a.ts", LOG), Reply("Done."), "Again.", edited("b.ts", LOG))
    memory.close()
    before = everything_written(repo)
    found = {each["id"]: each["hits"] for each in cli_json("backtest")}
    assert [(hit["run"], hit["step"], hit["line"], hit["prompt"], hit["date"]) for hit in found[id]] == [
        (path.stem, 2, "a.ts adds `console.log(1)`", "Debug the cart.", "2026-03-10"),
        (path.stem, 3, "b.ts adds `console.log(1)`", "Again.", "2026-03-10"),
    ]
    assert found[quiet] == []
    printed = cli("backtest", "--lesson", id[:4])
    assert all(text in printed for text in ("2 times in 1 session", "b.ts adds", "Debug the cart.", "2026-03-10"))
    assert everything_written(repo) == before


@pytest.mark.parametrize(
    ("terms", "moves", "steps"),
    [
        (TESTED, [EDIT, COMMIT], [2]),
        (TESTED, [EDIT, PASSED, COMMIT], []),
        (TESTED, [PASSED, EDIT, COMMIT], [3]),
        (TESTED, [EDIT, ran("pytest", "1 failed", ok=False), COMMIT], [3]),
        (TESTED, [EDIT, PASSED, COMMIT, edited("README.md", "x"), COMMIT], []),
        (TESTED, [EDIT, used("Task", prompt="Run the tests"), COMMIT], []),
        (TESTED, [used("Task", prompt="Look"), EDIT, COMMIT], [3]),
        (TESTED, [EDIT, ran("pytest", "Command running in background", run_in_background=True), COMMIT], []),
        (TESTED, [COMMIT], []),
        (DOCUMENTED, [EDIT, PASSED], [2]),
        (DOCUMENTED, [EDIT, edited("docs/a.md", "x")], []),
        (DOCUMENTED, [EDIT, ran("python tools/write_docs.py")], []),
        (DOCUMENTED, [EDIT, ran("git restore src/a.py")], []),
        (DOCUMENTED, [wrote("src/b.py", "x"), ran("rm src/b.py")], []),
        (DOCUMENTED, [EDIT, Reply("Done."), "What did you do?"], [1]),
        (NO_LOG, [wrote("a.ts", LOG)], [1]),
        (NO_LOG, [wrote("a.ts", LOG, is_new=False)], []),
        (NO_LOG, [wrote("a.ts", LOG), wrote("a.ts", LOG + "b\n", is_new=False)], [1]),
        (NO_LOG, [wrote("a.ts", "b\n", is_new=False), wrote("a.ts", LOG, is_new=False)], [2]),
        (NO_LOG, [(*edited("a.ts", LOG)[:2], "<tool_use_error>String not found</tool_use_error>", False)], []),
        (NO_LOG, [edited("/elsewhere/a.ts", LOG)], []),
        ({"when": "removes:assert"}, [edited("t.py", "assert a"), edited("t.py", "", old="assert a")], []),
        ({"when": "removes:assert"}, [edited("t.py", "", old="assert a")], [1]),
        ({"when": "creates:*.css"}, [wrote("a.css", "x"), wrote("b.css", "x", is_new=False)], [1]),
        ({"when": "path:*.rs", "unless": "contains:SAFETY"}, [edited("a.rs", "x"), wrote("b.rs", "x")], [2]),
        ({"when": "command:git commit", "only": "branch:main"}, [COMMIT], []),
        ({"when": "command:git commit", "only": "branch:main"}, [ran("git switch main"), COMMIT], [2]),
        ({"when": "command:git commit", "only": "staged:.env"}, [ran("git add .env"), ran("git commit -m x")], [2]),
        ({"when": "command:git commit", "unless": "staged:NEWS"}, [ran("git commit -m x")], []),
        ({"when": "command:git push", "unless": "prompt:push"}, [ran("git push"), "Push it.", ran("git push")], [1]),
        ({"when": "path:src/**", "unless": "read:SCHEMA"}, [EDIT, ran("cat SCHEMA"), EDIT], [1]),
        ({"when": "error:no space left"}, [PASSED, ran("make", "No space left on device", ok=False)], [2]),
    ],
)  # fmt: skip
def test_what_a_recording_shows_is_a_hit_and_what_it_does_not_is_none(memory, terms, moves, steps):
    assert steps_hit(memory, *moves, **terms) == steps


def test_an_interrupted_turn_has_no_stop(memory):
    assert steps_hit(memory, EDIT, fields={"reply": ""}, **DOCUMENTED) == []


def test_the_recorded_branch_and_folder_are_used_and_not_todays(memory):
    terms = {"when": "path:/src/**", "only": "branch:release"}
    assert steps_hit(memory, EDIT, fields={"gitBranch": "release", "root": "/gone/shop"}, **terms) == [1]


def test_a_script_of_the_project_counts_for_what_it_runs(memory, repo):
    (repo / "Makefile").write_text("check:\n\tpytest\n")
    assert steps_hit(memory, EDIT, ran("make check"), COMMIT, **TESTED) == []


def test_a_fork_does_not_repeat_the_hits_that_it_copied(memory):
    memory.remember("No logs.", **NO_LOG)
    first = session("Go.", edited("a.ts", LOG), name="one")
    fork = session("More.", edited("b.ts", LOG), name="two")
    fork.write_text(first.read_text().replace('"one"', '"two"') + fork.read_text())
    result = memory.backtest()
    assert ([(hit.run, hit.step) for hit in result[0].hits], result.calls) == ([("one", 1), ("two", 2)], 2)


def test_hits_from_before_an_adopted_rule_was_written_are_told_apart(repo):
    def write(text, day):
        (repo / "CLAUDE.md").write_text(text)
        git("add", "-A")
        git("commit", "-qm", "Rules", f"--date={day}T00:00:00Z")

    write("# Rules\n", "2026-01-01")
    write("# Rules\n\n- Use pnpm, and never npm.\n", "2026-02-01")
    write("# Rules\n\n* Be kind.\n* Use **pnpm**, and\n  never npm.\n", "2026-04-01")
    source = Source.of("CLAUDE.md", passages_of("Use pnpm, and never npm."))
    (repo / "lessons.md").write_text(
        f"## pnpm\n\n**Rule:** pnpm\n\n```hardwon\nwhen command:npm\nsource {source}\n```\n"
    )
    for day in ("2026-01-15", "2026-03-01"):
        session("Go.", ran("npm i"), day=day)
    assert {hit["date"]: hit["before_rule"] for hit in cli_json("backtest")[0]["hits"]} == {
        "2026-01-15": True,
        "2026-03-01": False,
    }
    assert "1 time in 1 session before the rule was written in these words, on 2026-02-01" in cli("backtest")


def test_secrets_and_control_codes_are_not_shown(memory):
    memory.remember("No curl.", when="command:curl")
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    session(f"Use {token} \x1b[2J", ran(f"curl -H 'Authorization: Bearer {token}' localhost"))
    assert token not in cli("backtest", "--json")
    assert "\x1b" not in cli("backtest")


def test_a_lesson_with_no_trigger_and_a_missing_path_are_refused(memory):
    with pytest.raises(InvalidInputError, match="no trigger"):
        memory.backtest(lesson=memory.remember("Be kind.").id)
    assert "no such file" in cli("backtest", "gone.jsonl", status=2)


@pytest.mark.parametrize("terms", [NO_LOG, {"when": "command:pip install"}])
def test_a_gates_preview_has_what_learn_has_read(memory, tmp_path, terms):
    session("Go.", edited("a.ts", LOG), ran("python -m pip install x"), folder=tmp_path / "logs")
    id = memory.remember("A rule.", **terms).id
    assert memory.preview_gate(id).looked_at == 0
    memory.learn(tmp_path / "logs")
    preview = memory.preview_gate(id)
    assert (preview.matched, preview.looked_at, len(preview.examples), preview.fired) == (1, 2, 1, None)


def test_a_run_that_is_both_stored_and_recorded_is_previewed_once(memory):
    Host(session("Go.", ran("npm i")).stem).after("npm i", "ok")
    preview = memory.preview_gate(memory.remember("No npm.", when="command:npm").id)
    assert (preview.matched, preview.looked_at) == (1, 1)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(st.lists(st.sampled_from(["edit", "notes", "pass", "fail", "commit"]), min_size=2, max_size=7))
def test_it_agrees_with_the_live_hook(new_folder, monkeypatch, moves):
    monkeypatch.chdir(root := new_folder("live"))
    subprocess.run(["git", "init", "-q"], check=True)
    (root / "src").mkdir()
    with Memory() as memory:
        id = memory.remember("Test first.", **TESTED).id
        memory.promote(id, "gate")  # which, like a backtest, answers every time
        commit()
        (host := Host()).prompt("Go.")
        recorded, denied = [], []
        for number, move in enumerate(moves, 1):
            if move in ("edit", "notes"):
                path = root / ("src/a.py" if move == "edit" else "notes.md")
                recorded.append(wrote(str(path), f"{number}\n", not path.exists()))
                path.write_text(f"{number}\n")
                host.after(tool="Write", output=recorded[-1][2], **recorded[-1][1])
            elif move == "commit":
                recorded.append(ran("git add -A && git commit --allow-empty -m x"))
                denied += [number] if host.before(recorded[-1][1]["command"]).denied else []
                subprocess.run(recorded[-1][1]["command"], shell=True, check=True, capture_output=True)
                host.after(recorded[-1][1]["command"])
            else:
                recorded.append(PASSED if move == "pass" else ran("pytest", "1 failed in 0.1s", ok=False))
                host.after("pytest", PASSED[2]) if move == "pass" else host.fail("pytest", "1 failed in 0.1s")
        assert [hit.step for hit in memory.backtest(session("Go.", *recorded))[0].hits] == denied


def test_a_call_in_another_worktree_or_above_the_project_keeps_its_own_root(memory, repo):
    memory.remember("Generated.", when="path:/src/gen/**")
    git("worktree", "add", "-q", other := repo.with_name("other"))
    places = (repo, repo.parent, repo, repo / ".claude/worktrees/gone", other)
    files = [session(edited("src/gen/a.py", "x"), root=each, name="one").read_text() for each in places]
    (path := repo.with_name("joined.jsonl")).write_text("".join(files))
    assert [hit.step for hit in memory.backtest(path)[0].hits] == [1, 3, 4, 5]


def test_a_linked_worktree_has_the_sessions_of_the_others(repo):
    session("Go.", ran("npm i"))
    git("worktree", "add", "-q", repo.with_name("other"))
    with Memory(root=repo.with_name("other")) as memory:
        memory.remember("No npm.", when="command:npm")
        assert len(memory.backtest()[0].hits) == 1
