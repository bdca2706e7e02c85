"""What in an instruction file is not its prose: front matter, comments and code. A hook uses this, so no parser is."""

import re
from collections.abc import Iterator

_OUR_START, _OUR_END = "<!-- hardwon:start", "<!-- hardwon:end -->"
_CODE_SPAN = r"(?<!`)(`{1,3})(?!`).{1,500}?(?<!`)\1(?!`)"
_SPAN_OR_COMMENT = rf"{_CODE_SPAN}|<!--.*?(?:-->|$)"
_BULLET = r"(?:[-*+]|\d+[.)])\s+"


def cleaned(raw: str) -> str:
    """Blank the front matter, the comments and hardwon's own block. Every line keeps its number."""
    lines = _lines(raw)
    start = _front_matter_end(lines)
    lines[:start] = [""] * start
    last_closing = max((number for number, line in enumerate(lines) if "-->" in line), default=-1)
    our_end = max((number for number, line in enumerate(lines) if line.strip() == _OUR_END), default=-1)
    for number in _outside_fences(lines):
        line = lines[number]
        if line.lstrip().startswith(_OUR_START) and number < our_end:
            lines[number : our_end + 1] = [""] * (our_end + 1 - number)
        elif "<!--" in line:
            kept, is_open = _without_comments(line)
            if not is_open:
                lines[number] = kept
            elif number < last_closing:  # one that never closes hides nothing
                end = next(n for n in range(number + 1, len(lines)) if "-->" in lines[n])
                lines[number : end + 1] = [kept, *[""] * (end - number - 1), lines[end].partition("-->")[2]]
    return "\n".join(lines)


def prose(text: str) -> Iterator[str]:
    """Yield the lines of a cleaned text that are not code, less their code spans."""
    lines = text.split("\n")
    may_be_code, is_in_list = True, False
    for number in _outside_fences(lines):
        line = lines[number]
        is_indented = line.startswith(("    ", "\t"))
        if not line.strip():
            may_be_code = True
        elif not (is_indented and may_be_code and not is_in_list):
            may_be_code = line.startswith("#")
            is_in_list = bool(re.match(_BULLET, line.lstrip())) or (is_in_list and line[0].isspace())
            yield re.sub(_CODE_SPAN, " ", line)


def front_matter(raw: str) -> dict[str, list[str]]:
    """Give each key's values as typed, at any depth. Hosts take much here that is not YAML, as `globs: *.ts`."""
    lines = _lines(raw)
    found: dict[str, list[str]] = {}
    values: list[str] = []
    for line in lines[1 : max(_front_matter_end(lines) - 1, 0)]:
        if key := re.match(r"\s*([\w-]+):(?![^\s\"'\[*])", line):
            values = found.setdefault(key[1], [])
            line = line[key.end() :]
        value = line.strip().removeprefix("- ").strip()
        if value.strip("|>+-") and not value.startswith("#"):
            values.append(value)
    return found


def scalar(values: list[str]) -> str:
    """Read a key's values as one text."""
    text = " ".join(values)
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"
    return text[1:-1].replace('\\"', '"') if is_quoted else text


def is_on(values: list[str]) -> bool:
    return scalar(values).partition(" #")[0].strip().lower() == "true"


def items(values: list[str]) -> list[str]:
    """Read a key's values as a list of globs: a YAML list in either style, or one text with commas."""
    text = ",".join(value.partition(" #")[0].strip() for value in values)
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    parts = (part.strip("\"' \t") for part in re.findall(r"(?:\{[^{}]*\}|[^,])+", text))
    return [part for part in parts if part not in ("", "null", "~")]


def _lines(raw: str) -> list[str]:
    return raw.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _front_matter_end(lines: list[str]) -> int:
    """Count the front matter's lines. Two ruled lines with prose between them are none."""
    start = next((number for number, line in enumerate(lines) if line.strip()), 0)
    if lines[start].rstrip() != "---":
        return 0
    end = next((number for number in range(start + 1, len(lines)) if lines[number].rstrip() == "---"), 0)
    first = next((line for line in lines[start + 1 : end] if line.strip() and not line.startswith("#")), "")
    return end + 1 if end == start + 1 or re.match(r"\s*[a-z][\w-]*:", first) else 0


def _outside_fences(lines: list[str]) -> Iterator[int]:
    """Yield the numbers of the lines that are not fenced. The caller may change those that are yet to come."""
    fence = ""
    for number, line in enumerate(lines):
        if fence:
            rest = line.lstrip("> \t").rstrip()
            fence = "" if rest.startswith(fence) and not rest.strip(fence[0]) else fence
        elif opening := re.match(rf"[>\s]*(?:{_BULLET})?(`{{3,}}(?=[^`]*$)|~{{3,}})", line):
            fence = opening[1]
        else:
            yield number


def _without_comments(line: str) -> tuple[str, bool]:
    """Take the comments out of a line, and say whether the last is left open."""
    marks = list(re.finditer(_SPAN_OR_COMMENT, line))
    is_open = bool(marks) and not marks[-1][1] and not marks[-1][0].endswith("-->")
    kept = re.sub(_SPAN_OR_COMMENT, lambda mark: mark[0] if mark[1] else "", line)
    return kept.rstrip(), is_open
