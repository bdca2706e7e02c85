"""A shell command line as the commands that it would run."""

import posixpath
import re
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_SCRIPT_LENGTH = 20_000  # the grammar takes quadratic time over a very long pipeline
_MAX_NESTING = 3
_SYNTAX = frozenset("\"'`\\$;|&<>(){}#!\n")
_ASCII_ONLY = bytes(range(128)) + b"x" * 128
_FIND_RUNS = ("-exec", "-execdir")
_SHELLS = frozenset({"bash", "sh", "zsh", "dash", "ksh"})
# Programs that run the rest of their arguments, with their options that take a value.
_WRAPPERS = {
    "sudo": ("-u", "-g", "-h", "-p", "-C", "-D", "--user", "--group"),
    "doas": ("-u",),
    "env": ("-u", "-C", "--unset", "--chdir"),
    "timeout": ("-s", "-k", "--signal", "--kill-after"),
    "xargs": ("-n", "-I", "-P", "-L", "-d", "-s", "-a", "-E"),
    "nice": ("-n",),
    "watch": ("-n",),
    "time": (),
    "nohup": (),
    "exec": (),
    "command": (),
    "stdbuf": (),
}


class Command(NamedTuple):
    """One program and its arguments, unquoted."""

    words: tuple[str, ...]
    variables: tuple[str, ...] = ()
    """`NAME=value` assignments in front of it."""
    wrappers: tuple[str, ...] = ()
    """What stands in front of it to run it, such as `sudo -u app`."""
    writes: tuple[str, ...] = ()
    """Files that its output is redirected to."""
    folder: str = ""
    """Where the `cd`s before it lead."""
    source: str = ""
    """As it was typed."""

    @property
    def program(self) -> str:
        """Its name without the folder. A project's own `bin/test` is not the shell's `test`, and keeps it."""
        folder, name = posixpath.split(self.words[0])
        return name if folder.startswith(("/", "~", "$")) or "env/" in folder or ".bin" in folder else self.words[0]

    @property
    def flags(self) -> list[str]:
        return [word for word in self.words[1:] if word.startswith(("-", "+"))]

    @property
    def operands(self) -> list[str]:
        return [word for word in self.words[1:] if not word.startswith(("-", "+"))]


def parse(script: str, depth: int = 0) -> list[Command]:
    """Every command in lists, pipelines, substitutions and `bash -c`, in order. Quoted text and heredocs are data."""
    script = clipped(script).strip()
    commands, folder = [], ""
    for written in _split_plain(script) or _split_with_grammar(script):
        command = _unwrap(written)
        if not command.words:
            continue
        commands.append(command._replace(folder=folder))
        if command.program in ("cd", "pushd") and command.operands:
            folder = posixpath.normpath(posixpath.join(folder, command.operands[0]))
        elif depth < _MAX_NESTING and (inner := _inner_script(command, script)):
            commands += [c._replace(folder=posixpath.join(folder, c.folder)) for c in parse(inner, depth + 1)]
    return commands


def clipped(script: str) -> str:
    """As much of it as is parsed."""
    return (script if len(script) <= MAX_SCRIPT_LENGTH else without_heredocs(script))[:MAX_SCRIPT_LENGTH]


def without_heredocs(script: str) -> str:
    """The script less the files that it writes inline, which are most of a long one."""
    if "<<" not in script:
        return script
    kept, closing = [], ""
    for line in script.split("\n"):
        if closing and line.strip() != closing:
            continue
        kept.append(line)
        opening = None if closing else re.search(r"(?<!<)<<-? ?['\"\\]?([A-Za-z_]\w*)", line)
        closing = opening[1] if opening else ""
    return "\n".join(kept)


def _split_plain(script: str) -> list[Command]:
    """Most commands are plain or quoted words joined by `&&` or `|`, and need not pay for loading the grammar."""
    words: list[str] = []
    commands, start = [], 0
    for token in re.finditer(r"""(?:"[^"$`\\!]*"|'[^']*'|[^ \t"'])+|["']""", f"{script} |"):
        pieces = re.split(r"""("[^"]*"|'[^']*')""", token[0]) if "'" in token[0] or '"' in token[0] else [token[0]]
        if token[0] in ("&&", "|"):
            commands.append(Command(tuple(words), source=script[start : token.start()].replace(" 2>&1", "").strip()))
            words, start = [], token.end()
        elif token[0] != "2>&1":
            if any(_SYNTAX.intersection(bare) for bare in pieces[::2]):
                return []
            words.append("".join(piece[1:-1] if index % 2 else piece for index, piece in enumerate(pieces)))
    return commands


