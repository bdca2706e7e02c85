"""A lesson's three claims, as questions and answers for someone who has not read the manual."""

from typing import Any

from hardwon.cli.output import counted

_ANSWERS = {"confirmed": "Yes", "helps": "Yes", "refuted": "No", "harms": "No, it does harm"}
_OUTCOMES = {
    "helped": "went well",
    "misled": "went wrong",
    "ignored": "was not followed",
    "unknown": "gave no sign either way",
}


def in_words(evidence: dict[str, Any]) -> dict[str, str]:
    """Answer each question from what `Memory.evidence` returned."""
    claims = evidence["claims"]
    return {
        "Did it go wrong?": _failed(**claims["failed"]),
        "Is this the fix?": _cause(**claims["cause"], recoveries=len(evidence["recoveries"])),
        "Does it help?": _transfer(claims["transfer"]["verdict"], evidence["holdout"], evidence["outcomes"]),
    }


def _failed(verdict: str, evidence: str) -> str:
    if verdict == "observed":
        return f"Yes. hardwon saw {evidence}."
    return f"That was reported {evidence}." if verdict == "reported" else f"Not known: {evidence}."


def _cause(verdict: str, evidence: str, recoveries: int) -> str:
    if verdict != "untested":
        return f"{_answer(verdict)}. The failed task was run again, with the lesson and without it: {evidence}."
    if recoveries:
        return f"Not tested. The error went away after this fix in {counted(recoveries, 'run')}, perhaps by chance."
    return "Not tested. `hardwon verify` runs a failed task again, with the lesson and without it."


def _transfer(verdict: str, holdout: dict[str, Any], outcomes: dict[str, int]) -> str:
    if verdict != "untested":
        change, low, high = (f"{holdout[name] * 100:+.0f}" for name in ("estimate", "low", "high"))
        return (
            f"{_answer(verdict)}. It was kept from some runs at random, for comparison. Showing it changes the success "
            f"rate by {change} points (95% interval {low} to {high})."
        )
    seen = [f"{words} {counted(outcomes[name], 'time')}" for name, words in _OUTCOMES.items() if outcomes.get(name)]
    if seen:
        return f"Not tested against runs without it. After it was shown, it {', '.join(seen)}."
    return "Not tested against runs without it."


def _answer(verdict: str) -> str:
    return _ANSWERS.get(verdict, "Too early to tell")
