"""What a run that serves a customer may add to a lesson: its calls less their values, and where each word came from.

The run itself cannot tell a name from a word of the tool's. `vouching.py` does, by comparing runs.
"""

import json
import re
from collections.abc import Iterable

from hardwon.core.step import Context, Step, Tools
from hardwon.matching.actions import commands_in, name_words
from hardwon.matching.output import head_and_tail
from hardwon.recovery.fix import Fix
from hardwon.sanitize import personal
from hardwon.state.call import CallRecord, may_identify
from hardwon.state.run_state import RunState
from hardwon.store.mistakes import Testimony
from hardwon.text.plain_words import is_nobodys, is_plain
from hardwon.text.word_set import WordSet
from hardwon.text.words import fingerprint

_MAX_IDS = 60
_MOST_UNSORTED = 200  # texts
_LONGEST_SCHEMA = 20_000
# Tracers put `graph_id` and `service.name` in every run's metadata, which would make all runs one customer's.
_OF_THE_SOFTWARE = frozenset(
    "agent app application assistant deployment env environment experiment graph host model project prompt revision "
    "sdk service task workflow".split()
)


class Witness:
    def __init__(self, state: RunState, tools: Tools, context: Context, is_only_reader: bool = False) -> None:
        """If nothing else reads or stores what the run has heard, its words are sorted only when a failure asks."""
        self._state = state
        self._tools = tools
        self._context = context
        self._most_unsorted = _MOST_UNSORTED if is_only_reader else 0
        self._unsorted: list[str] = []

    def hear(self, step: Step, record: CallRecord | None) -> None:
        """Note the words that the run is given, without keeping them. An error's are the tool's own, or echo those."""
        if step.kind != "turn" and (not record or record.failed):
            return
        mining, text = self._state.mining, head_and_tail(step.text)
        self._unsorted.append(text)
        if len(self._unsorted) > self._most_unsorted:
            self._heard()
        if step.kind == "turn":
            ids = [fingerprint(id.lower()) for id in personal.ids_in(text)]
            mining.ids = list(dict.fromkeys([*mining.ids, *ids]))[: _MAX_IDS // 3]
            mining.opening = mining.opening or fingerprint(text)

    def error(self, record: CallRecord) -> str:
        return personal.anonymous_error(record.error, _arguments(record))

    def call(self, record: CallRecord) -> str:
        """A shell line without its values, or a tool with the names of its parameters."""
        if record.command:
            return self.command(record.command)
        declared = self._tools.schemas.get(record.tool, {}).get("properties")
        return f"{record.tool}({', '.join(name for name in record.args if not declared or name in declared)})"

    def in_plain_words(self, record: CallRecord) -> str:
        """A call and, on the next line, its error, in about the words that a lesson from one run would have."""
        call = personal.keeping(self.call(record), self._is_not_heard) if record.command else self.call(record)
        return f"{call}\n{personal.keeping(self.error(record), is_plain)}"

    def command(self, line: str) -> str:
        return personal.anonymous_command(line)

    def fix(self, fix: Fix, failure: CallRecord) -> Fix:
        if not failure.command:
            return fix._replace(failed=self.call(failure))
        # A step that is run for this customer, such as `login ada`, is the same fix as that step for another.
        key = personal.keeping(fix.key, self._is_not_heard) if fix.run_first else fix.key
        failed, worked, first = map(self.command, (fix.failed, fix.worked, fix.run_first))
        return Fix(key, personal.in_code_spans(fix.advice, self.command), fix.direct, failed, worked, first)

    def _heard(self) -> WordSet:
        """Bring the run's record up to date, and give a copy of it."""
        mining = self._state.mining
        words = WordSet(mining.heard)
        if self._unsorted:
            mining.heard = words.add(" ".join(self._unsorted)).stored()
            self._unsorted.clear()
        return words

    def _has_heard(self, word: str) -> bool:
        return self._heard().has(word)

    def _is_not_heard(self, word: str) -> bool:
        return is_plain(word) or is_a_program(word) or not (self._has_heard(word) or personal.is_an_id(word))

    def turn(self, words: str) -> str:
        """What a customer said, in the words that are known not to be theirs. Empty if too few of them are."""
        declared = self._declared()

        def is_safe(word: str) -> bool:
            return is_nobodys(word) or word.lower() in declared or is_a_program(word)

        said = personal.words_in(words)
        if 2 * sum(map(is_safe, said)) < len(said):
            return ""
        kept: list[str] = []
        # What is left of a sentence that loses most of its words says nothing, or is the rest of an address.
        for sentence in re.split(r"(?<=\w\w[.!?]\s)", personal.without_values(words, self._whom())):
            safe = personal.keeping(personal.without_names(sentence), is_safe)
            kept += [safe] if 2 * len(personal.words_in(safe)) >= len(personal.words_in(sentence)) else []
        return "".join(kept).strip()

    def testimony(self, records: list[CallRecord], *texts: str) -> Testimony:
        """Sort the words of texts about these calls, the first of which is the one that failed."""
        values = [value for record in records for value in personal.values_in(_arguments(record))]
        heard = self._heard().add(" ".join([*values, *personal.values_in(self._context)]))
        names = {word for record in records if not record.command for word in _names_of(record)}
        declared = self._declared() | {word for record in records for word in self._structure(record)}
        known: set[int] = set()
        own: set[int] = set()
        echoed: set[int] = set()
        for word in {word.lower() for text in texts for word in personal.words_in(text) if not is_nobodys(word)}:
            is_run = records[0].command and is_a_program(word)
            if word in declared or is_run or self._is_a_parameters_name(word, records):
                known.add(fingerprint(word))
            else:
                is_echoed = word not in names and heard.has(word)
                (echoed if is_echoed else own).add(fingerprint(word))
        # A task may well name a table or a script. What else an error repeats of it is likelier to be a person's.
        is_code = any(personal.is_code(name, value) for name, value in _arguments(records[0]).items())
        opening = self._state.mining.opening if is_code else 0
        return Testimony(self._ids(records[0]), opening, sorted(known), sorted(own), sorted(echoed))

    def _declared(self) -> set[str]:
        """The words that the application wrote: its tools' names, and the schemas of those that the run has called."""
        called = {record.tool for record in self._state.records}
        schemas = (json.dumps(self._tools.schemas.get(tool, ""), default=str, ensure_ascii=False) for tool in called)
        text = " ".join([*called, *self._tools.schemas, *(schema[:_LONGEST_SCHEMA] for schema in schemas)])
        words = personal.words_in(f"{text} {text.replace('_', ' ')}".lower())
        return {word for word in words if not personal.is_an_id(word)}  # a schema may list this customer's cards

    def _is_a_parameters_name(self, word: str, records: list[CallRecord]) -> bool:
        """With no schema to say so, `sku_id` and `orderId` are taken for one, and a lone rare word is not."""
        names = (name for record in records for name in record.args if name.lower() == word)
        parts = next(map(name_words, names), ())
        rare = [part for part in parts if not is_plain(part)]
        return len(rare) < len(parts) and all(part.isalpha() and len(part) < 4 for part in rare)

    def _structure(self, record: CallRecord) -> list[str]:
        """The words that name a shell line's options and variables, and the installed programs that it ran."""
        line = record.command
        programs = [command.words[0] for command in commands_in(line) if record.passed and command.decides_status]
        installed = personal.words_in(" ".join(program for program in programs if "/" not in program).lower())
        named = " ".join(re.findall(r"(?<!\S)(?:--?[a-zA-Z][a-zA-Z-]*(?![^\s=])|[A-Z][A-Z_]+(?==))", line))
        options = personal.words_in(named.lower())
        accepted = [word for word in options if record.passed and f"-{word}" in line]
        settings = re.findall(r"(?<!\S)([A-Z][A-Z_]+)=([a-z]{2})(?!\S)", line)  # a code, as in `REGION=eu`
        accepted += [code for name, code in settings if record.passed and not may_identify(name, code)]
        return installed + accepted + [word for word in options if not self._has_heard(word)]

    def _ids(self, failure: CallRecord) -> list[int]:
        """Checksums of what shows whom the run serves. Two runs that share one may be the same customer's."""
        given = personal.words_in(" ".join(personal.values_in(_arguments(failure))))
        rare = [word for word in given if not is_plain(word)]
        names = [word for word in rare if len(word) > 3 and word.isalpha() and self._has_heard(word)]
        found = [" ".join(rare), *self._whom(), *names]
        found += [id for record in (failure, *self._state.records) for id in personal.ids_in(record.arguments)]
        checksums = (fingerprint(each.lower()) for each in found if each)
        return list(dict.fromkeys([*self._state.mining.ids, *checksums]))[:_MAX_IDS]

    def _whom(self) -> list[str]:
        """The values, in the context and in calls, whose names say that they are a person's."""
        context = {name: value for name, value in self._context.items() if not _names_software(str(name))}
        named = [context, *(record.args for record in self._state.records)]
        return [str(value) for values in named for name, value in values.items() if may_identify(name, "")]


def is_a_program(word: str) -> bool:
    from hardwon.core.settings import known_programs
    from hardwon.matching.shell.programs import table

    return table(known_programs.rows).has(word)


def _names_software(name: str) -> bool:
    """Whether it is `app_id` or `model_name`, and not `app_user_id`."""
    words = name_words(name)
    return len(words) > 1 and words[-2] in _OF_THE_SOFTWARE and words[-1] in ("id", "name")


def _arguments(record: CallRecord) -> dict[str, str]:
    return {"command": record.command} if record.command else record.args


def _names_of(record: CallRecord) -> Iterable[str]:
    return (word for name in record.args for word in (name.lower(), *name_words(name)))
