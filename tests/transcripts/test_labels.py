import pytest
from transcripts.samples import chat, jsonl

from hardwon.core.errors import InvalidInputError
from hardwon.core.step import Step
from hardwon.transcripts.reading import Reading


def write(folder, *rows):
    path = folder / "log.jsonl"
    path.write_text(jsonl({"id": f"r{n}", "messages": chat(), **row} for n, row in enumerate(rows)))
    return path


def labelled(folder, field, *rows):
    reading = Reading([write(folder, *rows)], None, labels=field)
    return [run._replace(steps=list(run.steps)) for run in reading], reading.problems


@pytest.mark.parametrize(
    ("field", "row", "expected"),
    [
        ("success", {"success": False}, 0),
        ("reward", {"reward": 0.75}, 0.75),
        ("info.verdict", {"info": {"verdict": " PASS"}}, 1),
        ("solved", {"metadata": {"solved": "failed"}}, 0),
        ("app.solved", {"attributes": {"app.solved": "0.25"}}, 0.25),
        ("attributes.app.solved", {"attributes": {"app.solved": True}}, 1),
        ("solved", {"scores": [{"name": "speed", "value": 9}, {"name": "solved", "value": 1}]}, 1),
        ("solved", {"feedback": [{"key": "solved", "score": None, "value": "no"}]}, 0),
    ],
)
def test_a_result_is_found_wherever_a_log_keeps_it(tmp_path, field, row, expected):
    (run,), problems = labelled(tmp_path, field, row)
    assert (run.success, problems) == (expected, [])


def test_only_the_last_stop_carries_the_result_as_a_live_finish_does(tmp_path):
    rows = ({"messages": chat() + chat("More."), "reward": reward} for reward in (1, 0.25))
    stops = [[step for step in run.steps if step.kind == "stop"] for run in labelled(tmp_path, "reward", *rows)[0]]
    assert stops == [[Step("stop"), Step("stop", ok=True)], [Step("stop"), Step("stop", ok=False, score=0.25)]]


def test_a_run_without_a_result_is_unknown_and_is_counted(tmp_path):
    runs, problems = labelled(tmp_path, "reward", {}, {"reward": None}, {"reward": 5}, {"reward": 0})
    assert [(run.success, run.steps[-1].ok) for run in runs] == [(None, None)] * 3 + [(0, False)]
    assert "2 of 4 runs, where there is no 'reward'" in problems[0]
    assert "1 of 4 runs, where 'reward' holds values such as 5," in problems[1]


def test_a_field_that_no_run_has_is_refused_before_anything_is_learned(repo, memory):
    path = write(repo, {"reward": 1, "cost": 1, "messages": [*chat(), *chat("No, never use npm here.")]}, {"cost": 7})
    with pytest.raises(
        InvalidInputError, match=r"No run has a field 'rewrd'. These fields could be results: reward\.$"
    ):
        memory.learn(path, labels="rewrd")
    assert memory.review() == []


def test_the_task_the_tools_and_the_context_are_read_without_labels(tmp_path):
    row = {"task_id": 0, "tools": ["bash"], "model": "m-1", "metadata": {"plan": "gold"}, "success": True}
    (run,), _ = labelled(tmp_path, "", row)
    assert (run.task, run.tools, run.context, run.success) == ("0", ["bash"], {"model": "m-1", "plan": "gold"}, None)


def test_audit_and_backtest_give_each_runs_result(repo, memory):
    path = write(repo, {"ok": True}, {"ok": False}, {})
    memory.remember("Run the tests with tox.", when=["command:pytest"])
    assert [run.success for run in memory.audit(path, labels="ok").runs] == [1, 0, None]
    tested = memory.backtest(path, labels="ok")
    assert [tested.results.get(tested.key_of[hit.run]) for hit in tested[0].hits] == [1, 0, None]


def test_a_rating_from_one_to_five_is_refused_since_its_worst_would_be_a_success(repo, memory):
    path = write(repo, *({"stars": stars, "messages": [*chat(), *chat("No, never use npm.")]} for stars in (1, 5, "3")))
    with pytest.raises(InvalidInputError, match="'stars' looks like a rating"):
        memory.learn(path, labels="stars")
    assert memory.review() == []
