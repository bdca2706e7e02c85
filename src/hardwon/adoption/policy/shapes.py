"""Describes what a tool's arguments and results look like in the logs, for a model that is to write checks on them."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Mapping
from typing import Any

Seen = list[tuple[int, Any]]
"""Values from one place, each with the number of its run."""

_DEPTH = 6
_FIELDS = 40
_ITEMS = 20  # of one list or map
_CHOICES = 12
_FORMS = 4
_LONGEST_FORM = 40
_SHARED = 3  # runs, or values, that make a word nobody's own


def shape_of(seen: Seen, depth: int = _DEPTH, declared: Container[str] = ()) -> object:
    """Give one JSON value that stands for them all. `declared` has the keys that are known to be fields."""
    maps = [(run, value) for run, value in seen if isinstance(value, Mapping)]
    lists = [(run, value) for run, value in seen if isinstance(value, list)]
    texts = [(run, value) for run, value in seen if isinstance(value, str)]
    names = {bool: "true or false", int: "whole number", float: "fraction", type(None): "null"}
    scalars = sorted({names[type(value)] for _, value in seen if type(value) in names})
    scalars += [_of_texts(texts)] if texts else []
    shapes: list[object] = [" or ".join(scalars)] if scalars else []
    if maps:
        shapes.append(_of_maps(maps, depth - 1, declared) if depth else "object")
    if lists:
        items = [(run, item) for run, value in lists for item in value[:_ITEMS]]
        shapes.append([shape_of(items, depth - 1)] if items and depth else [])
    return shapes[0] if len(shapes) == 1 else {"one of": shapes}


def _of_maps(maps: Seen, depth: int, declared: Container[str]) -> dict[str, object]:
    """A key with a number in it, or one that few runs have, is data, such as an id, and no field."""
    by_key: dict[str, Seen] = defaultdict(list)
    for run, value in maps:
        for key, inner in list(value.items())[: 2 * _FIELDS]:
            by_key[str(key)].append((run, inner))
    enough = min(_SHARED, len({run for run, _ in maps}))
    common = [key for key, seen in by_key.items() if len({run for run, _ in seen}) >= enough]
    names = {key for key in common if re.fullmatch(r"[^\W\d]+\d?", key.replace("-", "_"))}
    fields = [key for key in by_key if key in names or key in declared][:_FIELDS]
    shape = {key + ("" if len(by_key[key]) == len(maps) else "?"): shape_of(by_key[key], depth) for key in fields}
    if others := [key for key in by_key if key not in fields]:
        keys = [(run, key) for key in others for run, _ in by_key[key]]
        shape[f"<{_of_texts(keys)}>"] = shape_of([each for key in others for each in by_key[key]], depth)
    return shape


def _of_texts(texts: Seen) -> str:
    """List the choices, if there are a few that recur. Otherwise give the forms, with 0 for any digit."""
    counts = Counter(value for _, value in texts)
    is_short = all(len(value) <= _LONGEST_FORM and not re.search(r"\d|@", value) for value in counts)
    runs = len({run for run, _ in texts})
    if is_short and len(counts) <= _CHOICES and runs >= _SHARED and len(texts) >= _SHARED * len(counts):
        return f"text: {' | '.join(sorted(each or 'empty' for each in counts))}"
    with_digits = (value for value in counts if len(value) <= _LONGEST_FORM and re.search(r"\d", value))
    forms = Counter(re.sub(r"\d", "0", value) for value in with_digits)
    masked: Counter[str] = Counter()
    for form, count in forms.items():
        masked[form if count >= _SHARED and " " not in form else _masked(form)] += count
    likely = [form for form, count in masked.most_common(_FORMS) if count * _CHOICES >= len(counts)]
    return f"text like {' | '.join(likely)}" if likely else "text"


def _masked(form: str) -> str:
    return "".join("A" if each.isupper() else "a" if each.isalpha() else each for each in form)
