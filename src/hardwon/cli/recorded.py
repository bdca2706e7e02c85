"""Commands that look back at runs."""

import sys
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.text import Text
from typer import Argument, Exit, Option

from hardwon.cli.consent import Model, agrees_to, stages
from hardwon.cli.labels import Labels, by_result
from hardwon.cli.output import Json, console, errors, open_memory, print_json, print_lesson, progress_bar
from hardwon.core.diagnosis import INVALID_ACTION, Alarm
from hardwon.core.errors import InvalidInputError
from hardwon.core.project import Project
from hardwon.hosts import agents_run
from hardwon.recovery.sentences import read_advice
from hardwon.text.words import counted

if TYPE_CHECKING:
    from hardwon.adoption.asking import Plan
    from hardwon.recordings.learn import Learned, RepeatedMistake

_FEWEST_SHOWN = 5


def learn(
    paths: Annotated[
        list[Path] | None, Argument(help="Files or folders of runs. By default, this project's own transcripts.")
    ] = None,
    as_json: Json = False,
    yes: Annotated[bool, Option("--yes", help="Have a model write checks too, without asking first.")] = False,
    model: Model = "",
    labels: Labels = "",
) -> None:
    """Find repeated errors and their fixes, and past corrections, in recorded runs."""
    can_ask = sys.stdin and sys.stdin.isatty() and not as_json and agents_run() is None
    with open_memory() as memory, ExitStack() as reading, stages() as report:
        progress = reading.enter_context(progress_bar("Reading runs"))

        def consent(plan: "Plan") -> bool:
            reading.close()
            return agrees_to(plan, yes)

        asks = consent if yes or model or can_ask else None
        learned = memory.learn(
            *paths or [], progress=progress, yes=yes, model=model, consent=asks, report=report, labels=labels
        )
        new = {lesson.id for lesson in (*learned.candidates, *learned.checks)}
        offered = [lesson for lesson in memory.review() if lesson.id in new]
    for problem in learned.problems:
        errors.print(f"Skipped: {problem}", style="yellow")
    if as_json:
        print_json(learned.to_json())
    elif not learned.runs:
        console.print(
            "No runs found." if paths else "No coding agent's transcripts of this project found. Give a path."
        )
    else:
        _print_mistakes(learned)
        if offered:
            console.print(
                f"\nPast corrections{' and new checks' if learned.checks else ''}, for `hardwon review`", style="bold"
            )
        for lesson in offered:
            print_lesson(lesson)
        _print_hypotheses(learned)
        console.print(
            f"\nRead {counted(learned.runs, 'run')} ({counted(learned.steps, 'step')}): "
            f"{counted(len(learned.lessons), 'new lesson')}, {counted(len(learned.candidates), 'new candidate')}."
        )
    for failure in learned.model_failures:
        errors.print(f"No checks were written: {failure}", style="yellow")
    if paths and not learned.runs:
        raise Exit(1)


def audit(
    paths: Annotated[list[Path], Argument(help="Files or folders of runs.")],
    judge: Annotated[bool, Option("--judge", help="Ask the model in HARDWON_MODEL too, within its budgets.")] = False,
    as_json: Json = False,
    labels: Labels = "",
) -> None:
    """Show what the guard would have said in recorded runs. Stores nothing."""
    from hardwon.core import settings
    from hardwon.model.client import require_provider
    from hardwon.recordings.audit import audit as run_audit

    project = Project.around(".")
    model = settings.load(project.root).model if judge else ""
    if settings.names_a_host(model):
        raise InvalidInputError(f"A host cannot be the judge. Set HARDWON_MODEL to a provider's model, not {model}.")
    if judge and not model:
        raise InvalidInputError("--judge needs a model. Set HARDWON_MODEL.")
    if model:
        require_provider()
    with progress_bar("Reading runs") as progress:
        found = run_audit(project, paths, {}, model, progress, labels)
    for problem in found.problems:
        errors.print(f"Skipped: {problem}", style="yellow")
    if as_json:
        print_json([run.to_json() for run in found.runs])
    else:
        for run in found.runs:
            _print_alarms(run.alarms)
        stuck = [run.success for run in found.runs if any(alarm.type != INVALID_ACTION for alarm in run.alarms)]
        split = f" ({by_result(stuck, [run.success for run in found.runs])})" if labels else ""
        invalid = sum(alarm.type == INVALID_ACTION for run in found.runs for alarm in run.alarms)
        console.print(
            f"\nRead {counted(len(found.runs), 'run')}: {len(stuck)} with a progress or grounding alarm{split}; "
            f"{counted(invalid, 'invalid action')}."
        )
    if found.model_calls:
        errors.print("Judge: " + ", ".join(f"{count} {outcome}" for outcome, count in found.model_calls.items()))
    if not found.runs:
        raise Exit(1)


