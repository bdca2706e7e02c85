"""An agent's tools: their definitions, and what its logs show of their calls."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from hardwon.adoption.policy.customers import Vocabulary, subject_of
from hardwon.adoption.policy.shapes import Seen, shape_of
from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson, expressions
from hardwon.guard.validity import definitions_of, read_tools
from hardwon.instructions.disk import content
from hardwon.matching.cel.reads import ANY, MEMBERS, NOTHING, reads_of
from hardwon.matching.cel.results import parsed
from hardwon.matching.results.reader import has_failed
from hardwon.matching.situation import Situation
from hardwon.matching.triggers import kind_of
from hardwon.sanitize.storable import redact_and_clip, without_secrets
from hardwon.text.words import fingerprint
from hardwon.transcripts import RecordedRun
from hardwon.transcripts.reading import Reading

MAX_TOOLS = 200
_RUNS = 300
_CALLS_OF_A_TOOL = 300
_DESCRIPTION_LENGTH = 600


def _read_definitions(path: str) -> Any:
    """Read a JSON file of tools: a list, a mapping of schemas, or a request or an MCP reply that has `tools`."""
    try:
        tools = json.loads(content(path, path))
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"{path} is not JSON ({error}). Give the tools' definitions as a list.") from error
    for wrapper in ("result", "tools"):
        tools = tools.get(wrapper, tools) if isinstance(tools, dict) else tools
    is_one = isinstance(tools, dict) and any(isinstance(tools.get(key), str) for key in ("name", "type"))
    tools = [tools] if is_one else tools
    entries = list(tools.values()) if isinstance(tools, dict) else tools
    if not entries or not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
        raise InvalidInputError(f"{path} has no tools. Give their definitions as OpenAI, Anthropic or MCP writes them.")
    return tools


def toolset_for(
    named: list[str], tools: Any, recordings: Callable[[], Reading], has_named_runs: bool
) -> "tuple[Toolset | None, list[str]]":
    """Find the tools that the named files are a policy for, if they are one. Also returns the files that hold rules."""
    files = [name for name in named if name.lower().endswith(".json")]
    policies = [name for name in named if name not in files]
    if isinstance(tools, str | os.PathLike):
        files.append(os.fspath(tools))
        tools = None
    definitions = definitions_of(tools or ())
    for file in files:
        definitions |= definitions_of(_read_definitions(file))
    if definitions and not policies:
        raise InvalidInputError(
            "Name the policy that these tools are under: hardwon adopt policy.md --tools tools.json"
        )
    if not definitions and not (policies and has_named_runs):
        return None, policies
    toolset = Toolset(definitions, recordings())
    return (toolset if definitions or (toolset.names and not toolset.is_a_coding_agents) else None), policies


class Toolset:
    def __init__(self, definitions: dict[str, Mapping[str, Any]], runs: Iterable[RecordedRun]) -> None:
        """Where no `definitions` are given, those in the logs are used, or else the calls alone."""
        self._definitions = definitions
        self._seen: dict[str, dict[str, Seen]] = defaultdict(lambda: defaultdict(list))
        self._calls: set[int] = set()
        self._contexts: Seen = []
        self.vocabulary = Vocabulary()
        self.is_a_coding_agents = False
        logged: dict[str, Mapping[str, Any]] = {}
        for number, run in enumerate(islice(runs, _RUNS)):
            self.is_a_coding_agents |= self._take_in(number, run)
            if self.is_a_coding_agents and not definitions:
                break
            logged |= definitions_of(run.tools)
        self._are_all_known = bool(self._definitions)
        self._definitions = self._definitions or logged
        self.tools = read_tools(self._definitions.values())
        if len(self.names) > MAX_TOOLS:
            raise InvalidInputError(f"That is {len(self.names)} tools. Give at most {MAX_TOOLS}: those with rules.")

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self._definitions, *sorted(self._seen)]))

    @property
    def definitions(self) -> str:
        """As text, with nothing from any call but the name of its tool."""
        return json.dumps([self.names, self._definitions], ensure_ascii=False, default=str)

    def _take_in(self, number: int, run: RecordedRun) -> bool:
        """Note a run's calls, and return whether it is a coding agent's."""
        has_shell = False
        self._contexts += [(number, json.loads(json.dumps(dict(run.context), default=str)))] if run.context else []
        steps = list(run.steps)
        self.vocabulary.take_in(subject_of(steps) or run.key, steps)
        for step in steps:
            has_shell |= bool(step.command)
            if step.kind == "result" and step.ran and step.tool and not has_failed(step):
                seen = self._seen[step.tool]
                # A customer who comes back must not make their name look like one of a few choices.
                call = fingerprint(f"{step.tool} {dict(step.args)}")
                if len(seen["args"]) < _CALLS_OF_A_TOOL and call not in self._calls:
                    self._calls.add(call)
                    seen["args"].append((number, step.args))
                    seen["result"].append((number, parsed(step.text)))
        return run.is_a_hosts or has_shell

    def for_the_model(self) -> dict[str, Any]:
        context = shape_of(self._contexts) if self._contexts else "empty"
        material: dict[str, Any] = without_secrets({"tools": [*map(self._described, self.names)], "context": context})
        return material

    def _described(self, name: str) -> dict[str, Any]:
        definition, seen = self._definitions.get(name, {}), self._seen.get(name, {})
        declared = self.tools.schemas.get(name, {}).get("properties") or ()
        fields = {
            "name": name,
            "description": redact_and_clip(str(definition.get("description") or ""), _DESCRIPTION_LENGTH),
            "parameters": self.tools.schemas.get(name),
            "result schema": definition.get("outputSchema") or definition.get("output_schema"),
            "args in the logs": shape_of(seen["args"], declared=declared) if seen else None,
            "result in the logs": shape_of(seen["result"]) if seen else None,
        }
        return {key: value for key, value in fields.items() if value}

    def require_fit(self, lesson: Lesson) -> None:
        """Raise InvalidInputError for a tool, or a parameter, that is not there. Examples would not show that."""
        if problems := list(dict.fromkeys(self._misfits(lesson))) if self._are_all_known else []:
            raise InvalidInputError(" ".join(problems))

    def _misfits(self, lesson: Lesson) -> Iterator[str]:
        called = []
        for trigger in (each for each in lesson.when if each.kind == "tool"):
            fitting = [name for name in self.names if kind_of(trigger).holds(Situation(tool=name), trigger.value)]
            called += fitting
            if not fitting:
                yield f"There is no tool `{trigger.value}`."
        for reads in map(reads_of, expressions(lesson)):
            for path in sorted(reads.under("args")):
                yield from self._missing(called, path[:1])
            for path in sorted(path for path in reads.under("calls") if path[0] != ANY):
                if path[0] not in self.names:
                    yield f"There is no tool `{path[0]}`."
                elif path[2:3] == ("args",):
                    yield from self._missing([path[0]], path[3:4])

    def _missing(self, tools: list[str], path: tuple[str, ...]) -> Iterator[str]:
        known = [self.tools.schemas.get(tool, {}).get("properties") for tool in tools]
        is_named = bool(path) and path[0] not in (ANY, MEMBERS, NOTHING)
        if is_named and known and all(isinstance(each, Mapping) and path[0] not in each for each in known):
            yield f"`{'`, `'.join(tools)}` has no parameter `{path[0]}`."
