"""OpenTelemetry spans for what a Python agent was told, or was not. They quote no prompt, argument or output."""

from importlib.util import find_spec

from hardwon.core.lesson import Lesson
from hardwon.core.step import Advice
from hardwon.evidence import variants
from hardwon.loop.live import LiveRun

_AVAILABLE = find_spec("opentelemetry") is not None


def emit(run: LiveRun, step: str, advice: Advice, started_ns: int) -> None:
    """Emit a span for each withheld lesson; and one for the advice, with one under it for each lesson."""
    if not _AVAILABLE:
        return
    from opentelemetry import trace

    tracer = trace.get_tracer("hardwon")
    facts = {"hardwon.run": run.id, "hardwon.step": step}
    facts |= {f"hardwon.{key}": name for key, name in variants.as_context(variants.of(run.context)).items()}
    for lesson in advice.withheld:
        about = facts | {"hardwon.action": "withheld"} | _about(lesson)
        tracer.start_span("hardwon.withheld", attributes=about, start_time=started_ns).end()
    if not (advice.lessons or advice.diagnosis or advice.denied):
        return
    facts["hardwon.action"] = _action(advice)
    with tracer.start_as_current_span("hardwon.advice", attributes=facts, start_time=started_ns) as span:
        span.set_attribute("hardwon.lessons", [lesson.id for lesson in advice.lessons])
        if advice.diagnosis:
            span.set_attribute("hardwon.diagnosis", advice.diagnosis)
        for lesson in advice.lessons:
            about = facts | _about(lesson) | {"hardwon.lesson.why": lesson.why}
            tracer.start_span("hardwon.lesson", attributes=about).end()


def _about(lesson: Lesson) -> dict[str, str]:
    return {
        "hardwon.lesson.id": lesson.id,
        "hardwon.lesson.version": lesson.version,
        "hardwon.lesson.origin": lesson.origin,
    }


def _action(advice: Advice) -> str:
    if advice.denied:
        return "denied"
    return "paused" if advice.paused else "advised"
