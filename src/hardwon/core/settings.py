"""Settings: `HARDWON_*` variables override `hardwon.toml`, which overrides the defaults."""

import _thread
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from hardwon.core.errors import InvalidInputError
from hardwon.core.paths import leaves_its_folder

FILE_NAME = "hardwon.toml"
_MAX_FILE_SIZE = 2**20
_KEY_PART = r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+)"""

# Rows for the table of programs, as pairs of a name and its fields, so that they can be a cache's key.
Extensions = tuple[tuple[str, tuple[tuple[str, Any], ...]], ...]


class Settings(NamedTuple):
    lessons_file: str = ""
    """Relative to the project. Empty means the one that the project already keeps, else `lessons.md`."""
    store: str = ""
    """A SQLite file or a PostgreSQL URL. Empty means the project's own file, which git does not track."""
    tenant: str = ""
    server: str = ""
    """The team's store, for `sync`."""
    server_tenant: str = ""
    reviewer: str = ""
    """Whom a person's decisions are put down to. Empty means git's user, or else the login."""
    store_timeout: float = 2.0
    """The most seconds that a PostgreSQL server may add to one of an agent's steps."""
    pool_size: int = 10
    user_lessons: bool = True
    """Use the lessons that the user keeps for every project."""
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
    retrieval: bool = True
    """Show lessons at all. Off, a repair is the diagnosis alone."""
    frozen: bool = False
    """Admit no lesson from a recovery."""
    guard: str = "on"
    """`on`, `shadow` (record what it would have said) or `off`."""
    window: int = 30
    """How many calls back the guard's rules look."""
    horizon: int = 10
    """How many calls a recovery may take."""
    cooldown: int = 3
    """How many steps a repair is given before it can count as failed."""
    max_repairs: int = 6
    refuse_repeats: bool = False
    """Turn back, before it runs, a call that the run has shown to give nothing new."""
    holdout: float = 0.0
    """The share of runs that each machine lesson is withheld from, to measure it."""
    holdout_reviewed: bool = False
    """Withhold the lessons that a person stands behind, too."""
    holdout_salt: str = ""
    stale_days: int = 90
    escalate: str = "auto"
    """`auto` moves an operator's recurring lesson up when it is filed again; `propose` leaves that to `review`."""
    block_tokens: int = 500
    """The most that hardwon's block in one instruction or skill file may hold."""
    internal_names: tuple[str, ...] = ()
    """Names that must not leave the project in an export."""
    wrappers: tuple[str, ...] = ()
    """Further programs that run the rest of their arguments unchanged, as `sudo` does."""
    programs: Extensions = ()
    """Further rows for the table of programs."""
    semantic: bool = True
    """Match by meaning too, if the `semantic` extra is installed."""
    embedder: str = "Xenova/all-MiniLM-L6-v2"
    """A Hugging Face model, or a folder, with a `tokenizer.json` and an ONNX file."""
    warm: bool = True
    """Have `init` send a host's events to the MCP server that it keeps running, where it can."""
    model: str = ""
    model_url: str = ""
    model_timeout: float = 7.0
    """Seconds. A host gives a hook ten."""
    model_calls_per_run: int = 10
    model_calls_per_day: int = 200
    adopt_timeout: float = 600.0
    """Seconds that a model may take over one call that writes or repairs checks."""
    judge_interval: int = 25
    """Calls after which the judge looks even if nothing is suspicious."""
    traps: str = "auto"
    """Tell recurring mistakes before they happen: `on`, `off`, or `auto` for coding agents and not Python ones."""
    anonymize: str = "auto"
    """Keep customers' data out of what is learned: `on`, `off`, or `auto` for Python agents and not coding ones."""
    end_user_candidates: bool = True
    """Keep a probable correction for review in a Python agent's run or an application's log too."""

    def anonymizes(self, is_a_hosts: bool) -> bool:
        """Whether a run is taken to serve a customer, whose data must stay out of what it teaches."""
        return self.anonymize == "on" or (self.anonymize == "auto" and not is_a_hosts)

    @property
    def calls_kept(self) -> int:
        return max(self.window, self.horizon + 6)


class _KnownPrograms(_thread._local):  # `threading.local`, without a hook's paying for that module
    """The rows that the project being served adds to the table of programs.

    Shell lines are read at every depth of the loop, so the rows are set once, where a project's work begins.
    """

    rows: Extensions = ()

    def take_from(self, settings: Settings) -> None:
        wrappers = tuple((name, (("runs", "wrapper"),)) for name in settings.wrappers)
        self.rows = (*wrappers, *settings.programs)


known_programs = _KnownPrograms()

