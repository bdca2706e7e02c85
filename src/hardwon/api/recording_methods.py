"""The part of the Python API that looks back at recorded runs."""

import builtins
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hardwon.api.admin_methods import AdminMethods
from hardwon.api.store_access import PathLike, as_list
from hardwon.core.errors import InvalidInputError
from hardwon.escalate import promotion
from hardwon.store.workspace import Workspace

if TYPE_CHECKING:
    from hardwon.adoption.approval import Adoption
    from hardwon.adoption.asking import Asked, Consent, Report
    from hardwon.adoption.work import Work
    from hardwon.recordings.audit import Audit
    from hardwon.recordings.backtest import Backtest
    from hardwon.recordings.gate_preview import GatePreview
    from hardwon.recordings.learn import Learned

Tools = Iterable[Any] | Mapping[str, Any] | PathLike | None
Progress = Callable[[int, int], None] | None
_NO_MODEL = (
    "There is no model to write checks with. Put `claude`, `gemini` or `codex` on PATH and sign in to it, or set "
    "HARDWON_MODEL."
)
_IN_A_SESSION = "Or use hardwon's `adopt` prompt in a session of your agent. Nothing was changed."
_NOT_AGREED = "Nothing was sent, and nothing was changed. To agree without being asked, give `--yes`."


