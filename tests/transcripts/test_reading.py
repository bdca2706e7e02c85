import gzip
import json
import lzma
import random
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transcripts.samples import assistant, bash, chat, jsonl, read, read_file, tool, user

from hardwon.core.errors import InvalidInputError
from hardwon.transcripts import find_files, json_stream, read_runs
from hardwon.transcripts.files import zstd

RUNS = [{"id": name, "messages": chat(f"Task {name}: 修复 😀")} for name in "abc"]
LINES = jsonl(RUNS).splitlines()


def ids(runs):
    return "".join(run.id for run in runs)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("logs")


def test_find_files(tmp_path):
    logs = [tmp_path / name for name in ("a.json", "b/c.jsonl.xz", "b/d.traj", "e.ndjson.gz")]
    (tmp_path / "b").mkdir()
    (tmp_path / "b/loop").symlink_to(tmp_path)
    for path in [*logs, tmp_path / "notes.txt", tmp_path / "x.tar.gz"]:
        path.touch()
    assert find_files([tmp_path / "b", tmp_path]) == logs
    assert find_files([tmp_path / "notes.txt"]) == [tmp_path / "notes.txt"]
    with pytest.raises(InvalidInputError, match="missing"):
        find_files([tmp_path / "missing"])


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress])
@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + "\r\n\r\n".join(LINES),
        json.dumps(RUNS, indent="\t", ensure_ascii=False),
        "\n".join(json.dumps(run, indent=2) for run in RUNS),
        json.dumps([{**run, "cost": float("nan"), "n": 10**30} for run in RUNS]),
    ],
)
def test_packing_names_and_layout_change_nothing(tmp_path, pack, text):
    assert read(tmp_path, pack(text.encode()), "renamed") == read(tmp_path, jsonl(RUNS))
    progress = []
    list(read_runs(tmp_path / "renamed", print, progress.append))
    assert sum(progress) == (tmp_path / "renamed").stat().st_size


@given(st.integers(0, 2), st.integers(1, len(LINES[0]) - 1))
def test_a_torn_line_costs_only_itself(scratch, torn, cut):
    runs, (problem,) = read(scratch, "\n".join(line[:cut] if n == torn else line for n, line in enumerate(LINES)))
    assert ids(runs) == "abc".replace("abc"[torn], "")
    assert problem.startswith(f"{scratch / 'log.jsonl'}:{torn + 1}: ")


@pytest.mark.parametrize(
    "line",
    ["[INFO] up", "7", '{"a": 1}', '{"a":' * 100_000, '{"a": ' + "9" * 5000 + "}", LINES[0].partition("[")[2]],
    ids=["log line", "number", "other object", "deep", "long number", "lost its start"],
)
def test_a_foreign_line_is_reported(tmp_path, line):
    runs, (problem,) = read(tmp_path, "\n".join([line, *LINES]))
    assert ids(runs) == "abc"
    assert "log.jsonl:1: " in problem


