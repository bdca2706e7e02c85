"""The fields of a row in the table of programs, and the check of those that a person adds in the settings."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict, get_args

from hardwon.core.errors import InvalidInputError


class ProgramFields(TypedDict, total=False):
    """`docs/shell.md` explains each."""

    runs: Literal["wrapper", "launcher", "remote", "interpreter", "shell", "itself"]
    skip: int
    after_dashes: bool
    detaches_with: str
    same_as: str
    alias_of: str
    family: str
    values: str
    aliases: str
    one_dash: bool
    dry_run: str
    subcommands: str
    depth: int
    default: str
    separator: str
    operands: str
    arguments_from_stdin: bool
    effect: Literal["look", "edit", "run"]
    edits_with: str
    edits_unless: str
    purpose: Literal["test", "lint", "format", "build", "check", "install", "setup", "wait", "status"]
    tasks: bool
    checks: str
    switches_branch: bool


_ROLES = ("text", "pattern", "name", "use", "read", "revision", "write", "remove", "target", "output")
_EXPECTED = {str: "text, or a list of words", int: "a whole number, 0 or more", bool: "true or false"}


def checked_programs(rows: object, source: str) -> tuple[tuple[str, tuple[tuple[str, Any], ...]], ...]:
    """Check the `programs` setting, and return it in a form that can be hashed."""
    if isinstance(rows, str):  # from a variable
        import tomllib

        try:
            rows = tomllib.loads(f"rows = {rows}")["rows"]
        except (ValueError, RecursionError) as error:
            raise InvalidInputError(
                f'{source} must be a TOML table, such as {{mytool = {{runs = "launcher"}}}}.'
            ) from error
    if not isinstance(rows, Mapping) or not all(isinstance(fields, Mapping) for fields in rows.values()):
        raise InvalidInputError(f'{source} must be a table for each program, such as [programs."mytool run"].')
    checked = []
    for name, fields in rows.items():
        # Fields that this version does not know may be a newer teammate's.
        known = [field for field in fields if field in ProgramFields.__annotations__]
        values = tuple((field, _checked(field, fields[field], f"{field} of {name!r} in {source}")) for field in known)
        checked.append((str(name), values))
    return tuple(checked)


def unknown_fields(rows: Mapping[str, Mapping[str, object]]) -> list[str]:
    """List the fields of the `programs` setting that this version ignores."""
    known = ProgramFields.__annotations__
    return [f"programs.{name}.{field}" for name, fields in rows.items() for field in fields if field not in known]


def _checked(field: str, value: object, source: str) -> object:
    wanted = ProgramFields.__annotations__[field]
    if get_args(wanted):
        if value not in get_args(wanted):
            raise InvalidInputError(f"{source} must be one of {', '.join(get_args(wanted))}.")
        return value
    if wanted is str and isinstance(value, list) and all(isinstance(word, str) for word in value):
        value = " ".join(value)
    if isinstance(value, str):
        value = value.replace(", ", " ")
    if type(value) is not wanted or (isinstance(value, int) and value < 0):
        raise InvalidInputError(f"{source} must be {_EXPECTED[wanted]}.")
    if field == "operands" and not all(role.removesuffix("*") in _ROLES for role in str(value).split()):
        raise InvalidInputError(f'{source} must be made of {", ".join(_ROLES)}, such as "read* write".')
    return value
