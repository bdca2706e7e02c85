"""A lesson's three claims, as questions and answers for someone who has not read the manual."""

from typing import Any

from hardwon.evidence.account import CameUp
from hardwon.evidence.variants import named
from hardwon.text.words import counted

_ANSWERS = {"confirmed": "Yes", "helps": "Yes", "refuted": "No", "harms": "No, it does harm"}
_MIXED = "That depends on the model or the prompt, so the figure over all runs would mislead."
_LINES_SHOWN = 12
OUTCOMES = {
    "helped": "went well",
    "misled": "went wrong",
    "ignored": "was not followed",
    "unknown": "gave no sign either way",
}
_RUNS = {
    "prevented": "It prevented the mistake",
    "broken": "The agent broke it",
    "went_ahead": "The agent went ahead after the pause",
}


def in_words(evidence: dict[str, Any]) -> dict[str, str]:
    """Answer each question from what `Memory.evidence` returned."""
    claims = evidence["claims"]
    return {
        "Did it go wrong?": _failed(**claims["failed"], came_up=CameUp(**evidence["came_up"])),
        "Is this the fix?": _cause(**claims["cause"], has_recovered=bool(evidence["recoveries"])),
        "Does it help?": _transfer(claims["transfer"]["verdict"], evidence["holdout"], evidence["outcomes"]),
    }


def by_variant(rows: list[dict[str, Any]]) -> list[str]:
    """Say what it did with each model and prompt version: those with a verdict first, and then the most used."""
    ordered = sorted(rows, key=lambda row: row["holdout"]["verdict"] not in _ANSWERS)
    lines = []
    for row in ordered:
        holdout, seen = row["holdout"], _seen(row.get("outcomes", {}))
        parts = [] if holdout["verdict"] == "untested" else [f"{holdout['verdict']}, {_points(holdout)}"]
        parts += [f"when shown, it {seen}"] if seen else []
        lines.append(f"With {named((row['model'], row['prompt_version']))}: {'; '.join(parts)}.")
    return _shortened(lines)


def by_tenant(rows: list[dict[str, Any]]) -> list[str]:
    return _shortened([f"{row['tenant'] or 'No tenant'}: {what_it_did(row)}" for row in rows])


def _shortened(lines: list[str]) -> list[str]:
    more = [f"And {len(lines) - _LINES_SHOWN} more, which --json lists."] if len(lines) > _LINES_SHOWN else []
    return lines[:_LINES_SHOWN] + more


def what_it_did(evidence: dict[str, Any]) -> str:
    """Sum up the lesson's line in the account."""
    if not evidence["shown"] and not any(evidence[name] for name in _RUNS):
        return "It has not been shown yet."
    runs = [f"{words} in {counted(evidence[name], 'run')}." for name, words in _RUNS.items() if evidence[name]]
    return " ".join(
        [f"Shown {counted(evidence['shown'], 'time')}, with {counted(evidence['paused'], 'pause')}.", *runs]
    )


def _failed(verdict: str, evidence: str, came_up: CameUp) -> str:
    if verdict == "reported":
        return f"A person said so, {came_up}." if sum(came_up) > 1 else "A person said so, once."
    return f"Yes. hardwon saw {evidence}." if verdict == "observed" else f"Not known: {evidence}."


def _cause(verdict: str, evidence: str, has_recovered: bool) -> str:
    if verdict != "untested":
        return f"{_answer(verdict)}. The failed task was run again, with the lesson and without it: {evidence}."
    if has_recovered:
        return "Not tested. The error went away after this fix, but might have gone without it."
    return "Not tested. `hardwon verify` runs a failed task again, with the lesson and without it."


def _transfer(verdict: str, holdout: dict[str, Any], outcomes: dict[str, int]) -> str:
    if verdict == "mixed":
        return _MIXED
    if verdict != "untested":
        return (
            f"{_answer(verdict)}. It was kept from some runs at random, for comparison. Showing it changes the success "
            f"rate by {_points(holdout)}."
        )
    if seen := _seen(outcomes):
        return f"Not tested against runs without it. After it was shown, it {seen}."
    return "Not tested against runs without it."


def _points(holdout: dict[str, Any]) -> str:
    change, low, high = (f"{holdout[name] * 100:+.0f}" for name in ("estimate", "low", "high"))
    return f"{change} points (95% interval {low} to {high})"


def _seen(outcomes: dict[str, int]) -> str:
    seen = (f"{words} {counted(outcomes[name], 'time')}" for name, words in OUTCOMES.items() if outcomes.get(name))
    return ", ".join(seen)


def _answer(verdict: str) -> str:
    return _ANSWERS.get(verdict, "Too early to tell")