def test_a_broken_element_of_a_pretty_array_costs_only_itself(tmp_path):
    runs, problems = read(tmp_path, json.dumps(RUNS, indent=2).replace('"b"', "oops"))
    assert (ids(runs), len(problems)) == ("ac", 1)


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress, zstd.compress])
def test_a_packed_file_is_read(tmp_path, pack):
    runs, problems = read(tmp_path, pack(jsonl(RUNS).encode()))
    assert (ids(runs), problems) == ("abc", [])


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress])
def test_a_truncated_archive_keeps_what_was_read(tmp_path, pack):
    noise = random.Random(0)
    packed = pack(jsonl({"messages": chat(noise.randbytes(200).hex())} for _ in range(100)).encode())
    runs, problems = read(tmp_path, packed[: len(packed) // 2])
    assert 40 < len(runs) <= 50
    assert any("truncated" in problem for problem in problems)


@pytest.mark.parametrize(
    "content",
    [b"", b"[]", b"{}\n" * 9, b"text\n" * 9000, bytes(range(256)), b"\x1f\x8bno", "text".encode("utf-16")],
    ids=["empty", "no elements", "objects", "text", "binary", "damaged archive", "UTF-16"],
)
def test_a_file_without_runs_draws_one_message(tmp_path, content):
    runs, (problem,) = read(tmp_path, content)
    assert runs == []
    assert "no runs found" in problem


def test_an_unreadable_file_is_a_problem(tmp_path):
    assert "cannot be read" in read_file(tmp_path / "gone.jsonl")[1][0]


def test_a_record_past_the_limit_is_skipped(tmp_path):
    huge = json.dumps({"messages": [user("x" * json_stream.MAX_RECORD_CHARS)]})
    runs, (problem,) = read(tmp_path, "\n".join([LINES[0], huge, LINES[1]]))
    assert ids(runs) == "ab"
    assert ":2: the record is longer than the limit" in problem


def test_half_an_emoji_can_be_stored(tmp_path):
    (run,), _ = read(tmp_path, jsonl([[user("😀 \ud83d"), assistant(None, bash("echo \ude00"))]]))
    assert (run.steps[1].text, run.steps[2].command) == ("😀 ?", "echo ?")


@pytest.mark.parametrize("layout", ["lines", "array", "transcript"])
def test_memory_is_flat(tmp_path, layout):
    run = {"messages": chat("x" * 20_000)}
    row = {"type": "user", "sessionId": "s", "message": user("x" * 20_000)}
    path = tmp_path / "big.json"
    path.write_text(
        json.dumps([run] * 1000) if layout == "array" else jsonl([run if layout == "lines" else row] * 1000)
    )
    tracemalloc.start()
    turns = sum(step.kind == "turn" for run in read_runs(path, print) for step in run.steps)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert turns == 1000
    assert peak < path.stat().st_size / 4


def test_a_key_survives_growth_and_tells_runs_apart(tmp_path):
    def keys(*runs):
        return [run.key for run in read(tmp_path, jsonl(runs))[0]]

    assert keys(*chat()[:3]) == keys(*chat(), user("More"), assistant(None, bash("ls", "c2")), tool("a", "c2"))
    assert keys({"id": 1, "messages": chat("One")}) != keys({"id": 1, "messages": chat("Two")})
    assert len(set(keys(*RUNS, *({"id": "a", "trial": n, "messages": chat()} for n in range(2))))) == 5
    assert len(set(keys(chat(), chat()))) == 2
    request = [user("Go"), assistant(None, bash("ls", "call_" + "k" * 24)), tool("a", "call_" + "k" * 24)]
    assert len(set(keys(request, request + chat()))) == 1


def test_a_run_without_an_id_is_named_by_its_place(tmp_path):
    assert [run.id for run in read(tmp_path, jsonl([chat(), chat()]))[0]] == ["log.jsonl#1", "log.jsonl#2"]


JSON_OBJECTS = st.dictionaries(
    st.text(), st.none() | st.booleans() | st.floats(allow_nan=False) | st.text(), max_size=3
)


@given(st.lists(JSON_OBJECTS, max_size=4), st.sampled_from([None, 0, 2]), st.integers(1, 9))
def test_records_are_whole_wherever_the_window_ends(values, indent, size):
    text = json.dumps(values, indent=indent)
    chunks = (text[at : at + size] for at in range(0, len(text), size))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "_WINDOW_CHARS", size)
        assert [record.value for record in json_stream.read_records(chunks, pytest.fail)] == values


def fields_of(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from fields_of(value[key])


@given(st.data())
def test_no_field_of_the_wrong_type_raises(scratch, data):
    use = {"type": "tool_use", "id": "t", "name": "Skill", "input": {"skill": "x"}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": [{"type": "text", "text": "x"}], "is_error": True}
    log = [
        {"id": "a", "info": {}, "messages": [*chat(), assistant([use]), user([result], extra={"returncode": 1})]},
        {"type": "assistant", "sessionId": "s", "agentId": "a", "message": {"id": "m", "content": [use]}},
        {"type": "user", "sessionId": "s", "origin": {"kind": "human"}, "message": {"content": [result]}},
        {"type": "attachment", "sessionId": "s", "attachment": {"type": "queued_command", "prompt": "x"}},
    ]
    log = json.loads(json.dumps(log))
    for parent, key in data.draw(st.lists(st.sampled_from(list(fields_of(log))), min_size=1, max_size=6)):
        parent[key] = data.draw(st.sampled_from([None, True, 1.5, 3, "", "user", [], [None], [[]], {}, {"a": []}]))
    for step in (step for run in read(scratch, jsonl(log))[0] for step in run.steps):
        assert all(isinstance(text, str) for text in (step.text, step.tool, step.call, step.agent, step.reasoning))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("packed", [bytes, gzip.compress])
def test_utf_16_is_read(tmp_path, encoding, packed):
    text = "\ufeff" + "\r\n".join(json.dumps(run, ensure_ascii=False) for run in RUNS)
    runs, problems = read(tmp_path, packed(text.encode(encoding)))
    assert (ids(runs), problems) == ("abc", [])
    assert "修复 😀" in "".join(step.text for step in runs[0].steps)


@pytest.mark.parametrize(
    ("call", "fields", "count"),
    [("call_9f3ab21c", {}, 1), ("c1", {"timestamp": "2026-03-01T10:00:00Z"}, 1), ("toolcall0001", {}, 2)],
)
def test_a_row_with_no_id_counts_once_if_no_second_attempt_could_be_the_same(tmp_path, call, fields, count):
    row = {"messages": [user("List them"), assistant("", bash("ls", call)), tool("a", call), assistant("a")], **fields}
    runs, problems = read(tmp_path, jsonl([row, {"messages": chat()}, row]))
    assert len({run.key for run in runs}) == len(runs) == count + 1
    assert problems == [f"{tmp_path / 'log.jsonl'}: 1 row with no id, exactly like an earlier one"] * (2 - count)
