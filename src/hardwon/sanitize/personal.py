"""Takes out of a text what may be one person's: a call's values, what looks like an id or a name, or all but the words
that are known to be safe.

Only `keeping` is a guarantee. The rest make two customers' errors the same, and keep most values out of the store.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

from hardwon.text.plain_words import WEEKDAYS, is_nobodys, is_plain

GAP = "…"
_MAX_VALUES = 100
_MAX_DEPTH = 8
# A word, a path, an address or a number, with the marks inside it. What separates them says nothing of anyone.
_TOKEN = r"""[^\s=,;()\[\]{}<>|&'"`‘’“”…]+"""
_QUOTED = r"""(?<!\w)(?:'([^']+)'|"([^"]+)")"""
_NOT = ("'t", "’t", "'T", "’T")
_TITLES = r"\b[A-Z][a-z]+(?:[ -][A-Z][a-z]+)*\b"
_STATEMENT = r"(?is)\s*(?:select\b.*\bfrom|insert into|update\b.*\bset|delete from|with\b.*\bas|desc(?:ribe)?|show) "


def words_in(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def is_an_id(token: str) -> bool:
    """Whether it is an e-mail address or has three digits, unlike `utf-8` and `python3`."""
    return sum(map(str.isdigit, token)) > 2 or re.search(r"\w@\w", token) is not None


def ids_in(text: str) -> list[str]:
    """List what could tell one customer from another. A date or an amount could be anyone's."""
    if not re.search(r"[\d@]", text):
        return []
    tokens = (token.strip(".:!?#*$") for token in re.findall(_TOKEN, text) if not token.isalpha())
    return [token for token in tokens if is_an_id(token) and re.search(r"[^\W\d]|\d{5}|\d{3}-\d{4}", token)]


def values_in(args: Mapping[str, Any]) -> list[str]:
    """List a call's values, however deep. Those of a shell line or of SQL are what it has in quotes."""
    found: list[str] = []
    for name, value in args.items():
        for text in _leaves(value):
            found += [] if is_code(name, text) else [text]
            found += [(single or double).strip("%") for single, double in re.findall(_QUOTED, text[:2_000])]
            if len(found) >= _MAX_VALUES:
                return found
    return found


def is_code(name: str, value: str) -> bool:
    """Whether an argument is a shell line or SQL."""
    return name in ("command", "cmd") or re.match(_STATEMENT, value[:2_000]) is not None


def _leaves(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str) and value.startswith(("[", "{")):  # as a call's record keeps it
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            yield value
            return
    if isinstance(value, Mapping | list | tuple) and depth < _MAX_DEPTH:
        if isinstance(value, Mapping):  # a key may be a value too, as in a table of amounts by person
            yield from (str(key) for key in value if not is_plain(str(key)))
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(each, depth + 1)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield str(value)


def anonymous_error(error: str, args: Mapping[str, Any]) -> str:
    """Put a gap for each of the call's values that the error repeats, and for each address and name."""
    error = without_values(error, values_in(args))
    if "@" in error:
        error = keeping_tokens(error, lambda token: "@" not in token or not is_an_id(token))
    if not error.isascii() and 2 * sum(map(str.isascii, error)) > len(error):
        error = keeping_tokens(error, lambda token: all(letter.isascii() for letter in token if letter.isalpha()))
    return _joined(re.sub(_TITLES, _unless_a_name, error))


def _unless_a_name(found: re.Match[str]) -> str:
    """One word with a capital is no name if it opens the message or a sentence."""
    titles = words_in(found[0])
    opens = not found.string[max(0, found.start() - 2) : found.start()].strip()[-1:].isalnum()
    if opens and len(titles) == 1:
        return found[0]
    # `Will` beside `Green` or `Price` is a name. `Price` in `Invalid Price` is left for other runs to vouch for.
    named = {word for pair in pairwise(titles) if not any(map(is_nobodys, pair)) for word in pair}
    return re.sub(r"\w+", lambda word: word[0] if is_plain(word[0]) and word[0] not in named else GAP, found[0])


def without_values(text: str, values: Iterable[str]) -> str:
    """Put a gap wherever one of these stands whole, in any case. One or two Latin letters or digits are no value."""
    lowered = text.lower()
    for value in sorted({value.strip() for value in values}, key=lambda value: (-len(value), value)):
        if len(value) > (2 if value.isascii() else 1) and value.lower() in lowered:
            text = re.sub(rf"(?i)(?<![a-z\d_]){re.escape(value)}(?![a-z\d_])", GAP, text)
    return text


def anonymous_command(line: str) -> str:
    """Put a gap for all that a shell line has in quotes, and for each id."""
    line = re.sub(_QUOTED, lambda found: f"{found[0][0]}{GAP}{found[0][0]}", line)
    return keeping_tokens(line, lambda token: not is_an_id(token))


def without_names(prose: str) -> str:
    """Put a gap for what may be a name made of everyday words, as Will Price is, and for what is spelled out."""
    after_a_word, before_a_name = r"(?<=[\w,:…] )[A-Z][a-z]+\b(?!['’]t\b)", r"\b[A-Z][a-z]+(?= [A-Z][a-z])"
    pattern = rf"{after_a_word}|{before_a_name}|(?<![\w'’])\w(?:[ .-]\w){{2,}}\b"
    return re.sub(pattern, lambda found: found[0] if found[0].lower().startswith(WEEKDAYS) else GAP, prose)


def keeping(text: str, is_safe: Callable[[str], bool]) -> str:
    """Put a gap for each token that has a word which is not known to be safe."""
    return keeping_tokens(text, lambda token: all(map(is_safe, words_in(token))))


def keeping_tokens(text: str, is_safe: Callable[[str], bool]) -> str:
    def kept(found: re.Match[str]) -> str:
        token = found[0].rstrip(".:!?")
        is_a_verb = text.startswith(_NOT, found.end()) and token.endswith(("n", "N"))  # `Don't` names no Don
        return found[0] if is_safe(token.lower() if is_a_verb else token) else GAP + found[0][len(token) :]

    changed = re.sub(_TOKEN, kept, text)
    return text if changed == text else _joined(changed)


def in_code_spans(text: str, change: Callable[[str], str]) -> str:
    """Change only what one of our own sentences quotes."""
    return re.sub(r"(`+)(.+?)\1(?!`)", lambda found: found[1] + change(found[2]) + found[1], text)


def _joined(text: str) -> str:
    return re.sub(rf"{GAP}(?:,?[ -]{GAP})+", GAP, text)
