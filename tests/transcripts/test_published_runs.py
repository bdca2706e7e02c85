"""The readers against runs that other people recorded, and against captures of the real Claude Code."""

import pytest
from transcripts.samples import only, read_file

from hardwon.transcripts import find_files


def runs_in(*paths):
    return [run for path in find_files(paths) for run in read_file(path)[0]]


@pytest.mark.parametrize(
    ("name", "run_count", "call_count"),
    [("swebench-mini", 300, 11489), ("claude-code", 510, 2011), ("intercode", 735, 4133), ("tau-bench", 167, 1171)],
)
def test_counts_match_the_published_ones(shared, name, run_count, call_count):
    runs, problems = read_file(shared / "data/runs" / name / "runs.jsonl.xz")
    assert problems == []
    assert len(runs) == len({run.key for run in runs}) == run_count
    for kind in ("action", "result"):
        assert len({(run.key, step.call) for run in runs for step in only(kind, run.steps) if step.tool}) == call_count


def test_mini_swe_agent_is_the_same_native_and_neutral(shared):
    folder = shared / "data/runs/swebench-mini"
    runs = runs_in(folder / "native")
    assert sorted(runs) == sorted(runs_in(folder / "runs.jsonl.xz"))
    failures = [step for run in runs for step in run.steps if step.ok is False]
    assert (sum(step.ran for step in failures), sum(not step.ran for step in failures)) == (814, 385)
    assert all(len(only("turn", run.steps)) == 1 for run in runs)


def test_stream_json_agrees_with_its_neutral_form(shared):
    def results(path):
        return {step.call: step for run in runs_in(path) for step in only("result", run.steps)}

    folder = shared / "data/runs/claude-code"
    native, neutral = results(folder / "native"), results(folder / "runs.jsonl.xz")
    assert sum(step.ok is False for step in native.values()) == 162
    assert native.keys() == neutral.keys()
    for call, step in neutral.items():
        assert (step.tool, step.args, step.exit_code) == (native[call].tool, native[call].args, native[call].exit_code)
        assert step.ok is None or (step.ok, step.text) == (native[call].ok, native[call].text)


def test_tau_bench_is_the_same_native_and_neutral(shared):
    folder = shared / "data/runs/tau-bench"
    assert [run.steps for run in runs_in(folder / "native")] == [run.steps for run in runs_in(folder / "runs.jsonl.xz")]


def test_a_real_session_has_only_the_persons_turns(shared):
    (path,) = find_files([shared / "reference/hosts/claude-code/interactive/transcripts"])
    (run,), problems = read_file(path)
    assert (run.key, problems) == (path.stem, [])
    assert len(only("turn", run.steps)) == 5
    assert [(step.ok, step.ran) for step in only("result", run.steps)] == [(None, False)] * 2
