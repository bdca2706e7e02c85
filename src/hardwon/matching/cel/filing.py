"""Finds why an expression could not work, or could cost too much, before it is filed."""

import re
from collections.abc import Iterator

from hardwon.matching.cel import library
from hardwon.matching.cel.helpers import HELPERS
from hardwon.matching.cel.reads import ANY, LOOKUPS, MEMBERS, NOTHING, VARIABLES, reads_of
from hardwon.matching.cel.syntax import Nodes, is_loop, parse, text_at

MAX_DEPTH = 3
MAX_LOOPS = 20
_FUNCTIONS = {
    *"size contains startsWith endsWith matches int uint double string bytes type dyn timestamp duration".split(),
    *"getFullYear getMonth getDate getDayOfMonth getDayOfWeek getDayOfYear getHours getMinutes getSeconds".split(),
    *HELPERS,
    *LOOKUPS,
}
_FIELDS_OF_A_CALL = ("tool", "args", "ok", "result")
# The functions whose argument, if it is written out, can be tried now, and what to say if that fails.
_LITERALS = {
    "matches": ("''.matches", "no regex. There is no look-around, and a raw string, r'…', keeps its backslashes"),
    "timestamp": ("timestamp", "no timestamp, such as '2030-01-31T09:00:00Z'"),
    "duration": ("duration", "no duration, such as '48h' or '90m'"),
}


def problem(expression: str) -> str:
    """Say what is wrong, in words that follow the trigger's own. Empty if nothing is."""
    try:
        program = library.compiled(expression)
    except ValueError as error:
        found = re.search(r"<input>:\d+:(\d+): (.*)", str(error))
        return (
            f"is not CEL. At character {found[1]}: {found[2].partition(' expecting')[0][:120]}."
            if found
            else "is not CEL."
        )
    reads = reads_of(expression)
    if unknown := [name for name in program.functions() if name[0] not in "_@!-" and name not in _FUNCTIONS]:
        ours = ", ".join([*LOOKUPS, *HELPERS])
        return f"calls `{unknown[0]}`, and there is no such function. Besides CEL's own, there are {ours}."
    if reads.unknown:
        return f"uses `{reads.unknown[0]}`, and there is no such variable. There are {', '.join(VARIABLES)}."
    fields = {path[2] for path in reads.under("calls") if path[2:] and path[1] == ANY}
    if wrong := sorted(fields - {*_FIELDS_OF_A_CALL, ANY, MEMBERS, NOTHING}):
        return f"reads `{wrong[0]}` of an earlier call, which has only {', '.join(_FIELDS_OF_A_CALL)}."
    if any(path[1:] and path[1] != ANY for path in reads.under("calls")):
        return "reads a field of a list. `calls`, `latest` and `results` are lists: use `.exists(x, …)` on them."
    if reads.depth > MAX_DEPTH:
        return f"has loops {reads.depth} deep, which could hold an agent up. At most {MAX_DEPTH} may be nested."
    brackets = list(_brackets(parse(expression)))
    if sum(is_loop(nodes, position) for nodes, position in brackets) > MAX_LOOPS:
        return f"has more than {MAX_LOOPS} loops. File a check for each thing that it tests."
    return next(filter(None, (_bad_call(nodes, position) for nodes, position in brackets)), "")


def _brackets(nodes: Nodes) -> Iterator[tuple[Nodes, int]]:
    for position, node in enumerate(nodes):
        if node.text == "(":
            yield nodes, position
        for part in node.parts:
            yield from _brackets(part)


def _bad_call(nodes: Nodes, position: int) -> str:
    name, parts = text_at(nodes, position - 1), nodes[position].parts
    if name.startswith("_"):
        return f"calls `{name}`, and there is no such function."
    if name in LOOKUPS and (text_at(nodes, position - 2) == "." or len(parts) not in (1, 2)):
        return f"calls `{name}` wrongly. Write {name}('tool'), or {name}('tool', {{'id': args.id}})."
    if name not in _LITERALS or len(parts) != 1 or len(parts[0]) != 1 or parts[0][0].text[-1] not in "'\"":
        return ""
    function, what = _LITERALS[name]
    try:
        library.compiled(f"{function}({parts[0][0].text})").execute()
    except (RuntimeError, ValueError):
        return f"has {parts[0][0].text[:80]}, which is {what}."
    return ""
