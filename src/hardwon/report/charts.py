"""Charts as inline SVG. They hold only numbers and dates, and take their colours and type from the page's styles."""

from datetime import date
from math import ceil
from typing import Any
from xml.etree import ElementTree

import leather
from markupsafe import Markup

_WIDTH, _HEIGHT = 460, 310
_MIN_HEIGHT = 110
_HEIGHT_PER_RUN = 25  # so that a handful of runs does not fill the card
_LABELS = 5


def repeats(series: dict[str, Any]) -> Markup:
    """Draw a column chart of runs, and over them those that repeated a mistake."""
    columns = series["columns"]
    chart = leather.Chart()
    places = [str(place) for place in range(len(columns))]
    labels = dict(zip(places, (_label(column["from"]) for column in columns), strict=True))
    for name in ("runs", "repeated"):
        heights = [(place, column[name]) for place, column in zip(places, columns, strict=True)]
        chart.add_columns(heights, fill_color=f"var(--{name})")
    chart.set_x_scale(leather.Ordinal(places))
    chart.add_x_axis(places[:: ceil(len(places) / _LABELS)], lambda place, *_: labels[place])
    most = max(column["runs"] for column in columns)
    scale = leather.Linear(0, most)
    height = min(_HEIGHT, _MIN_HEIGHT + _HEIGHT_PER_RUN * most)
    chart.set_y_scale(scale)
    chart.add_y_axis([tick for tick in scale.ticks() if tick == int(tick)], lambda tick, *_: f"{int(tick):,}")

    _background, margins = chart.to_svg_group(_WIDTH, height)
    _legend, body = margins  # the page has its own, which can wrap
    for group, name in zip(body.iterfind(".//g[@class='series columns']"), ("runs", "repeated"), strict=True):
        for bar, place, column in zip(group, places, columns, strict=True):
            bar.attrib |= {"rx": "2", "class": name}
            tip = f"From {labels[place]}: a repeat in {column['repeated']:,} of {column['runs']:,}"
            ElementTree.SubElement(bar, "title").text = tip
    svg = ElementTree.Element("svg", viewBox=f"-6 8 {_WIDTH - 34} {height - 46}", role="img")
    svg.set("aria-label", f"{series['repeated']:,} of {series['runs']:,} runs repeated a mistake, by {series['by']}")
    svg.append(body)
    return Markup(ElementTree.tostring(svg, encoding="unicode"))


def _label(start: str | int) -> str:
    if isinstance(start, int):
        return f"run {start:,}"
    day = date.fromisoformat(start)
    return f"{day.day} {day:%b}"
