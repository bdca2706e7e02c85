"""A lesson's Markdown as HTML: code, bold and italics, and nothing else. Tags, links and images stay as typed."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from markupsafe import Markup, escape

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# The marks are hidden and not dropped, so that the page's text is the lesson's.
_OPEN, _CLOSE = Markup("<{0}><i hidden>{1}</i>"), Markup("<i hidden>{1}</i></{0}>")


@lru_cache(maxsize=1_024)
def as_html(text: str) -> Markup:
    if "`" not in text and "*" not in text:
        return escape(text)
    tokens = _parser().parseInline(text)[0].children or []
    parts: list[Markup] = []
    opened: list[bool] = []
    for place, token in enumerate(tokens):
        if token.type == "code_inline":
            parts += [_OPEN.format("code", token.markup), escape(token.content), _CLOSE.format("code", token.markup)]
        elif token.nesting > 0:
            before = tokens[place - 1].content[-1:] if place else ""
            opened.append(_is_emphasis(before, token.markup, tokens[place + 1]))
            parts.append(_OPEN.format(token.tag, token.markup) if opened[-1] else escape(token.markup))
        elif token.nesting < 0:
            parts.append(_CLOSE.format(token.tag, token.markup) if opened.pop() else escape(token.markup))
        else:
            parts.append(escape(token.content))
    return Markup().join(parts)


def _is_emphasis(before: str, mark: str, inside: "Token") -> bool:
    """Markdown would also take the marks in `__init__.py`, `src/**/*.ts` and `2*3*4`, which nobody meant it to."""
    starts_a_word = not before.isalnum() and before != "/"
    is_a_path = inside.type == "text" and inside.content.startswith(("/", "."))
    return mark[0] == "*" and starts_a_word and not is_a_path


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable(["backticks", "emphasis"])
