"""The part of the Python API that files, finds, curates and ships lessons. `Memory` adds runs and their evidence."""

import builtins
import json
import os
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hardwon.api.store_access import PathLike, StoreAccess, as_list
from hardwon.capture import inbox
from hardwon.core.errors import (
    InvalidInputError,
)
from hardwon.core.lesson import Lesson, parse_category
from hardwon.curate import editing, filing, review, trying
from hardwon.curate.paths import from_root
from hardwon.curate.refusals import checked_triggers
from hardwon.curate.review import Question
from hardwon.escalate import promotion
from hardwon.evidence import hypotheses, staleness
from hardwon.evidence.holdout import assign
from hardwon.lessonfile import pending
from hardwon.lessonfile.disk import read_text
from hardwon.lessonfile.importing import read_any_layout
from hardwon.matching.kinds import Event
from hardwon.matching.output import head_and_tail
from hardwon.matching.situation import Situation
from hardwon.recall.finder import find
from hardwon.store.reviews import Reviews
from hardwon.store.workspace import Workspace
from hardwon.text.category import infer_category

if TYPE_CHECKING:
    from hardwon.export import Exported, Leak

Example = str | Mapping[str, Any]
Examples = Example | Iterable[Example] | None
_RECALL_ON: dict[str, Event] = {"prompt": "prompt", "command": "action", "error": "error"}


