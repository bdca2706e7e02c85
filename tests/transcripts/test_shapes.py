"""Two conversations, as each library itself wrote them down. `shapes/make/make.sh` makes the files."""

import json
import lzma
import random
import zipfile
from pathlib import Path

import pytest
from transcripts.samples import jsonl, only, read, read_file

from hardwon import Memory
from hardwon.guard.validity import read_tools
from hardwon.transcripts import inspect_ai, json_stream
from hardwon.transcripts.reading import Reading

SHAPES = Path(__file__).parent / "shapes"
SOURCE = SHAPES / "conversations.jsonl"
LOGS = {path.name.partition(".json")[0]: path for path in sorted((SHAPES / "logs").iterdir())}
EMPTY = LOGS.pop("no-content.otlp")
SPANS = [name for name in LOGS if name.endswith(".otlp")] + [
    *("langsmith", "langfuse-observations", "phoenix-dataframe", "chat-completions", "anthropic"),
]
# The others have nowhere to say that a call failed, or nobody who says it, and then only its text tells.
FLAGGING = ("anthropic", "genai-pydantic", "inspect", "lang", "openinference-lang", "phoenix", "pydantic", "vercel-5")
BARE = ("anthropic", "chat-completions", "responses", "genai-no-session.console", "pydantic-ai")  # no metadata


def story(runs):
    """What happened, whatever the order of the runs."""
    steps = ([step._replace(at=0, ok=None, args=dict(step.args)) for step in run.steps] for run in runs)
    return sorted(steps, key=lambda each: only("action", each)[0].call)


def rows(name):
    return [json.loads(line) for line in lzma.decompress(LOGS[name].read_bytes()).splitlines()]


def labelled(path, field):
    return sorted(Reading([path], None, labels=field), key=lambda run: run.success)


STORY = story(read_file(SOURCE)[0])


@pytest.mark.parametrize("name", LOGS)
def test_every_shape_gives_the_same_steps(name):
    runs, problems = read_file(LOGS[name])
    assert (story(runs), problems) == (STORY, [])
    failed = [step.text for run in runs for step in run.steps if step.ok is False]
    assert failed == ["Error: order not found"] * 4 * name.startswith((*FLAGGING, "vercel-6"))


@pytest.mark.parametrize("name", [name for name in LOGS if name not in BARE])
def test_the_result_the_task_and_the_context_are_read(name):
    failure, success = labelled(LOGS[name], "success")
    assert [(run.success, run.context["plan"]) for run in (failure, success)] == [(0, "free"), (1, "gold")]
    assert (success.context["prompt_version"], "success" in success.context) == ("v7", False)
    assert name == "langsmith-roots" or success.context["model"].endswith("shop-model-1")
    assert success.task == ("shop/1" if name.startswith("inspect") else "refund")


@pytest.mark.parametrize("name", ["langfuse-observations", "langfuse-traces"])
def test_a_score_of_a_session_or_of_a_trace_is_a_result(name):
    assert [(run.id, run.success) for run in labelled(LOGS[name], "solved")] == [("tea-2", 0), ("tea-1", 1)]


@pytest.mark.parametrize(
    "name",
    "anthropic atif genai-indexed.otlp genai-pydantic-ai.otlp inspect.eval langfuse-traces langsmith "
    "openinference-openai.otlp phoenix-dataframe responses vercel-4.otlp vercel-6.otlp".split(),
)
def test_the_tools_are_read_with_their_schemas(name):
    tools = read_tools(read_file(LOGS[name])[0][0].tools)
    assert {name: [*schema["properties"]] for name, schema in tools.schemas.items()} == {
        "get_order": ["order_id"],
        "refund": ["order_id", "amount"],
    }


@pytest.mark.parametrize("name", SPANS)
def test_records_may_come_in_any_order_in_any_file_and_twice(tmp_path, name):
    records = rows(name) * (2 if name not in BARE else 1)
    random.Random(name).shuffle(records)
    files = [tmp_path / f"{number}.jsonl" for number in range(3)]
    for number, file in enumerate(files):
        file.write_text(jsonl(records[number::3]))
    progress = []
    reading = Reading(files, lambda *sizes: progress.append(sizes))
    assert (story(reading), reading.problems) == (STORY, [])
    assert progress == sorted(progress)
    assert progress[-1][0] == progress[-1][1]


