"""The command that turns instruction files into checks, and its report."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich.text import Text
from typer import Argument, Exit, Option

from hardwon.cli import approving
from hardwon.cli.backtest import count_hits
from hardwon.cli.consent import Model, agrees_to, stages
from hardwon.cli.output import Json, console, errors, open_memory, print_json, print_lesson
from hardwon.text.words import clip, counted

if TYPE_CHECKING:
    from hardwon.adoption.approval import Adoption
    from hardwon.adoption.offers import Offer
    from hardwon.recordings.hits import PastHit


def adopt(
    files: Annotated[list[Path] | None, Argument(help="By default, the files that your agents read.")] = None,
    yes: Annotated[bool, Option("--yes", help="Ask nothing: send it, and file those whose hits held up.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what the model proposes, and file nothing.")] = False,
    again: Annotated[bool, Option("--again", help="Forget what was read and skipped, and start afresh.")] = False,
    runs: Annotated[list[Path] | None, Option(metavar="PATH", help="Test on these recordings. Repeatable.")] = None,
    tools: Annotated[Path | None, Option(metavar="FILE", help="The tools, as JSON, that a policy is about.")] = None,
    model: Model = "",
    as_json: Json = False,
) -> None:
    """Turn the rules in CLAUDE.md, AGENTS.md or a policy into checks, tested on your past sessions."""
    with open_memory() as memory:
        with stages() as report:
            consent = partial(agrees_to, yes=yes)
            adoption = memory.adopt(
                *files or [], again=again, runs=runs, tools=tools, model=model, consent=consent, report=report
            )
        for problem in adoption.problems:
            errors.print(f"Skipped: {problem}", style="yellow")
        offered = [offer for offer in adoption.rules if offer.is_open]
        if not as_json:
            _print_findings(adoption, offered, in_full=dry_run or yes)
        if yes and not dry_run and not adoption.failures:
            adoption.accept_safe()
        elif not (yes or dry_run or as_json):
            approving.go_through(adoption)
    print_json(adoption.to_json()) if as_json else _print_ending(adoption, offered)
    for failure in adoption.failures:
        errors.print(f"hardwon: {failure}", style="red")
    if adoption.failures:
        errors.print("Every answer so far is kept. Run `hardwon adopt` again to go on from there.")
        raise Exit(1)


def _print_findings(adoption: "Adoption", offered: "list[Offer]", in_full: bool) -> None:
    left = [offer for offer in adoption.rules if offer.sort == "left"]
    if left and (adoption.model_calls or offered or in_full):
        console.print(f"\nLeft to the file ({len(left)})", style="bold")
        for offer in left:
            console.print(
                Text.assemble(
                    (f"  {offer.place}  ", "cyan"), clip(offer.lesson.rule, 160), (f"  {offer.reason}", "dim")
                )
            )
    if in_full:
        for offer in approving.in_order(offered):
            approving.print_offer(offer)
    if adoption.troubles:
        console.print("\nWorth putting right in the instructions", style="bold")
    for trouble in adoption.troubles:
        lead = " contradicts ".join(trouble.places) if trouble.kind == "contradiction" else ", ".join(trouble.places)
        console.print(Text.assemble((f"  {lead}: ", "cyan"), trouble.text))
    if offered:
        _print_headline(adoption, offered)


def _print_headline(adoption: "Adoption", offered: "list[Offer]") -> None:
    checks = sum(offer.sort == "check" for offer in offered)
    total = counted(len(adoption.rules), "rule")
    proposed = f"{counted(checks, 'check')} and {counted(len(offered) - checks, 'reminder')}"
    console.print(f"\nFound {total}. Proposed: {proposed}.")
    if not any(offer.sort == "check" for offer in adoption.rules):
        return
    if not adoption.sessions:
        console.print("There are no past sessions to try them on, so only their examples have been run.")
        return
    sessions = f"your last {counted(adoption.sessions, 'session')}"
    since = [(offer, [hit for hit in offer.breaches if not hit.before_rule]) for offer in adoption.rules]
    broken = [(offer, hits) for offer, hits in since if hits]
    earlier = [(offer, offer.breaches) for offer, hits in since if offer.breaches and not hits]
    if broken:
        runs = len({hit.run for _, hits in broken for hit in hits})
        console.print(f"Your agent broke {len(broken)} of your {total}, in {runs} of {sessions}:", style="bold red")
        _print_counts(broken)
    elif not earlier and all(offer.held_up for offer in adoption.rules):
        console.print(f"None of the checks shows a rule being broken in {sessions}.", style="bold")
    if earlier:
        console.print(
            f"It went against {counted(len(earlier), 'rule')} only before the files had those words, going by git:"
        )
        _print_counts(earlier)
    if doubtful := sum(not offer.held_up for offer in adoption.rules):
        console.print(
            f"Not counted: {counted(doubtful, 'check')} whose hits were false alarms too often, or were not read."
        )


def _print_counts(pairs: "list[tuple[Offer, list[PastHit]]]") -> None:
    for offer, hits in sorted(pairs, key=lambda pair: -len(pair[1])):
        console.print(
            Text.assemble(
                (f"  {offer.place}  ", "cyan"), clip(offer.lesson.rule, 160), (f"  {count_hits(hits)}", "dim")
            )
        )


def _print_ending(adoption: "Adoption", offered: "list[Offer]") -> None:
    ids = {offer.id for offer in offered}
    filed = [offer.lesson for offer in adoption.rules if offer.id in ids and offer.decision == "accepted"]
    if adoption.lapsed:
        console.print("\nThese lessons no longer match their rule. Decide in `hardwon review`:", style="bold")
    for lesson in adoption.lapsed:
        print_lesson(lesson)
    if filed:
        checks = sum(not lesson.remind for lesson in filed)
        console.print(
            f"\nFiled {counted(checks, 'check')} and {counted(len(filed) - checks, 'reminder')}. They hold from now on "
            f"in each agent that {'uses this store' if adoption.is_of_a_policy else '`hardwon init` has wired'}. "
            "`hardwon retire ID` takes one back."
        )
    if waiting := sum(offer.is_open for offer in adoption.rules):
        console.print(f"\nUndecided: {counted(waiting, 'rule')}. `hardwon adopt` goes through them with you.")
    if adoption.unread and not adoption.failures:
        console.print(f"Yet to be read by a model: {counted(adoption.unread, 'passage')}. Run `hardwon adopt` again.")
    elif adoption.missing:
        missing = counted(adoption.missing, "rule")
        console.print(f"Adopted earlier, and not in force here: {missing}. `hardwon adopt --again` offers those anew.")
    elif not (offered or adoption.failures or adoption.lapsed):
        console.print("\nNothing new to adopt." if adoption.model_calls else "Nothing has changed since the last time.")
