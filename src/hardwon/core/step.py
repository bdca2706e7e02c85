"""What goes into the loop and what comes out. Every host, framework and transcript is translated to these.

They are named tuples because importing `dataclasses` would cost a hook half of its start-up time.
"""

import json
from collections.abc import Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from hardwon.core.json_limits import usable
from hardwon.core.lesson import Lesson

Kind = Literal[
    "start",  # a run, or a subagent in it, begins; in a recording, `text` names the run that it was forked from
    "turn",  # a person says `text`
    "skill",  # the skill named by `text` starts
    "action",  # `tool` is about to be called with `args`
    "result",  # that call ended and printed `text`
    "reply",  # the agent says `text` and calls nothing
    "compaction",  # the agent's context was summarized, so it has lost what it was shown
    "request",  # the agent's model is about to be called, so advice that was held can be given
    "stop",  # the agent ends its turn; `text` is its last message, if no reply step carried it
]

Ability = Literal[
    "ask",  # put a call to the person, in the host's own prompt
    "rewrite",  # run another command in a call's place, which then faces the host's permissions
    "plan",  # only plan: the host refuses tools that change anything, `remember` among them
    "act",  # said outright by a host that also has `plan`
]

Context = Mapping[str, Any]
"""What the application knows of a run. The edge passes it with every event, and it is never stored whole."""
NO_CONTEXT: Context = MappingProxyType({})
Variant = tuple[str, str]
"""The model and the prompt version that a run's context names. Evidence is kept apart by them."""
NO_VARIANT: Variant = ("", "")

OPENING, CLOSING = "<hardwon>", "</hardwon>"  # round all that an agent is told
QUESTION_OPENING = "hardwon asks you before"  # a host with nobody to ask gives the question back as the call's result
UNPARSED = "_unparsed"  # the only argument of a call whose arguments were not a JSON object
_OTHER_LANGUAGES = ("sql", "query", "redis", "mongo", "browser")  # their `command` is not for a shell
_SHELLS = ("bash", "shell", "terminal", "command")
_PATH_KEYS = ("file_path", "notebook_path", "path", "filePath", "filename", "file")


class Step(NamedTuple):
    """One thing that happened in a run."""

    kind: Kind
    text: str = ""
    tool: str = ""
    args: Mapping[str, Any] = MappingProxyType({})
    ok: bool | None = None
    """Whether the call succeeded, as its source reports it. None when the source does not say."""
    exit_code: int | None = None
    ran: bool = True
    """False when a person, a hook or a permission rule turned the call back: it neither failed nor worked.

    On an action, False when the framework has refused it already, and only its repair is wanted.
    On a stop, False when the agent is gone and cannot be sent back.
    """
    call: str = ""
    """The source's id for the call, the turn or the request. One that is reported twice counts once."""
    agent: str = ""
    """The subagent that took this step. Empty for the main agent."""
    reasoning: str = ""
    """What the agent wrote along with the call."""
    mute: bool = False
    """Whether plain advice cannot reach the agent at this step, and must be held for one at which it can."""
    is_late: bool = False
    """Whether it had to wait for the store, so that the files are no longer as it found them."""
    folder: str = ""
    """In a recording that shows it, the full path of the folder in which the call began.

    A start has one only where the host's shell does not stay where a `cd` leaves it: the run's own folder.
    """
    at: float = 0
    """In a recording that shows it, when this happened, in seconds since the epoch. Later steps need not repeat it."""
    branch: str = ""
    """In a recording that shows it, the git branch on which the call began."""
    created: bool | None = None
    """On the recorded result of a call that writes a whole file, whether the file was new. None if it does not say."""
    old_text: str | None = None
    """On the recorded result of an edit, all that the file held before, if the recording has that."""
    score: float | None = None
    """On a stop, how well the task went, where that is between failure, 0, and success, 1."""
    approved: bool = False
    """On an action, whether a person has approved this very call, which satisfies a gate that asks."""
    fields: Mapping[str, Any] = MappingProxyType({})
    """On a result that waits for the store, what expressions read of it, since its text is cut short meanwhile."""

    @property
    def command(self) -> str:
        """The shell command that this call runs, if it runs one."""
        value = self.args["command"] if "command" in self.args else self.args.get("cmd")
        if value is None or _is_for_another_language(self.tool):
            return ""
        if isinstance(value, list) and all(isinstance(word, str) for word in value):
            import shlex

            return shlex.join(value)
        if not isinstance(value, str):
            return ""
        # Editor tools name their sub-command ("view", "str_replace") with the same key, next to a path.
        is_subcommand = value.isidentifier() and bool(self.path) and not is_shell(self.tool)
        return "" if is_subcommand else value

    def with_command(self, command: str) -> "Step":
        return self._replace(args={**self.args, "command": command})

    @property
    def path(self) -> str:
        """The file that this call reads or writes, if it names one."""
        for key in _PATH_KEYS:
            if key in self.args and isinstance(value := self.args[key], str):
                return value
        return ""


def is_shell(tool: str) -> bool:
    return any(word in tool.lower().rpartition("__")[2] for word in _SHELLS)


@lru_cache(maxsize=256)
def _is_for_another_language(tool: str) -> bool:
    return any(word in tool.lower() for word in _OTHER_LANGUAGES) and not is_shell(tool)


class Tools(NamedTuple):
    """The tools that an agent has."""

    schemas: Mapping[str, Mapping[str, Any]]
    """Each one's JSON Schema, by name. An empty schema accepts anything."""
    complete: bool = False
    """Whether these are all of them, so that a call to any other is invalid."""


class Advice(NamedTuple):
    """The loop's answer to a step."""

    text: str = ""
    """For the agent."""
    paused: bool = False
    """Do not run the action this time; give the agent `text` as the reason. It goes through if repeated."""
    denied: bool = False
    """Do not run the action. Unlike a pause, this is not lifted by repeating it."""
    lessons: tuple[Lesson, ...] = ()
    """The lessons that `text` carries."""
    notice: str = ""
    """For the person, not the agent."""
    diagnosis: str = ""
    """The guard's label, when this is a repair."""
    trouble: Exception | None = None
    """Why the store could not be used. The answer then comes from the known gates alone."""
    question: str = ""
    """Run the action only if the person, shown this, agrees. Given only to an edge that can `ask`."""
    rewritten: str = ""
    """The command to run in the action's place. Given only to an edge that can `rewrite`."""
    withheld: tuple[Lesson, ...] = ()
    """The lessons that applied and were kept back, for tracing. No agent is to be told of them."""


def read_arguments(text: str) -> Mapping[str, Any]:
    """A call's arguments as a model wrote them."""
    try:
        parsed = usable(json.loads(text), text) if text else {}
    except (ValueError, RecursionError):
        parsed = None
    return parsed if isinstance(parsed, dict) else {UNPARSED: text}
