"""Settings: `HARDWON_*` variables override `hardwon.toml`, which overrides the defaults."""

import os
from typing import Any, NamedTuple

from hardwon.errors import InvalidInputError

FILE_NAME = "hardwon.toml"


class Settings(NamedTuple):
    lessons_file: str = ""
    """Relative to the project. Empty means the one that the project already keeps, else `lessons.md`."""
    store: str = ""
    """The SQLite file. Empty means the project's own, which git does not track."""
    pause: bool = True
    """Turn an action back once when a trusted lesson's trigger fires for it."""
    nudge: bool = True
    """Ask the agent to call `remember` after a probable correction."""
    brief: str = "summary"
    """What a run is told at its start: `summary`, `full` (every lesson in the file) or `off`."""
    max_lessons: int = 3
    max_tokens: int = 600
    keep_days: int = 30
    """How long steps are kept, and how long a candidate waits in the inbox."""


_CHOICES = {"brief": ("summary", "full", "off")}
_YES, _NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off")


def load(root: str) -> Settings:
    values = {name: _checked(name, value, f"{name} in {FILE_NAME}") for name, value in read_file(root).items()}
    for name in Settings._fields:
        variable = f"HARDWON_{name.upper()}"
        if text := os.environ.get(variable):
            values[name] = _checked(name, text, variable)
    # Names that this version does not know may be a teammate's newer settings; `doctor` lists them.
    return Settings(**{name: value for name, value in values.items() if name in Settings._fields})


def read_file(root: str) -> dict[str, Any]:
    path = os.path.join(root, FILE_NAME)
    if not os.path.exists(path):
        return {}
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            return tomllib.loads(file.read())
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"{path} cannot be read as UTF-8 TOML: {error}") from error


def _checked(name: str, value: object, source: str) -> Any:
    default = Settings._field_defaults.get(name)
    text = str(value).strip().lower()
    if isinstance(default, bool):
        expected, valid, value = "true or false", text in _YES + _NO, text in _YES
    elif isinstance(default, int):
        expected, valid = "a whole number", text.isdecimal()
        value = int(text) if valid else value
    elif name in _CHOICES:
        expected, valid, value = "one of " + ", ".join(_CHOICES[name]), text in _CHOICES[name], text
    else:
        expected, valid = "text", default is None or isinstance(value, str)
    if not valid:
        raise InvalidInputError(f"{source} must be {expected}, not {text!r}.")
    return value