class RecordingMethods(AdminMethods):
    """The methods of `Memory` that read recordings. `progress` is called with the bytes read so far, and the total.

    `labels` names the field in which a log keeps each run's result. If no run has it, InvalidInputError is raised.
    """

    def learn(
        self,
        *paths: PathLike,
        progress: Progress = None,
        executor: Executor | None = None,
        yes: bool = False,
        model: object = None,
        consent: "Consent | None" = None,
        report: "Report | None" = None,
        labels: str = "",
    ) -> "Learned":
        """Find repeated errors, their fixes and past corrections in recorded runs, and file what is new.

        With no path, it reads this project's own transcripts. What cannot be read is listed in the result's `problems`.
        An `executor`'s workers do the mining, with the same result. They need hardwon, and neither files nor store.
        With `yes` or `consent`, a model also writes checks for the corrections and the lint errors, as in `adopt`.
        Those are the result's `checks`, and wait in `review`.

        With `labels`, a model also compares failed with successful attempts, and proposes `hypotheses`. That sends it
        customers' conversations, so it takes `yes`, `consent`, or a model given here or to `Memory`. Earlier
        hypotheses are backtested on the new runs, with or without a model.
        """
        from hardwon.recordings.learn import learn

        self._require_one_tenant("learn from its runs")
        given = [Path(path) for path in paths]
        writes_checks = bool(yes or consent)
        if writes_checks:
            self._require_person("have a model write checks")
        with self._apart() as memory:
            with memory._reading() as workspace:
                found = learn(workspace, given, progress, executor, words_corrections=not writes_checks, labels=labels)
            found = memory._with_checks(found, given, yes, model, consent, report) if writes_checks else found
            return memory._with_hypotheses(found, given, labels, yes, model, consent, report) if labels else found

    def audit(self, *paths: PathLike, progress: Progress = None, labels: str = "") -> "Audit":
        """Return what the guard would have said in recorded runs, with the judge if there is a model.

        Stores nothing.
        """
        from hardwon.recordings.audit import audit

        workspace = self._workspace
        return audit(workspace.project, [*map(Path, paths)], self._overrides, workspace.model, progress, labels)

    def backtest(
        self, *paths: PathLike, lesson: Iterable[str] | None = None, progress: Progress = None, labels: str = ""
    ) -> "Backtest":
        """List each active lesson, or those whose ids are in `lesson`, with where it would have fired. Stores nothing.

        With no path, it reads this project's own transcripts, and what `learn` has been given.
        Raises InvalidInputError for a `lesson` that has no trigger.
        """
        from hardwon.recordings import backtest, whereabouts

        with self._looking() as workspace:
            lessons = backtest.lessons_to_test(workspace, as_list(lesson))
        reading = whereabouts.reading(workspace, [*map(Path, paths)], progress, labels=labels)
        return backtest.backtest(workspace, lessons, reading)

    def adopt(
        self,
        *files: PathLike,
        yes: bool = False,
        dry_run: bool = False,
        again: bool = False,
        runs: Iterable[PathLike] | PathLike | None = None,
        tools: Tools = None,
        model: object = None,
        consent: "Consent | None" = None,
        report: "Report | None" = None,
    ) -> "Adoption":
        """Have a model turn the rules in these instruction files, or the project's, into checks, and test those.

        The result offers each rule, to `accept`, `soften` or `skip`. With `yes`, and no `dry_run`, those whose hits
        held up are filed. Only what has changed is read again, unless `again`. `runs` are recordings to test on, in
        place of the project's. `model` is a host's name, or anything that `Memory` takes.

        The rules are taken as a policy for an agent of your own if there are `tools`, as `run` takes them or in a JSON
        file, or if the `runs` are those of an agent with no shell.

        `consent` is shown what would be sent, and says whether to go on. Without it, a host that was neither named
        nor configured is used only with `yes`. `report` is called with a stage, its calls so far, and their number.
        Raises InvalidInputError if there is nothing to read, no model to read it, or no consent.
        """
        from hardwon.adoption import asking
        from hardwon.adoption.approval import Adoption

        self._require_person("adopt rules")
        with self._reading() as workspace:
            work, problems = self._begin_adoption(workspace, files, runs, again, tools)
        chosen = asking.choose(model, workspace.model, workspace.settings)
        is_agreed = yes or consent or model or workspace.model or workspace.settings.model
        asked = _ask(work, chosen, consent, report) if chosen and is_agreed else None
        if asked is None and work.unread() and not any(each.is_open for each in work.proposals()):
            raise InvalidInputError(_NOT_AGREED if chosen else f"{_NO_MODEL} {_IN_A_SESSION}")
        adoption = Adoption(work, asked or asking.Asked(), problems, self._deciding)
        if yes and not dry_run and not adoption.failures:
            adoption.accept_safe()
        return adoption

    def adopt_in_session(self, answer: object = None, page: int = 1) -> str:
        """Give an agent the next task of `adopt`, after taking its `answer` to the last. This is for the MCP server."""
        from hardwon.adoption.in_session import next_message

        with self._reading() as workspace:
            return next_message(self._begin_adoption(workspace, (), None, again=False)[0], answer, page)

    def preview_gate(
        self,
        id: str,
        *,
        require: str | None = None,
        verify: str | None = None,
        ask: bool = False,
        rewrite: str | None = None,
        on_error: str = "deny",
    ) -> "GatePreview":
        """Say whether a gate would match the original incident, and which recorded calls it would have met.

        Nothing is turned on. The options are as for `promote`.
        """
        from hardwon.recordings.gate_preview import preview

        self._require_person_for_gate()
        with self._reading() as workspace:
            lesson = workspace.lessons.require_changeable(id)
            kind = promotion.chosen_kind(require, verify, ask, rewrite)
            gate = promotion.new_gate(workspace, lesson, *kind, on_error)
            return preview(workspace, lesson, gate)

    def _with_checks(
        self,
        found: "Learned",
        paths: builtins.list[Path],
        yes: bool,
        model: object,
        consent: "Consent | None",
        report: "Report | None",
    ) -> "Learned":
        from hardwon.adoption import asking, learned, offers
        from hardwon.adoption.work import Work
        from hardwon.recordings import whereabouts

        if not (chosen := asking.choose(model, self._workspace.model, self._workspace.settings)):
            return found._replace(model_failures=(_NO_MODEL,) if yes else ())
        with self._reading() as workspace:
            recordings = whereabouts.reading(workspace, paths, newest_first=True).afresh
            work = Work(workspace, learned.places(workspace, recordings), recordings)
        asked = _ask(work, chosen, consent, report)
        if asked is None or asked.failures:
            return found._replace(model_failures=asked.failures if asked else ())
        listed = offers.offers(work)
        with self._writing() as workspace:
            checks = learned.keep(work, listed)
            candidates = workspace.lessons.by_ids([lesson.id for lesson in found.candidates])
        work.save()
        return found._replace(checks=tuple(checks), candidates=candidates)

    def _with_hypotheses(
        self,
        found: "Learned",
        paths: builtins.list[Path],
        labels: str,
        yes: bool,
        model: object,
        consent: "Consent | None",
        report: "Report | None",
    ) -> "Learned":
        from hardwon.adoption import asking
        from hardwon.adoption.contrast import attempts, filing, sitting
        from hardwon.evidence import hypotheses
        from hardwon.recordings import whereabouts

        workspace = self._workspace
        is_agreed = (yes or consent or model or self._model) and not self._author.agent
        chosen = asking.choose(model, workspace.model, workspace.settings)
        reading = whereabouts.reading(workspace, paths, newest_first=True, labels=labels).afresh()
        surveyed, vocabulary = attempts.survey(workspace, reading)
        asks = consent if is_agreed else lambda _: False
        compared = sitting.compare(workspace, reading, surveyed, vocabulary, chosen, asks, report)
        filing.test(workspace, surveyed, reading)
        with self._reading():
            standing = hypotheses.marked(workspace, filing.in_play(workspace))
        return found._replace(hypotheses=tuple(standing), compared=compared)

    def _begin_adoption(
        self,
        workspace: Workspace,
        files: Iterable[PathLike],
        runs: Iterable[PathLike] | PathLike | None,
        again: bool,
        tools: Tools = None,
    ) -> "tuple[Work, builtins.list[str]]":
        """Find what there is to read. Also returns why any file was skipped."""
        from hardwon.adoption import documents
        from hardwon.adoption.policy.toolset import toolset_for
        from hardwon.adoption.work import Work
        from hardwon.instructions import finding
        from hardwon.recordings import whereabouts

        named = [os.fspath(file) for file in files]
        paths = [Path(runs)] if isinstance(runs, str | os.PathLike) else [*map(Path, runs or ())]
        recordings = whereabouts.reading(workspace, paths, newest_first=True).afresh
        toolset, named = toolset_for(named, tools, recordings, has_named_runs=bool(paths))
        found = finding.find(workspace.project.root, workspace.host_files, named)
        lessons = [] if named else workspace.lessons.active()
        places = [*documents.in_files(found.files, are_policies=bool(toolset)), *documents.in_lessons(lessons)]
        if not places:
            nothing = (
                "There is no text to adopt."
                if named
                else "No instruction file, such as CLAUDE.md or AGENTS.md, was found."
            )
            raise InvalidInputError(" ".join([nothing, *found.problems]))
        return Work(workspace, places, recordings, again, toolset), found.problems


def _ask(work: "Work", model: object, consent: "Consent | None", report: "Report | None") -> "Asked | None":
    """None if the person said no."""
    from hardwon.adoption import asking

    if not (plan := asking.plan(work, model)):
        return asking.Asked()
    return asking.ask_all(work, model, report) if not consent or consent(plan) else None
