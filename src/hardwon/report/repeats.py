"""How many runs repeated a mistake: by date where that is known, and by order where it is not."""

from datetime import date, timedelta
from math import ceil
from typing import Any

from hardwon.evidence.account import Account, Run
from hardwon.evidence.trend import compare

_MIN_DAYS = 3  # runs over fewer days are charted in order
_MAX_DATE_COLUMNS = 45
_MAX_ORDER_COLUMNS = 20


def series(account: Account, runs: list[Run]) -> list[dict[str, Any]]:
    """Make a chart's series for the live runs, the recorded ones with a date, and the rest, each if there are any."""
    live = [run for run in runs if run.is_live]
    recorded = [run for run in runs if not run.is_live]
    groups = live, [run for run in recorded if run.at], [run for run in recorded if not run.at]
    return [_of(account, group) for group in groups if group]


def direction(series: list[dict[str, Any]], before_and_after: dict[str, Any]) -> dict[str, Any]:
    """Choose the comparison that says whether repeats are falling, and name it as `basis`. A rise outranks a fall.

    `live` and `recorded` compare the earlier half of those runs with the later. Recordings alone are a last resort.
    """
    trends = {"recorded" if each["recorded"] else "live": each["trend"] for each in series if each["trend"]}
    if "live" in trends:
        trends = {"live": trends["live"], "before_and_after": before_and_after}
    order = ("rose", "fell", "unclear", "too little")
    basis = min(trends, key=lambda name: order.index(trends[name]["verdict"]), default=None)
    return {"basis": basis} | (trends[basis] if basis else compare([], []))


def _of(account: Account, runs: list[Run]) -> dict[str, Any]:
    flags = [run.repeated for run in runs]
    half = len(flags) // 2
    parts = flags[:half], flags[half:]
    found = {
        "recorded": not runs[0].is_live,
        "dated": bool(runs[0].at),
        "runs": len(flags),
        "repeated": sum(flags),
        "halves": [sum(part) / len(part) for part in parts] if half else [],
        "trend": account.trend(runs) if runs[0].at else None,
    }
    if not runs[0].at:
        return found | _by_order(flags)
    days = (runs[-1].day - runs[0].day).days + 1
    columns = _by_date([(run.day, run.repeated) for run in runs], days) if days >= _MIN_DAYS else _by_order(flags)
    return found | columns | {"days": days}


def _by_date(runs: list[tuple[date, bool]], days: int) -> dict[str, Any]:
    first = runs[0][0]
    width = 1 if days <= _MAX_DATE_COLUMNS else 7 * ceil(days / 7 / _MAX_DATE_COLUMNS)
    columns: list[dict[str, Any]] = [
        {"from": str(first + timedelta(offset)), "runs": 0, "repeated": 0} for offset in range(0, days, width)
    ]
    for day, again in runs:
        column = columns[(day - first).days // width]
        column["runs"] += 1
        if again:
            column["repeated"] += 1
    return {"by": "date", "width": width, "columns": columns}


def _by_order(flags: list[bool]) -> dict[str, Any]:
    width = ceil(len(flags) / _MAX_ORDER_COLUMNS)
    if width >= 10:
        width = 10 * ceil(width / 10)
    groups = {start + 1: flags[start : start + width] for start in range(0, len(flags), width)}
    columns = [{"from": start, "runs": len(group), "repeated": sum(group)} for start, group in groups.items()]
    return {"by": "order", "width": width, "columns": columns}