class LessonMethods(StoreAccess):
    """The methods of `Memory` that deal with lessons."""

    def remember(
        self,
        rule: str,
        *,
        category: str | None = None,
        topic: str | None = None,
        mistake: str | None = None,
        cause: str | None = None,
        tags: Iterable[str] | None = None,
        tag: Iterable[str] | None = None,
        skill: str | None = None,
        when: Iterable[str] | None = None,
        only: Iterable[str] | None = None,
        unless: Iterable[str] | None = None,
        breaks: Examples = None,
        allows: Examples = None,
        remind: bool = False,
        quote: str | None = None,
        same_as: str | None = None,
        replaces: str | None = None,
        reviewed: bool = True,
        user: bool = False,
    ) -> Lesson:
        """File a lesson, or add an occurrence to the one that says the same, and return it.

        It fires when any of `when` holds, every kind in `only` does, and none of `unless`. Each is `KIND:VALUE`.
        `breaks` and `allows` are examples that it must and must not fire on: shell commands, or JSON objects as text
        or as dicts. With `remind` it is only told, and holds nothing up. `skill` shows it when that skill starts.
        `category` is inferred from the rule if left out. `tag` is the CLI's name for `tags`.
        `same_as` is the id of a lesson that this one repeats, and `replaces` of one that it supersedes.
        `quote` is the person's own words, when an agent is filing.
        Pass `reviewed=False` for one that a model of yours wrote: it stays out of the file, and must earn its place.
        With `user`, it goes to your own lessons file, and holds in every project.

        Raises InvalidInputError for a rule, category or trigger that cannot be used, an example that the trigger gets
        wrong, a repeat whose conditions are not the known lesson's, or both `same_as` and `replaces`.
        """
        if not reviewed:
            self._require_one_tenant("file a lesson that nobody has reviewed")
        triggers, conditions, exceptions = checked_triggers(as_list(when), as_list(only), as_list(unless))
        draft = Lesson(
            rule,
            category=parse_category(category) if category else infer_category(rule),
            topic=topic or "",
            mistake=mistake or "",
            cause=cause or "",
            tags=(*as_list(tags), *as_list(tag)),
            skill=skill or "",
            when=triggers,
            only=conditions,
            unless=exceptions,
            breaks=_as_examples(breaks),
            allows=_as_examples(allows),
            remind=remind,
            scope="user" if user else "project",
        )
        self._load_embedder(everything=False)
        with self._deciding() if reviewed else self._writing() as workspace:
            return filing.remember(
                workspace,
                from_root(draft, workspace.project.root, self._folder),
                self._author if reviewed else filing.Author(agent=True),
                quote or "",
                same_as or "",
                replaces or "",
            )

    def edit(
        self,
        id: str,
        *,
        rule: str | None = None,
        category: str | None = None,
        topic: str | None = None,
        mistake: str | None = None,
        cause: str | None = None,
        tags: Iterable[str] | None = None,
        tag: Iterable[str] | None = None,
        skill: str | None = None,
        when: Iterable[str] | None = None,
        only: Iterable[str] | None = None,
        unless: Iterable[str] | None = None,
        breaks: Examples = None,
        allows: Examples = None,
        remind: bool | None = None,
        replaces: str | None = None,
        user: bool = False,
    ) -> Lesson:
        """Change a lesson, and return it. It keeps its id and its gate, and this is no occurrence of its mistake.

        The arguments are those of `remember`. Each that is given replaces its field, and an empty one clears it.
        But `breaks` and `allows` are added to the examples, and an empty string drops those before it.
        The returned lesson's `why` says what is different in when it fires.

        Raises InvalidInputError as `remember` does, and for an agent that did not file the lesson in this run.
        """
        lists = [[text for text in as_list(texts) if text.strip()] for texts in (when, only, unless)]
        triggers, conditions, exceptions = checked_triggers(*lists)
        typed = Lesson("", when=triggers, only=conditions, unless=exceptions)
        typed = typed._replace(breaks=_as_examples(breaks), allows=_as_examples(allows))
        typed = from_root(typed, self._workspace.project.root, self._folder)
        changes = editing.Changes(
            rule=rule,
            category=parse_category(category) if category else None,
            topic=topic,
            mistake=mistake,
            cause=cause,
            tags=None if tags is None and tag is None else (*as_list(tags), *as_list(tag)),
            skill=skill,
            when=None if when is None else typed.when,
            only=None if only is None else typed.only,
            unless=None if unless is None else typed.unless,
            breaks=typed.breaks or None,
            allows=typed.allows or None,
            remind=remind,
            replaces=replaces,
            user=user or None,
        )
        with self._deciding() as workspace:
            return editing.edit(workspace, id, changes, self._author)

    def try_out(self, id: str, *, mistake: str | None = None) -> trying.Tryout:
        """Try a lesson on recent calls, and say what it would have stopped and what may be wrong with it.

        The commands `remember` and `edit` answer with this. `mistake` stands in for the lesson's own. Records nothing.
        """
        with self._reading() as workspace:
            lesson = workspace.lessons.require(id)
            return trying.try_out(workspace, lesson._replace(mistake=mistake or lesson.mistake), self._author.agent)

    def recall(self, text: str, on: str = "prompt") -> builtins.list[Lesson]:
        """Return the lessons that would be shown for this text, best first. Records nothing.

        `on` says what the text is: `prompt`, `command` or `error`. Anything else raises InvalidInputError.
        """
        if on not in _RECALL_ON:
            raise InvalidInputError(f"Cannot recall on {on!r}. Use one of: {', '.join(_RECALL_ON)}.")
        self._load_embedder(everything=not self._author.agent)
        with self._looking() as workspace:
            given: dict[str, Any] = {on: head_and_tail(text) if on == "error" else text}
            situation = Situation(root=workspace.project.root, **given)
            matches = find(workspace, situation, _RECALL_ON[on])
            lessons = pending.marked(workspace, [match.lesson for match in matches[: workspace.settings.max_lessons]])
            # An agent that looks a lesson up must not undo a holdout.
            return [each for each in lessons if not (self._author.run and assign(workspace, each, self._author.run)[0])]

    def list(self, all: bool = False, *, as_of: str | date | None = None, stale: bool = False) -> builtins.list[Lesson]:
        """List the active lessons or, with `all`, every one.

        `as_of` gives them as they were at a time, or at the end of a day; InvalidInputError if it is neither.
        `stale` gives only those whose files or commands are gone, or that have long been silent.
        """
        with self._looking() as workspace:
            if stale:
                return staleness.stale(workspace)
            if as_of:
                return [each for each in workspace.lessons.as_of(_timestamp(as_of)) if all or each.status == "active"]
            return pending.marked(workspace, workspace.lessons.every() if all else workspace.lessons.active())

    def show(self, id: str) -> Lesson:
        """Return one lesson, whatever its status."""
        with self._looking() as workspace:
            return hypotheses.marked(workspace, pending.marked(workspace, [workspace.lessons.require(id)]))[0]

    def review(
        self,
        accept: Iterable[str] | None = None,
        reject: Iterable[str] | None = None,
        decline: Iterable[str] | None = None,
    ) -> builtins.list[Lesson]:
        """Accept and reject lessons by id, and return what still awaits a decision.

        That is candidates, then flagged and unreviewed lessons. Where a move is proposed for a lesson, the decision is
        about the move; where none is, rejecting retires the lesson. `decline` leaves it as it is, and stops
        asking. Raises InvalidInputError for a yes with a no, or for accepting a gate, which `promote` does.
        """
        accept, reject, decline = as_list(accept), as_list(reject), as_list(decline)
        if accept and self._author.agent:
            raise InvalidInputError(
                "Only a person can accept a lesson. Run this in your own terminal, not the agent's."
            )
        with self._deciding() if accept or reject or decline else self._reading() as workspace:
            accepted = [workspace.lessons.require_changeable(id) for id in accept]
            rejected = [workspace.lessons.require_changeable(id) for id in reject]
            declined = [workspace.lessons.require_changeable(id) for id in decline]
            if both := {lesson.id for lesson in accepted} & {lesson.id for lesson in rejected + declined}:
                raise InvalidInputError(f"Lesson {both.pop()} cannot be both accepted and rejected.")
            for lesson in accepted:
                self._answer_review(workspace, lesson, review.accept, "accepted")
            if any(lesson.gate for lesson in rejected + declined):
                self._require_person_for_gate()
            for lesson in rejected:
                self._answer_review(workspace, lesson, review.reject, "proposal declined")
                filing.tell_of_retiring(workspace, lesson, self._author)
            for lesson in declined:
                if self._author.agent and review.is_flagged(workspace, lesson):
                    raise InvalidInputError("Only a person can dismiss a flag. Run this in your own terminal.")
                self._answer_review(workspace, lesson, review.decline, "left as it is")
            return inbox.candidates(workspace) + review.waiting(workspace)

    def _answer_review(
        self, workspace: Workspace, lesson: Lesson, answer: Callable[[Workspace, Lesson], None], decision: str
    ) -> None:
        """Carry an answer out. One that makes no new version is still a decision, and is recorded in these words."""
        version = workspace.lessons.version_of(lesson.id)
        answer(workspace, lesson)
        if workspace.lessons.version_of(lesson.id) == version and lesson.status in ("active", "candidate"):
            Reviews(workspace.database).add(lesson.id, self._who(), decision)

    def questions(self) -> builtins.list[Question]:
        """Return what `review` asks in a terminal: each lesson that waits or is stale, with the reason and any move."""
        with self._reading() as workspace:
            return review.questions(workspace)

    def retire(self, id: str) -> Lesson:
        """Stop showing a lesson, and turn its gate off. Nothing is erased, and `restore` brings the lesson back."""
        with self._deciding() as workspace:
            lesson = workspace.lessons.require_changeable(id)
            if lesson.gate:
                self._require_person_for_gate()
            note = review.left_elsewhere(workspace, lesson)
            filing.set_status(workspace, lesson, "retired", "retired")
            filing.tell_of_retiring(workspace, lesson, self._author)
            return workspace.lessons.require(id)._replace(why=note)

    def restore(self, id: str) -> Lesson:
        """Bring back a retired or superseded lesson, to the lessons file too if it was there."""
        with self._deciding() as workspace:
            filing.restore(workspace, workspace.lessons.require_changeable(id))
            return workspace.lessons.require(id)

    def promote(
        self,
        id: str,
        to: str,
        *,
        require: str | None = None,
        verify: str | None = None,
        ask: bool = False,
        rewrite: str | None = None,
        on_error: str = "deny",
        yes: bool = True,
    ) -> Lesson:
        """Make a lesson a step in its `skill`, a rule in the `instructions`, a `self-review` or a `gate`, as `to` says.

        A gate with `require` denies the trigger only until that command has succeeded; one with `verify` holds back the
        stop until that command has passed. One with `ask` puts each call to the person, and one with `rewrite` runs
        that command in the trigger's place; both deny where the host cannot do so, as in a Python agent.
        If a `cel:` condition fails, the gate takes it to be met, unless `on_error` is `allow`.
        With `yes=False` a gate is only checked, and not turned on. The returned lesson's `why` says what was done,
        with a line for each warning. Raises InvalidInputError if the lesson cannot be promoted so.
        """
        if to == "gate":
            self._require_person_for_gate()
        with self._deciding() as workspace:
            lesson = workspace.lessons.require_changeable(id)
            if self._author.agent and not lesson.reviewed:
                raise InvalidInputError("Only a person can promote a lesson that nobody has reviewed.")
            kind = promotion.chosen_kind(require, verify, ask, rewrite)
            if to == "gate" and not yes:
                return lesson._replace(why=promotion.new_gate(workspace, lesson, *kind, on_error).summary)
            done = promotion.promote(workspace, lesson, to, *kind, on_error)
            return workspace.lessons.require(id)._replace(why=done)

    def demote(self, id: str) -> Lesson:
        """Turn the lesson's gate or self-review off or, if it has neither, take it out of the files that it went to."""
        with self._deciding() as workspace:
            lesson = workspace.lessons.require_changeable(id)
            if lesson.gate:
                self._require_person_for_gate()
            done = promotion.demote(workspace, lesson)
            return workspace.lessons.require(id)._replace(why=done)

    def import_(self, *files: PathLike) -> builtins.list[Lesson]:
        """Read lessons files in any layout, and return the lessons that were new.

        One that could be either a do or a don't has the status `candidate`, and waits in `review` with its `why`.
        """
        drafts = [draft for file in files for draft in read_any_layout(read_text(os.fspath(file)))]
        with self._deciding() as workspace:
            return filing.import_lessons(workspace, drafts)

    def export(self, *paths: PathLike, out: PathLike, skill: str | None = None, dry_run: bool = False) -> "Exported":
        """Write sanitized copies of these files to the folder `out` or, with none, the project's reviewed lessons.

        `skill` writes the lessons as a skill of that name. `dry_run` writes nothing. Raises InvalidInputError if there
        is nothing to export, if something private cannot be replaced, or if a file in `out` would be lost.
        """
        from hardwon.export import export

        lessons = (
            [] if paths else [each for each in self.list() if each.reviewed and self._workspace.lessons.is_own(each)]
        )
        project = self._workspace.project
        settings = self._workspace.settings
        return export(project, settings, lessons, [*map(Path, paths)], Path(out), skill=skill or "", dry_run=dry_run)

    def check(self, *paths: PathLike) -> "builtins.list[Leak]":
        """Find the secrets and private details in these files and folders.

        Raises InvalidInputError if none is given, or one does not exist.
        """
        from hardwon.export import check

        return check(self._workspace.project, self._workspace.settings, [*map(Path, paths)])


def _timestamp(when: str | date) -> float:
    """Convert a date or a time to seconds since the epoch. A day means its end, and a time with no zone is local."""
    try:
        if isinstance(when, str):
            text = when.strip()
            when = date.fromisoformat(text) if len(text) <= len("YYYY-MM-DD") else datetime.fromisoformat(text)
        moment = when if isinstance(when, datetime) else datetime.combine(when, time.max)
        return moment.timestamp()
    except (ValueError, OverflowError) as error:
        raise InvalidInputError(f"{when!r} is not a date. Write it as 2026-06-10 or 2026-06-10T14:30.") from error


def _as_examples(examples: Examples) -> tuple[str, ...]:
    listed = [examples] if isinstance(examples, str | Mapping) else examples or ()
    try:
        return tuple(each if isinstance(each, str) else json.dumps(dict(each), ensure_ascii=False) for each in listed)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInputError("An example is a shell command, or an object that can be written as JSON.") from error
