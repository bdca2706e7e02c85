"""Reads what has changed in a lessons file since it was last read. An entry that has not is never parsed."""

import re
from functools import cached_property
from typing import NamedTuple

from hardwon.core.lesson import Lesson
from hardwon.lessonfile import disk, history
from hardwon.lessonfile.digests import FileText, Section, checksum, parts_of
from hardwon.lessonfile.entries import reading
from hardwon.lessonfile.entries.lessons import left_out, to_draft, to_lesson
from hardwon.lessonfile.entries.syntax import Entry
from hardwon.lessonfile.importing import entries_and_others, wording_of
from hardwon.sanitize.secrets import redact
from hardwon.store.checkouts import DELETED, ELSEWHERE, PRESENT, USER_FILE, Row
from hardwon.store.lesson_format import plain_wording
from hardwon.store.workspace import Workspace
from hardwon.text.words import terms

_MAX_REWORDED = 50


class Changes(NamedTuple):
    new: list[Lesson]
    """The lessons that the store had never seen."""
    gone: list[str]
    """The ids of those that the file had, and has no more."""


class _Read(NamedTuple):
    draft: Lesson
    digest: str
    is_dated: bool
    text: str = ""


def read_changes(workspace: Workspace, key: str, path: str) -> Changes:
    """Record what the file now says. `key` is its name in the store, and `path` is empty if there is no file."""
    return _Reading(workspace, key, FileText(disk.read_text(path) if path else "", salt_of(key))).run()


def salt_of(key: str) -> str:
    return USER_FILE if key == USER_FILE else ""


def as_known(draft: Lesson, known: Lesson, is_dated: bool) -> Lesson:
    """Add to what an entry says the two things that only the store knows."""
    return draft._replace(origin=known.origin, date=draft.date if is_dated else known.date)