def _split_with_grammar(script: str) -> list[Command]:
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    # The grammar's C scanner can crash the process on characters beyond ASCII. None of them is shell syntax, so it
    # gets a letter for each of their bytes, and the words are cut from the original.
    source = script.encode(errors="replace")
    tree = Parser(Language(tree_sitter_bash.language())).parse(source.translate(_ASCII_ONLY))
    commands = []
    # Each node waits with the redirections that apply to its last command.
    waiting: list[tuple[Node, list[Node]]] = [(tree.root_node, [])]
    while waiting:
        node, redirects = waiting.pop()
        children = node.named_children
        if node.type in ("command", "declaration_command"):
            commands.append(_read_command(source, node, redirects))
            redirects = []
        heir = children[-1] if children else None
        if node.type == "redirected_statement":
            heir, redirects = children[0], [*children[1:], *redirects]
        waiting += [(child, redirects if child is heir else []) for child in reversed(children)]
    return commands


def _read_command(source: bytes, node: "Node", redirects: "list[Node]") -> Command:
    words = [_unquote(source, child) for child in node.children if not child.type.endswith("redirect")]
    writes = []
    nested = [child for redirect in redirects for child in redirect.named_children]
    for redirect in (*node.children, *redirects, *nested):
        if redirect.type == "file_redirect" and (targets := redirect.children_by_field_name("destination")):
            # The grammar hands the arguments that follow a redirection to it.
            target, *arguments = (_unquote(source, each) for each in targets)
            words += arguments
            if ">" in _text(source, redirect) and not target.isdigit() and not target.startswith("/dev/"):
                writes.append(target)
    return Command(tuple(words), writes=tuple(writes), source=_text(source, node))


def _text(source: bytes, node: "Node") -> str:
    return source[node.start_byte : node.end_byte].decode(errors="replace")


def _unquote(source: bytes, node: "Node") -> str:
    import shlex

    text = _text(source, node)
    if not any(mark in text for mark in "\"'\\"):
        return text
    if node.type in ("raw_string", "string") and "\\" not in text:
        return text[1:-1]
    try:
        return " ".join(shlex.split(text))
    except ValueError:
        return text


def _unwrap(command: Command) -> Command:
    words, position = command.words, 0
    variables: list[str] = []
    wrappers: list[str] = []
    while position < len(words):
        name, equals, _ = words[position].partition("=")
        if equals and name.isidentifier():
            variables.append(words[position])
            position += 1
        elif (wrapped := _wrapped_position(words, position)) is not None:
            wrappers += words[position:wrapped]
            position = wrapped
        else:
            break
    return command._replace(words=words[position:], variables=tuple(variables), wrappers=tuple(wrappers))


def _wrapped_position(words: tuple[str, ...], start: int) -> int | None:
    """Where the command begins that the wrapper at `start` runs."""
    wrapper = posixpath.basename(words[start])
    if wrapper not in _WRAPPERS or words[start : start + 2] in (("command", "-v"), ("command", "-V")):
        return None
    position = start + 1
    while position < len(words) and words[position].startswith("-"):
        position += 2 if words[position] in _WRAPPERS[wrapper] else 1
    position += wrapper == "timeout"
    return position if position < len(words) else None


def _inner_script(command: Command, whole: str) -> str:
    if command.program == "find" and (starts := [n for n, word in enumerate(command.words) if word in _FIND_RUNS]):
        return " ".join(word for word in command.words[starts[0] + 1 :] if word not in ("{}", ";", "+"))
    if command.program in _SHELLS and not command.operands and (opening := f"{command.source} <<") in whole:
        return whole.partition(opening)[2].partition("\n")[2]  # a heredoc that a shell reads is a script
    if command.program == "eval":
        return " ".join(command.words[1:])
    if command.program in _SHELLS:
        for flag, script in zip(command.words[1:], command.words[2:], strict=False):
            if flag.startswith("-") and not flag.startswith("--") and flag.endswith("c"):
                return script
    return ""
