"""OpenTelemetry spans for what a Python agent was told, and why. They quote no prompt, argument or output."""

from importlib.util import find_spec

from hardwon.core.step import Advice

_AVAILABLE = find_spec("opentelemetry") is not None


def emit(run: str, step: str, advice: Advice, started_ns: int) -> None:
    """One span for the answer, and under it one for each lesson."""
    if not _AVAILABLE:
        return
    from opentelemetry import trace

    tracer = trace.get_tracer("hardwon")
    action = "denied" if advice.denied else "paused" if advice.paused else "advised"
    facts = {"hardwon.run": run, "hardwon.step": step, "hardwon.action": action}
    with tracer.start_as_current_span("hardwon.advice", attributes=facts, start_time=started_ns) as span:
        span.set_attribute("hardwon.lessons", [lesson.id for lesson in advice.lessons])
        if advice.diagnosis:
            span.set_attribute("hardwon.diagnosis", advice.diagnosis)
        for lesson in advice.lessons:
            about = {"id": lesson.id, "version": lesson.version, "why": lesson.why, "origin": lesson.origin}
            tracer.start_span("hardwon.lesson", attributes=facts | _prefixed(about)).end()


def _prefixed(about: dict[str, str]) -> dict[str, str]:
    return {f"hardwon.lesson.{name}": value for name, value in about.items()}
