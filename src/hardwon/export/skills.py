"""Keep a skill valid under the Agent Skills format while its text changes."""

import re
from typing import Any

import yaml

from hardwon.core.errors import InvalidInputError

_FRONT_MATTER = re.compile(r"\ufeff?---[ \t]*\r?\n(.*?)^---[ \t]*\r?$", re.DOTALL | re.MULTILINE)
_NAME_FIELD = re.compile(r"""^["']?name["']?[ \t]*:[^\r\n]*(?:\r?\n[ \t]+[^\r\n]*)*""", re.MULTILINE)
_LONGEST_NAME = 64
_LONGEST = {"description": 1024, "compatibility": 500}


def slug(text: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", text.lower()))[:_LONGEST_NAME].rstrip("-")


def require_name(name: str) -> None:
    if not name or slug(name) != name:
        raise InvalidInputError(
            f"A skill's name has up to {_LONGEST_NAME} lower-case letters, digits and single inner hyphens."
        )


def front_matter(text: str, file: str) -> dict[str, Any]:
    found = _FRONT_MATTER.match(text)
    try:
        fields = yaml.safe_load(found[1]) if found else None
    except (yaml.YAMLError, ValueError):
        fields = None  # the parser's message quotes the line, which may hold a secret
    if not isinstance(fields, dict):
        raise InvalidInputError(f"{file} is not a valid skill: it must start with YAML fields between `---` lines.")
    return fields


def with_name(text: str, name: str, file: str) -> str:
    """Give a skill this name, and check that it is valid. Only that field is rewritten, so comments and layout stay."""
    if front_matter(text, file).get("name") != name and (found := _FRONT_MATTER.match(text)):
        field = yaml.safe_dump({"name": name}).strip()
        fields, had_one = _NAME_FIELD.subn(field, found[1], count=1)
        if not had_one:
            fields = field + ("\r\n" if "\r\n" in fields else "\n") + fields
        text = text[: found.start(1)] + fields + text[found.end(1) :]
    _validate(front_matter(text, file), name, file)
    return text


def _validate(fields: dict[str, Any], name: str, file: str) -> None:
    if not name or fields.get("name") != name:
        raise InvalidInputError(f"{file} is not a valid skill: it needs a `name:` line of letters, digits and hyphens.")
    if not isinstance(fields.get("description"), str) or not fields["description"].strip():
        raise InvalidInputError(f"{file} is not a valid skill: it needs a description.")
    for field, most in _LONGEST.items():
        if len(str(fields.get(field, ""))) > most:
            raise InvalidInputError(
                f"With placeholders, the {field} in {file} is over {most:,} characters. Shorten it."
            )