def alarms(
    run: Annotated[str | None, Option(help="Only this run's.")] = None,
    limit: Annotated[int, Option(min=1, help="How many of the latest.")] = 20,
    as_json: Json = False,
) -> None:
    """Show what the guard has said in live runs, or in shadow mode would have, and what came of it."""
    with open_memory() as memory:
        found = memory.alarms(run, limit)
    if as_json:
        print_json([alarm._asdict() for alarm in found])
    elif found:
        _print_alarms(found)
    else:
        console.print("No alarms.")


def _print_alarms(found: list[Alarm]) -> None:
    for run, group in groupby(found, lambda alarm: alarm.run):
        console.print(run, style="bold")
        for alarm in group:
            place = f"  step {alarm.step} of {alarm.agent}" if alarm.agent else f"  step {alarm.step}"
            outcome = f" ({alarm.outcome})" if alarm.outcome else ""
            console.print(Text.assemble(place, (f"  {alarm.label}", "yellow"), f"  {alarm.evidence}", (outcome, "dim")))


def _print_mistakes(learned: "Learned") -> None:
    rules = [each for each in learned.mistakes if each.is_a_rule]
    others = [each for each in learned.mistakes if not each.is_a_rule]
    shown = [each for each in others if each.fixes or each.trap]
    shown += [each for each in others if each not in shown][: max(0, _FEWEST_SHOWN - len(shown))]
    if shown:
        console.print("Most repeated mistakes", style="bold")
    elif not any(each.trap for each in rules):
        console.print("No error recurs across these runs.", style="bold")
    for mistake in sorted(shown, key=others.index):
        _print_mistake(mistake)
    for told in dict.fromkeys(each.told for each in rules if each.told):
        console.print(f"\nRules that the agent's code keeps breaking. It is now told {told}.", style="bold")
        for rule, lesson in ((each, each.trap) for each in rules if each.told == told and each.trap):
            name = lesson.rule.partition(" the rule ")[2].removesuffix(".") or lesson.rule
            console.print(Text.assemble("  ", (lesson.id, "cyan"), (f"  {_runs(rule)}  ", "dim"), name))


def _print_hypotheses(learned: "Learned") -> None:
    if not (compared := learned.compared):
        return
    if compared.why_not:
        console.print(f"\nNo attempts were compared. {compared.why_not}")
    else:
        console.print(
            f"\nCompared {counted(compared.pairs, 'pair')} of a failed and a successful attempt: "
            f"{counted(compared.proposed, 'check')} proposed, {compared.refused} refused, {len(compared.filed)} filed."
        )
    if learned.hypotheses:
        console.print("\nHypotheses. Each takes effect only once you accept it in `hardwon review`", style="bold")
    for lesson in learned.hypotheses:
        print_lesson(lesson)


def _runs(mistake: "RepeatedMistake") -> str:
    return " and ".join(counted(cost.runs, f"{cost.kind} run") for cost in mistake.costs)


def _print_mistake(mistake: "RepeatedMistake") -> None:
    costs = (f"{counted(cost.runs, f'{cost.kind} run')}, {counted(cost.steps, 'step')} lost" for cost in mistake.costs)
    console.print(Text.assemble("\n", (mistake.error, "bold red"), (f"  {'; '.join(costs)}", "dim")))
    for lesson, _ in mistake.fixes:
        advice = read_advice(lesson.rule).text
        worked = [counted(runs, f"{cost.kind} run") for cost in mistake.costs if (runs := cost.worked[lesson.id])]
        proof = f" Worked in {' and '.join(worked)}."
        console.print(Text.assemble("  ", (lesson.id, "cyan"), f"  {advice}", (proof, "dim")))
    if mistake.trap and not mistake.fixes:
        console.print(Text.assemble("  ", (mistake.trap.id, "cyan"), f"  {mistake.trap.rule}"))
    elif not mistake.fixes:
        console.print("  No fix that would hold next time.", style="dim")
    if mistake.told:
        console.print(f"  The agent is now told {mistake.told}.", style="dim")
    if mistake.remedy:
        console.print(Text.assemble(("  To be rid of it: ", "bold"), mistake.remedy))