class _Reading:
    def __init__(self, workspace: Workspace, key: str, file: FileText) -> None:
        self.workspace = workspace
        self.lessons = workspace.lessons
        self.key = key
        self.file = file
        self.before = {row[0]: row for row in workspace.checkouts.entries(key)}
        self.found: dict[str, Row] = {}
        self.new: dict[str, _Read] = {}
        self.problems: list[reading.Problem] = []
        self.rest = list(file.lines)
        """The file's lines, less those of the entries found so far."""

    def run(self) -> Changes:
        changed = self._read_entries(self._changed_sections())
        if re.search(r"(?i)(```|~~~) *hardwon|\*\*(rules?|when)\b", "".join(self.rest)):
            self.problems += left_out(self.rest, [], self.file.is_ours)
        changed += self._read_other_layouts()
        for each in changed:
            if each.draft.id:
                self._record(each)
        self._record_unmarked([each for each in changed if not each.draft.id])
        self._store_new()
        gone = self._gone()
        rows = [row for id, row in self.found.items() if row != self.before.get(id)]
        self.workspace.checkouts.note(self.key, rows + [(*self.before[id][:3], ELSEWHERE) for id in gone])
        self._report()
        return Changes([each.draft for each in self.new.values()], gone)

    def _changed_sections(self) -> list[Section]:
        """Note the entries that some checkout's file has had word for word, and return the other sections."""
        known = self._known_digests
        changed = []
        for section in self.file.sections:
            row = known.get(section.checksum)
            if row and not self.file.shares_its_id(section) and row[0] not in self.found:
                self.found[row[0]] = (*row[:3], PRESENT)
                self._take_out(section.span.start, parts_of(row[2])[1])
            else:
                changed.append(section)
        return changed

    @cached_property
    def _known_digests(self) -> dict[str, Row]:
        """The entries that have been read, by checksum. A new worktree starts from those of the others."""
        checkouts = self.workspace.checkouts
        rows = self.before.values() if checkouts.stamp(self.key) is not None else checkouts.of_any_checkout()
        return {parts_of(row[2])[0]: row for row in rows if row[3] != DELETED}

    def _read_entries(self, sections: list[Section]) -> list[_Read]:
        # Where two branches have each added one rule, it is one entry with the triggers of both.
        entries: dict[str | int, tuple[Entry, str]] = {}
        for entry, digest in self.file.entries(sections):
            self._take_out(entry.start, len(entry.lines))
            if twin := entries.get(entry.id):
                entries[entry.id] = twin[0]._replace(lines=twin[0].lines + entry.lines[1:]), ""
            else:
                entries[entry.id or entry.start] = entry, digest
        read = []
        for entry, digest in entries.values():
            draft, problems = to_lesson(entry)
            if draft:
                self.problems += problems if draft.status == "active" else []
                read.append(_Read(draft, digest, bool(reading.title(entry).get("date")), "\n".join(entry.lines)))
        return read

    def _read_other_layouts(self) -> list[_Read]:
        """Read the lessons that a file had before hardwon adopted it. Each means what its place in the whole says."""
        if self.file.is_ours:
            return []
        read = []
        for lesson in entries_and_others("".join(self.rest))[1]:
            digest = checksum(repr(wording_of(lesson)), salt_of(self.key))
            if row := self._known_digests.get(digest):
                self.found.setdefault(row[0], (*row[:3], PRESENT))
            elif draft := to_draft(wording_of(lesson), ""):
                read.append(_Read(draft, digest, bool(lesson.date)))
        return read

    def _take_out(self, start: int, length: int) -> None:
        self.rest[start : start + length] = [""] * length

    def _record_unmarked(self, unmarked: list[_Read]) -> None:
        """Know an entry without an id by its rule or, failing that, by resembling one that has just gone."""
        same_rule = [self._with_this_rule(each.draft.rule) for each in unmarked]
        rules = {plain_wording(each.draft.rule) for each in self.new.values()}
        for each, known in zip(unmarked, same_rule, strict=True):
            if known and known.id not in self.found:
                self._record(each._replace(draft=each.draft._replace(id=known.id)))
        gone = self.lessons.by_ids(self._gone()[:_MAX_REWORDED])
        for each, known in zip(unmarked, same_rule, strict=True):
            if known or plain_wording(each.draft.rule) in rules:
                continue
            rules.add(plain_wording(each.draft.rule))
            reworded = next((old for old in gone if old.id not in self.found and _resembles(old, each.draft)), None)
            id = reworded.id if reworded else self.lessons.new_id(each.draft.rule, taken=self.new)
            self._record(each._replace(draft=each.draft._replace(id=id)))

    def _with_this_rule(self, rule: str) -> Lesson | None:
        """Find the lesson that has the rule, unless a copy of its entry has just taken its id for another."""
        known = self.lessons.by_rule(rule)
        if known and known.id in self.found and known.id not in self.new:
            here = self.lessons.at_version(self.found[known.id][1])
            return known if plain_wording(here.rule) == plain_wording(rule) else None
        return known

    def _record(self, read: _Read) -> None:
        draft = read.draft._replace(scope="user", tier="advice") if self.key == USER_FILE else read.draft
        known = self.lessons.get(draft.id)
        if not known:
            self.new[draft.id] = read._replace(draft=draft)
            return
        draft = as_known(draft, known, read.is_dated)
        last_here = self.before[draft.id][1] if draft.id in self.before else 0
        version = self.lessons.version_that_says(draft, last_here)
        if not version:
            version = self.lessons.add_version(draft, "changed in the lessons file", self._decided_at(draft, read))
        self.found[draft.id] = (draft.id, version, read.digest, PRESENT)

    def _decided_at(self, draft: Lesson, read: _Read) -> float | None:
        """Return when a change that git brought was really made, or None if it is not committed.

        A checkout or a stash is no new decision, to be synced over the team's.
        """
        committed_at, text = self._last_commit
        if (read.text or draft.rule[-40:]) not in text:
            return None
        before = self.lessons.decided_before(draft)
        return committed_at if before is None else before

    @cached_property
    def _last_commit(self) -> tuple[float, str]:
        return (0, "") if self.key == USER_FILE else history.last_commit(self.workspace)

    def _store_new(self) -> None:
        drafts = [each.draft for each in self.new.values()]
        versions = self.lessons.add_all(drafts, "read from the lessons file")
        self.found |= {id: (id, version, self.new[id].digest, PRESENT) for id, version in versions.items()}

    def _gone(self) -> list[str]:
        return [id for id, row in self.before.items() if row[3] == PRESENT and id not in self.found]

    def _report(self) -> None:
        if not self.problems:
            return
        name = self.workspace.user_lessons_path if self.key == USER_FILE else self.workspace.lessons_name
        line, message, _ = self.problems[0]
        more = f" `hardwon doctor` lists {len(self.problems) - 1} more." if len(self.problems) > 1 else ""
        self.workspace.runs.add_notice("", f"hardwon: {name}, line {line}: {redact(message)}{more}")


def _resembles(old: Lesson, new: Lesson) -> bool:
    """Whether they have one topic, and half of their words in common."""
    before, after = (terms(f"{each.topic} {each.mistake} {each.rule}").keys() for each in (old, new))
    return old.topic == new.topic and 2 * len(before & after) >= len(before | after)
