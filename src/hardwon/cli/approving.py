"""Goes through the offers of `adopt` with the person, one at a time."""

from functools import partial
from typing import TYPE_CHECKING

from rich.text import Text

from hardwon.cli.backtest import count_hits, print_hit
from hardwon.cli.consent import answer_to
from hardwon.cli.editor import edit_until_it_works
from hardwon.cli.output import console
from hardwon.curate.describing import conditions

if TYPE_CHECKING:
    from hardwon.adoption.approval import Adoption
    from hardwon.adoption.offers import Offer

_HITS_SHOWN = 3
_MENU = {
    "accept": "[a]ccept",
    "edit": "[e]dit",
    "soften": "[s]often to a reminder",
    "skip": "s[k]ip",
    "hits": "all [h]its",
    "rest": "accept the [r]est that held up",
    "quit": "[q]uit",
}
_KEYS = {text.partition("[")[2][0]: name for name, text in _MENU.items()}
_VERDICTS = {True: "the model found it broken", False: "the model found it a false alarm", None: ""}


def in_order(offers: "list[Offer]") -> "list[Offer]":
    """The most broken first, and the reminders last."""
    return sorted(offers, key=lambda offer: (-len(offer.breaches), offer.sort != "check", not offer.hits))


def print_offer(offer: "Offer", count: str = "", most_hits: int | None = _HITS_SHOWN) -> None:
    console.print(Text.assemble(f"\n{count}", (f"{offer.sort.title()}  ", "green"), (offer.lesson.rule, "bold")))
    console.print(Text.assemble((f"  {offer.place}  ", "cyan"), (offer.text, "dim")))
    for name, trigger in conditions(offer.lesson):
        console.print(f"  {name:<7}{trigger}")
    notes = [
        offer.reason,
        f"It changes lesson {offer.updates}: {offer.changes}." if offer.changes else "",
        f"It updates lesson {offer.updates}." if offer.updates and not offer.changes else "",
        "That file is your own, and the lessons file is shared." if offer.is_personal else "",
    ]
    for note in filter(None, notes):
        console.print(f"  {note}", style="dim")
    for caution in offer.cautions:
        console.print(f"  {caution}", style="yellow")
    if not offer.hits:
        if not offer.held_up:
            console.print("  It has no hit here, but did not hold up when its hits were read.", style="red")
        return
    read = [verdict for verdict in offer.verdicts if verdict is not None]
    judged = f"The model read {len(read)}, and found {sum(read)} true." if read else "No model has read them."
    console.print(
        f"  It would have fired {count_hits(list(offer.hits))}. {judged}", style="" if offer.held_up else "red"
    )
    pairs = sorted(
        zip(offer.hits, offer.verdicts, strict=True),
        key=lambda pair: (pair[0].before_rule, pair[1] is not offer.held_up),
    )
    for hit, verdict in pairs[:most_hits]:
        print_hit(
            hit,
            " · ".join(
                filter(None, ["before the rule had these words" if hit.before_rule else "", _VERDICTS[verdict]])
            ),
        )


def go_through(adoption: "Adoption") -> None:
    waiting = in_order([offer for offer in adoption.rules if offer.is_open])
    for number, offer in enumerate(waiting, 1):
        print_offer(offer, f"{number}/{len(waiting)}  ")
        choice = _decide(adoption, offer)
        if choice == "rest":
            adoption.accept_safe()
        if choice in ("rest", "quit"):
            return


def _decide(adoption: "Adoption", offer: "Offer") -> str:
    """Ask until the offer is settled, and return the choice."""
    while True:
        unfit = {"soften": offer.sort != "check", "hits": len(offer.hits) <= _HITS_SHOWN}
        answer = answer_to(f"  {', '.join(text for name, text in _MENU.items() if not unfit.get(name))}:")
        choice = "quit" if answer is None else _KEYS.get(answer.lower(), answer.lower())
        if choice in ("accept", "soften") or (choice == "rest" and offer.is_safe):
            lesson = adoption.soften(offer) if choice == "soften" else adoption.accept(offer)
            console.print(f"  Filed as {lesson.id}.", style="green")
        elif choice == "skip":
            adoption.skip(offer)
        elif choice == "hits":
            print_offer(offer, most_hits=None)
        elif choice == "edit":
            offer = edit_until_it_works(offer.lesson, partial(adoption.edited, offer)) or offer
            print_offer(offer)
        if choice in ("accept", "soften", "skip", "rest", "quit"):
            return choice
