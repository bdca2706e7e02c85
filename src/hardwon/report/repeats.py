"""How many runs repeated a mistake: by date where that is known, and by order where it is not."""

from datetime import date, datetime, timedelta
from math import ceil
from typing import Any

_FILED_BY_HAND = "filed "  # how the run of an occurrence that was filed outside any run starts
_MIN_DAYS = 3  # runs over fewer days are charted in order
_MAX_DATE_COLUMNS = 45
_MAX_ORDER_COLUMNS = 20


def series(
    dates: dict[str, float], errors: dict[str, bool], recurrences: list[tuple[str, str, float]]
) -> list[dict[str, Any]]:
    """Make a chart's series for the runs that have a date and one for the rest, each if there are any."""
    repeated = errors | {run: True for _, run, _ in recurrences}
    dates = dates | {run: at for _, run, at in recurrences if run.startswith(_FILED_BY_HAND)}
    dated = [(_day(dates[run]), repeated.get(run, False)) for run in sorted(dates, key=dates.__getitem__)]
    found = []
    if dated:
        flags = [again for _, again in dated]
        days = (dated[-1][0] - dated[0][0]).days + 1
        columns = _by_date(dated, days) if days >= _MIN_DAYS else _by_order(flags)
        found.append(_totals(flags) | columns | {"dated": True, "days": days})
    if undated := [again for run, again in repeated.items() if run not in dates]:
        found.append(_totals(undated) | _by_order(undated) | {"dated": False})
    return found


def _day(moment: float) -> date:
    return datetime.fromtimestamp(moment).astimezone().date()


def _totals(flags: list[bool]) -> dict[str, Any]:
    half = len(flags) // 2
    halves = [sum(part) / len(part) for part in (flags[:half], flags[half:])] if half else []
    return {"runs": len(flags), "repeated": sum(flags), "halves": halves}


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
