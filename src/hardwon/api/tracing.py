"""OpenTelemetry spans for what a Python agent was told, and why. They quote no prompt, argument or output."""

from importlib.util import find_spec

from hardwon.core.step import Advice

_AVAILABLE = find_spec("opentelemetry") is not None


def emit(run: str, step: str, advice: Advice, started_ns: int) -> None:
    """Emit one span for the advice, and under it one for each lesson."""
    if not _AVAILABLE:
        return
    from opentelemetry import trace

    tracer = trace.get_tracer("hardwon")
    facts = {"hardwon.run": run, "hardwon.step": step, "hardwon.action": _action(advice)}
    with tracer.start_as_current_span("hardwon.advice", attributes=facts, start_time=started_ns) as span:
        span.set_attribute("hardwon.lessons", [lesson.id for lesson in advice.lessons])
        if advice.diagnosis:
            span.set_attribute("hardwon.diagnosis", advice.diagnosis)
        for lesson in advice.lessons:
            about = {
                "hardwon.lesson.id": lesson.id,
                "hardwon.lesson.version": lesson.version,
                "hardwon.lesson.why": lesson.why,
                "hardwon.lesson.origin": lesson.origin,
            }
            tracer.start_span("hardwon.lesson", attributes=facts | about).end()


def _action(advice: Advice) -> str:
    if advice.denied:
        return "denied"
    return "paused" if advice.paused else "advised"
