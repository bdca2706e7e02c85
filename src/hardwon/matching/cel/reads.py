"""Works out, from its text, which fields an expression reads. In doubt it takes a value to be read whole."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from hardwon.matching.cel.syntax import Node, Nodes, is_loop, parse, text_at

Path = tuple[str, ...]
"""Keys, from a variable down. All that is under its end is read.

One in an earlier call is `calls`, the tool, ANY for which call, and then `args` or `result` and so on.
"""
Paths = frozenset[Path]
ANY = "\0any"
"""Each item of a list, or each key of a map."""
NOTHING = "\0nothing"
"""Ends the path of a value that only has to be there."""
MEMBERS = "\0members"
"""Ends the path of what follows `in`: a list's items are read, but only a map's keys."""

ASKED, ASKED_MEMBERS = "\0asked", "\0asked members"
"""As ANY and MEMBERS, where the key comes from this call's arguments, so that a map's other keys cannot matter."""
_WIDER = {ASKED: ANY, ASKED_MEMBERS: MEMBERS}

VARIABLES = ("tool", "args", "calls", "prompt", "context")
LOOKUPS = ("latest", "results")
_KEYWORDS = "true false null int uint double bool string bytes list map type null_type optional".split()
_NONE: Paths = frozenset()
Scope = Mapping[str, Paths]


class Reads:
    """What one expression reads, and how deep its loops go."""

    def __init__(self, expression: str) -> None:
        self.exact_paths: set[Path] = set()
        self.unknown: list[str] = []
        """Names that are neither variables nor bound by a loop."""
        self.depth = 0
        """A loop over `latest` does not count, since it has at most one item."""
        self.uses_calls = False
        """Whether it has the variable `calls`, and not only looks results up."""
        self._depth_here = 0
        variables = {name: frozenset({(name,)}) for name in VARIABLES} | {"calls": frozenset({("calls", ANY)})}
        self._operands(parse(expression), variables)
        self.paths = frozenset(map(_widened, self.exact_paths))
        """What it may read, whatever the arguments are. These have no ASKED or ASKED_MEMBERS."""
        self.has_asked_keys = self.paths != self.exact_paths
        self._under = {name: frozenset(path[1:] for path in self.paths if path[0] == name) for name in VARIABLES}

    def under(self, variable: str) -> Paths:
        return self._under[variable]

    def _note(self, paths: Iterable[Path], *then: str) -> None:
        for path in paths:
            path += () if then in ((MEMBERS,), (ASKED_MEMBERS,)) and _is_list_of_calls(path) else then
            self.exact_paths.add(
                ("calls", path[1], *(path[2:3] or [ANY]), "result", *path[3:]) if path[0] == "results" else path
            )

    def _operands(self, nodes: Nodes, scope: Scope, *then: str) -> None:
        """Note each value that operators join. `then` is what is read of one that stands alone."""
        self._note(self._lone_value(nodes, scope), *then)

    def _lone_value(self, nodes: Nodes, scope: Scope) -> Paths:
        """Give what a value with no operator stands for. Values that operators join are noted instead."""
        position, argument_ends_at = 0, None
        while position < len(nodes):
            paths, end = self._chain(nodes, position, scope)
            if end - position == len(nodes):
                return paths
            if text_at(nodes, position - 1) == "in" and text_at(nodes, end) != "+":
                self._note(paths, ASKED_MEMBERS if argument_ends_at == position - 1 else MEMBERS)
            else:
                self._note(paths)
            if _is_an_argument(paths) and text_at(nodes, position - 1) in ("", "&&", "||", "?", ":"):
                argument_ends_at = end
            position = end
        return _NONE

    def _chain(self, nodes: Nodes, position: int, scope: Scope) -> tuple[Paths, int]:
        """Follow `a.b[0].filter(…)` to its end. Returns what it stands for, and the position after it."""
        first = nodes[position]
        if first.text == "in" or not (first.is_bracket or first.text[-1] in "'\"" or first.text.isidentifier()):
            return _NONE, position + 1  # an operator, or a number
        is_call = first.text.isidentifier() and text_at(nodes, position + 1) == "("
        has_one_item = first.text == "latest" or (first.text == "[" and len(first.parts) == 1)
        if is_call:
            paths, position = self._function(first.text, nodes[position + 1], scope), position + 2
        elif (
            first.is_bracket
            and has_one_item
            and is_loop(nodes, position + 3)
            and text_at(nodes, position + 2) != "filter"
        ):
            self._named(first, nodes[position + 3], scope)
            paths, position, has_one_item = _NONE, position + 4, False
        else:
            paths, position = self._value(first, scope), position + 1
        while text_at(nodes, position) in (".", "["):
            if nodes[position].text == "[":
                paths, position = self._index(paths, nodes[position], scope), position + 1
            elif text_at(nodes, position + 2) != "(":
                paths, position = _extended(paths, text_at(nodes, position + 1)), position + 2
            else:
                method = self._loop if is_loop(nodes, position + 2) else self._method
                self._depth_here -= has_one_item
                paths = method(paths, nodes[position + 1].text, nodes[position + 2], scope)
                self._depth_here += has_one_item
                position += 3
            has_one_item &= text_at(nodes, position - 2) == "filter"
        return paths, position

    def _value(self, node: Node, scope: Scope) -> Paths:
        self._inside(node, scope)
        if node.text.isidentifier() and node.text not in scope and node.text not in _KEYWORDS:
            self.unknown.append(node.text)
        self.uses_calls |= node.text == "calls"
        return scope.get(node.text, _NONE)

    def _named(self, of_one_item: Node, loop: Node, scope: Scope) -> None:
        """Follow `[value].exists(name, …)`, which is how CEL gives a value a name."""
        paths = self._lone_value(of_one_item.parts[0], scope)
        self._note((path for path in paths if not _is_list_of_calls(path)), NOTHING)
        variable, *bodies = loop.parts
        for body in bodies:
            self._operands(body, {**scope, variable[0].text: paths})

    def _inside(self, bracket: Node, scope: Scope, *then: str) -> None:
        for part in bracket.parts:
            self._operands(part, scope, *then)

    def _function(self, name: str, bracket: Node, scope: Scope) -> Paths:
        self._inside(bracket, scope, *{"has": (NOTHING,), "type": (NOTHING,), "size": (ANY, NOTHING)}.get(name, ()))
        if name not in LOOKUPS or not bracket.parts:
            return _NONE
        tools = _strings(bracket.parts[0]) or [ANY]
        for wanted in bracket.parts[1:]:
            for keys in _keys(wanted):
                self._note((("calls", tool, ANY, "args") for tool in tools), *keys)
        paths = frozenset(("results", tool) for tool in tools)
        self._note(paths, ANY, NOTHING)
        return paths

    def _index(self, paths: Paths, bracket: Node, scope: Scope) -> Paths:
        key = _NONE.union(*(self._lone_value(part, scope) for part in bracket.parts))
        self._note(key)
        if _is_an_argument(key):
            return _extended(paths, ASKED)
        is_literal = len(bracket.parts) == 1 and len(bracket.parts[0]) == 1
        return _extended(paths, (bracket.parts[0][0].string if is_literal else None) or ANY)

    def _method(self, paths: Paths, name: str, bracket: Node, scope: Scope) -> Paths:
        self._inside(bracket, scope)
        self._note(paths, *((ANY, NOTHING) if name == "size" else ()))
        return _NONE

    def _loop(self, paths: Paths, name: str, bracket: Node, scope: Scope) -> Paths:
        variable, *bodies = bracket.parts
        if paths == {("calls", ANY)} and name != "map" and (tools := _tools_tested(variable[0].text, bodies[0], name)):
            paths = frozenset(("calls", tool) for tool in tools)
        self._note(paths, ANY, NOTHING)
        self._depth_here += 1
        self.depth = max(self.depth, self._depth_here)
        for body in bodies:
            self._operands(body, {**scope, variable[0].text: _extended(paths, ANY)})
        self._depth_here -= 1
        return paths if name == "filter" else _NONE


@lru_cache(maxsize=512)
def reads_of(expression: str) -> Reads:
    return Reads(expression)


def _widened(path: Path) -> Path:
    return tuple(_WIDER.get(key, key) for key in path)


def _is_list_of_calls(path: Path) -> bool:
    return path[0] in ("calls", "results") and len(path) == 2


def _is_an_argument(paths: Paths) -> bool:
    return {path[0] for path in paths} == {"args"}


def _extended(paths: Paths, key: str) -> Paths:
    return frozenset((*path, key) for path in paths)


def _strings(nodes: Nodes) -> list[str]:
    """Read a string, or a list of them. Empty for anything else."""
    items = nodes[0].parts if len(nodes) == 1 and nodes[0].text == "[" else (nodes,)
    found = [item[0].string for item in items if len(item) == 1 and item[0].string]
    return found if len(found) == len(items) else []


def _keys(nodes: Nodes) -> list[Path]:
    """List the keys of a map that is written out. Any other map may have any."""
    entries = nodes[0].parts if len(nodes) == 1 and nodes[0].text == "{" else (nodes[:0],)
    return [(entry[0].string,) if text_at(entry, 1) == ":" and entry[0].string else () for entry in entries]


def _tools_tested(variable: str, body: Nodes, loop: str) -> list[str]:
    """List the only tools whose calls can matter to a loop, because its body has `c.tool == "name" && …`."""
    joins, loosens, tests = ("||", ("?",), ("!=",)) if loop == "all" else ("&&", ("||", "?"), ("==", "in"))
    texts = [node.text for node in body]
    if not set(loosens).isdisjoint(texts):
        return []
    for start in (0, *(position + 1 for position, text in enumerate(texts) if text == joins)):
        is_about_tool = texts[start : start + 3] == [variable, ".", "tool"] and text_at(body, start + 3) in tests
        if is_about_tool and text_at(body, start + 5) in ("", joins):
            return _strings(body[start + 4 : start + 5])
    return []