_CHOICES = {
    "anonymize": ("auto", "on", "off"),
    "brief": ("summary", "full", "off"),
    "escalate": ("auto", "propose"),
    "guard": ("on", "shadow", "off"),
    "traps": ("auto", "on", "off"),
}
# hardwon.toml comes with a clone, and a clone must not decide where steps are sent or whose key pays.
_PERSONAL = ("model", "model_url", "embedder", "server", "tenant", "reviewer")
_HOSTS_AS_MODELS = ("claude-code", "claude", "codex", "gemini")
_YES, _NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off")


def names_a_host(model: object) -> bool:
    """Whether the model is the person's own coding agent, which is never the judge: no hook may start it."""
    return isinstance(model, str) and model.partition(":")[0].strip().lower() in _HOSTS_AS_MODELS


def load(root: str, overrides: Mapping[str, Any] | None = None) -> Settings:
    values = {name: _checked(name, value, f"{name} in {FILE_NAME}") for name, value in read_file(root).items()}
    for name in values.keys() & _PERSONAL:
        raise InvalidInputError(f"{name} cannot be set in {FILE_NAME}, which is shared. Set HARDWON_{name.upper()}.")
    for name in values.keys() & ("lessons_file", "store"):
        if "://" in values[name] or leaves_its_folder(values[name]):
            raise InvalidInputError(f"{name} in {FILE_NAME} must be inside the project. Or set HARDWON_{name.upper()}.")
    for name in Settings._fields:
        variable = f"HARDWON_{name.upper()}"
        if text := os.environ.get(variable):
            values[name] = _checked(name, text, variable)
    for name, value in (overrides or {}).items():
        if name not in Settings._fields:
            raise InvalidInputError(f"{name!r} is not a setting.")
        values[name] = _checked(name, value, name)
    # Names that this version does not know may be a teammate's newer settings; `doctor` lists them.
    return Settings(**{name: value for name, value in values.items() if name in Settings._fields})


def read_file(root: str) -> dict[str, Any]:
    path = os.path.join(root, FILE_NAME)
    if not os.path.exists(path):
        return {}
    import re
    import tomllib

    from hardwon.core.json_limits import MAX_DEPTH, require_shallow

    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(_MAX_FILE_SIZE + 1)
        if len(text) > _MAX_FILE_SIZE:
            raise ValueError(f"it is over {_MAX_FILE_SIZE // 2**20} MB.")
        # The parser's memory grows with the square of the number of parts in a dotted key.
        if text.count(".") > MAX_DEPTH and re.search(f"{_KEY_PART}{{{MAX_DEPTH}}}", text):
            raise RecursionError
        require_shallow(values := tomllib.loads(text))
        return values
    except RecursionError:
        raise InvalidInputError(f"{path} is nested over {MAX_DEPTH} levels deep.") from None
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"{path} cannot be read as UTF-8 TOML: {error}") from error


def _checked(name: str, value: object, source: str) -> Any:
    """Convert a value, from the file or from a variable, to its setting's type."""
    if name == "programs":
        from hardwon.core.program_fields import checked_programs

        return checked_programs(value, source)
    text = str(value).strip().lower()
    converted, expected = _converted(name, value, text)
    if converted is None:
        raise InvalidInputError(f"{source} must be {expected}, not {text[:80]!r}.")
    return converted


def _converted(name: str, value: object, text: str) -> tuple[object, str]:
    """Return the value in its setting's type, or None if it cannot be that, and what the setting expects."""
    default = Settings._field_defaults.get(name)
    if isinstance(default, bool):
        return (text in _YES if text in _YES + _NO else None), "true or false"
    if isinstance(default, int):
        least = {"window": 3, "pool_size": 1}.get(name, 0)
        is_valid = text.isdecimal() and len(text) < 19 and int(text) >= least
        return (int(text) if is_valid else None), f"a whole number, {least} or more"
    if isinstance(default, float):
        number = _amount(text)
        if name == "holdout":
            return (number if number is not None and number <= 0.9 else None), "a share from 0 to 0.9, such as 0.5"
        return number, "a number"
    if isinstance(default, tuple):
        return _names(value), "a list of names"
    if name in ("traps", "anonymize") and text in _YES + _NO:
        return "on" if text in _YES else "off", ""
    if name in _CHOICES:
        return (text if text in _CHOICES[name] else None), "one of " + ", ".join(_CHOICES[name])
    return (value if default is None or isinstance(value, str) else None), "text"


def _amount(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if 0 <= number < float("inf") else None


def _names(value: object) -> tuple[str, ...] | None:
    names = value.split(",") if isinstance(value, str) else value
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        return None
    return tuple(name.strip() for name in names if name.strip())
