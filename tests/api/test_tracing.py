import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from hardwon import Memory
from hardwon.frameworks.episode import MemoryProvider


@pytest.fixture
def spans(monkeypatch):
    """The global provider can be set only once in a process, so it is stood in for."""
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    return exporter.get_finished_spans


def test_a_span_says_which_version_of_a_lesson_was_shown_and_why(memory, spans):
    lesson = memory.remember("Use pnpm here.", when=["command:npm install"])
    with trace.get_tracer("agent").start_as_current_span("turn") as turn, memory.run(id="r1") as run:
        run.before("bash", {"command": "ls"})
        run.before("bash", {"command": "npm install private-package"})
    shown, advice, _ = spans()
    assert (advice.parent.span_id, shown.parent.span_id) == (turn.context.span_id, advice.context.span_id)
    assert (advice.attributes["hardwon.run"], advice.attributes["hardwon.action"]) == ("r1", "paused")
    assert shown.attributes["hardwon.lesson.id"] == lesson.id
    assert shown.attributes["hardwon.lesson.version"] == lesson.version
    assert shown.attributes["hardwon.lesson.why"] == "matched command `npm install`"
    assert "private-package" not in advice.to_json() + shown.to_json()


def test_advice_that_is_held_for_the_next_request_is_traced_once(memory, spans):
    lesson = memory.remember("Start the database first.", when=["error:could not connect to server"])
    episode = MemoryProvider(memory).episode("r1")
    episode.after("sql", {"query": "select 1"}, "could not connect to server", ok=False, call="c1")
    assert [lesson.rule in episode.advice(request) for request in ("a", "a", "b")] == [True, True, False]
    assert [span.name for span in spans()] == ["hardwon.lesson", "hardwon.advice"]


def test_a_withheld_lesson_has_a_span_that_quotes_nothing_and_the_agent_sees_no_trace_of_it(repo, spans):
    with Memory(settings={"holdout": 0.5}) as memory:
        lesson = memory.remember("Check the invoice before a refund.", when="prompt:refund", reviewed=False)
        told = {}
        for id in "abcdefgh":
            with memory.run("Refund the invoice", id=id, context={"model": "m-1", "plan": "gold"}) as run:
                told[id] = run.opening()
    withheld = [span for span in spans() if span.name == "hardwon.withheld"]
    assert 0 < len(withheld) < len(told)
    assert [span.attributes["hardwon.run"] for span in withheld] == [id for id in told if told[id] is None]
    assert dict(withheld[0].attributes) == {
        "hardwon.run": withheld[0].attributes["hardwon.run"],
        "hardwon.step": "turn",
        "hardwon.action": "withheld",
        "hardwon.model": "m-1",
        "hardwon.lesson.id": lesson.id,
        "hardwon.lesson.version": lesson.version,
        "hardwon.lesson.origin": "agent",
    }