def test_learn_audit_and_backtest_agree_in_every_family(repo, tmp_path):
    def findings(path):
        with Memory(store=str(tmp_path / f"{path.name}.db")) as memory:
            learned = memory.learn(path)
            audited = sorted([(each.step, each.label) for each in run.alarms] for run in memory.audit(path).runs)
            hits = sorted((hit.call, hit.step) for hit in memory.backtest(path)[0].hits)
        mistakes = [(each.error, each.runs, each.steps) for each in learned.mistakes]
        return learned.runs, learned.steps, mistakes, [each.rule for each in learned.candidates], audited, hits

    with Memory() as memory:
        memory.remember("Ask before a refund.", when=["tool:refund"])
    expected = findings(SOURCE)
    assert (expected[:2], len(expected[2]), any(expected[4]), len(expected[5])) == ((2, 8), 1, True, 5)
    for name in ("genai.otlp", "langsmith", "responses", "inspect.eval", "vercel-6-ui"):
        assert findings(LOGS[name]) == expected, name


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("name", ["genai.otlp", "langfuse-observations", "inspect"])
def test_a_document_past_the_limit_is_read_in_pieces(tmp_path, monkeypatch, name, indent):
    if name == "inspect":
        document = json.loads(lzma.decompress(LOGS[name].read_bytes()))
        document["samples"] = [sample | {"events": [], "events_data": "x" * 9000} for sample in document["samples"]]
    elif name == "genai.otlp":
        spans = [
            span for row in rows(name) for scope in row["resourceSpans"][0]["scopeSpans"] for span in scope["spans"]
        ]
        document = {"resourceSpans": [{"resource": {}, "scopeSpans": [{"spans": spans, "schemaUrl": ""}]}]}
    else:
        document = {"page": 1.5, "data": rows(name), "meta": {}}
    text = json.dumps(document, indent=indent)
    monkeypatch.setattr(json_stream, "MAX_RECORD_CHARS", 20_000)
    assert len(text) > 20_000
    runs, problems = read(tmp_path, text)
    assert (story(runs), problems) == (STORY, [])
    assert "torn" in read(tmp_path, text[: len(text) * 9 // 10])[1][0]


def test_spans_without_content_name_the_setting():
    runs, (problem,) = read_file(EMPTY)
    assert runs == []
    assert "13 model calls recorded without content; set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT" in problem


def test_a_result_that_no_model_was_sent_comes_from_the_tools_span(tmp_path):
    def is_kept(run):
        return run["run_type"] != "llm" or "order not found" not in json.dumps(run["inputs"])

    runs, _ = read(tmp_path, jsonl(filter(is_kept, rows("langsmith"))))
    last_results = [only("result", run.steps)[-1] for run in runs]
    assert [(step.tool, step.text, step.ok) for step in last_results] == [
        ("refund", "Error: order not found", False)
    ] * 2


def test_the_spans_of_tools_alone_give_the_calls_and_say_so(tmp_path):
    runs, (problem,) = read(tmp_path, jsonl(row for row in rows("langsmith") if row["run_type"] == "tool"))
    assert {step.call: step.text for run in runs for step in only("result", run.steps)} == {
        step.call: step.text for steps in STORY for step in only("result", steps)
    }
    assert "2 conversations read from the spans of tools alone" in problem


def test_langfuses_download_of_a_trace_and_its_page_of_scores(tmp_path):
    traces = json.loads(lzma.decompress(LOGS["langfuse-traces"].read_bytes()))
    downloads = [{"observations": trace.pop("observations"), "trace": trace} for trace in traces]
    score = {"name": "judge", "dataType": "CATEGORICAL", "value": "pass", "subject": {"kind": "session", "id": "tea-1"}}
    (path := tmp_path / "log.jsonl").write_text(jsonl([{"data": [score], "meta": {}}, *downloads]))
    runs = [run._replace(steps=list(run.steps)) for run in Reading([path], None, labels="judge")]
    assert (story(runs), [run.success for run in runs]) == (STORY, [1, None])


def test_feedback_and_an_evaluation_event_are_results_of_their_traces(tmp_path):
    run = rows("langsmith")[0]
    span = rows("genai.otlp")[0]["resourceSpans"][0]["scopeSpans"][0]["spans"][0]
    evaluation = {"gen_ai.evaluation.name": "judge", "gen_ai.evaluation.score.value": 0.75}
    results = [
        {"run_id": run["id"], "trace_id": run["trace_id"], "key": "judge", "score": 0.25},
        {
            "trace_id": span["traceId"],
            "span_id": "1",
            "event_name": "gen_ai.evaluation.result",
            "attributes": evaluation,
        },
    ]
    for name, result, expected in zip(("langsmith", "genai.otlp"), results, (0.25, 0.75), strict=True):
        (path := tmp_path / "log.jsonl").write_text(jsonl([*rows(name), result]))
        assert [run.success for run in Reading([path], None, labels="judge")] == [expected, None]


def test_pydantic_ais_history_after_each_turn_is_one_run(tmp_path):
    def is_a_turn(message):
        return message["parts"][0]["part_kind"] == "user-prompt"

    saved = [
        messages[:end]
        for messages in rows("pydantic-ai")
        for end in range(1, len(messages) + 1)
        if end == len(messages) or is_a_turn(messages[end])
    ]
    assert len(saved) == 6
    assert story(read(tmp_path, jsonl(saved))[0]) == STORY


def test_a_harbor_trial_gives_its_trajectory_a_task_and_a_reward(tmp_path):
    (tmp_path / "agent").mkdir()
    trajectory = rows("atif")[0] | {"subagent_trajectories": [rows("atif")[1]]}
    (path := tmp_path / "agent/trajectory.json").write_text(json.dumps(trajectory, indent=2))
    (tmp_path / "result.json").write_text('{"task_name": "tea", "verifier_result": {"rewards": {"reward": 0.5}}}')
    (run,) = labelled(path, "reward")
    assert (run.task, run.success) == ("tea", 0.5)
    assert [step.agent for step in only("action", run.steps)] == [""] * 4 + ["subagent 1"] * 4


def test_what_cannot_be_read_in_an_inspect_archive_is_said(tmp_path, monkeypatch):
    sample = json.loads(lzma.decompress(LOGS["inspect"].read_bytes()))["samples"][0]
    sample["messages"][1]["content"], sample["attachments"] = "attachment://a1", {"a1": "Hello again"}
    monkeypatch.setattr(inspect_ai, "MAX_SAMPLE_BYTES", 200_000)
    with zipfile.ZipFile(path := tmp_path / "log.eval", "w") as archive:
        for number, content in enumerate(("{", json.dumps(sample), " " * 200_001)):
            archive.writestr(f"samples/{number}_epoch_1.json", content)
    (run,), problems = read_file(path)
    assert run.steps[1].text == "Hello again"
    assert [each.partition(": ")[2] for each in problems] == [
        "1 damaged file in the archive",
        "1 sample longer than the limit of 200,000 bytes",
    ]
    assert "the archive is damaged" in read(tmp_path, path.read_bytes()[:999], "cut.eval")[1][0]


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@pytest.mark.parametrize("name", [name for name, path in LOGS.items() if ".jsonl" in path.name])
def test_no_field_of_the_wrong_type_raises(tmp_path, name):
    chance, text = random.Random(name), json.dumps(rows(name)[:4])
    for _ in range(8):
        records = json.loads(text)
        for parent, key in chance.sample([*places(records)], 30):
            parent[key] = chance.choice([None, True, 1.5, 3, "", "user", "[1]", [], [None], [[]], {}, {"a": []}])
        for step in (step for run in read(tmp_path, jsonl(records))[0] for step in run.steps):
            assert all(isinstance(text, str) for text in (step.text, step.tool, step.call, step.agent, step.reasoning))
