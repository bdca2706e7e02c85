"""The `@path` imports in an instruction file."""

import os
import re

from hardwon.instructions.markup import prose

_DOCUMENTS = (".md", ".mdc", ".mdx", ".markdown", ".txt", ".rst", ".adoc", ".org")
_CLOSING_MARKS = ".,;:!?)*_"


def imported_by(path: str, text: str, is_literal: bool = False) -> list[str]:
    """List the full paths that a file's cleaned text imports.

    A word that names neither a file nor a document, as `@alice` or `@types/node`, is no import. With `is_literal`, all
    up to the next space is the path, so a full stop or emphasis spoils it.
    """
    if "@" not in text:
        return []
    found = []
    pattern = r"(?<!\S)@(\S+)" if is_literal else r"(?<!\S)[*_]{0,3}@((?:\\ |\S)+)"
    words = (word for line in prose(text) for word in re.findall(pattern, line))
    for word in dict.fromkeys(words):
        typed = word if is_literal else word.partition("#")[0].replace("\\ ", " ").rstrip(_CLOSING_MARKS)
        target = os.path.expanduser(typed) if typed.startswith("~/") else typed
        target = os.path.normpath(os.path.join(os.path.dirname(path), target))
        # On Windows, even asking whether `//server/share` exists would sign in to that server.
        if not typed.startswith(("//", "\\\\")) and (typed.lower().endswith(_DOCUMENTS) or os.path.isfile(target)):
            found.append(target)
    return list(dict.fromkeys(found))


def is_a_document(path: str) -> bool:
    """Whether the name is that of a text for people, as `style.md` or `README` are."""
    name = os.path.basename(path)
    return name.lower().endswith(_DOCUMENTS) or (name.isalpha() and name.isupper())
