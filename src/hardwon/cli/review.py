"""`review`: a list of what awaits a decision or, in a terminal, a conversation that goes through it."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

from typer import Exit, Option

from hardwon.api.memory import Memory
from hardwon.cli import escalation, lessons
from hardwon.cli.consent import answer_to
from hardwon.cli.editor import edit_until_it_works
from hardwon.cli.output import Json, console, errors, open_memory, print_lessons, printable
from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson
from hardwon.curate import claims
from hardwon.curate.describing import conditions
from hardwon.curate.review import Question
from hardwon.hosts import agents_run
from hardwon.text.words import clip, counted

_QUOTES_SHOWN = 3
_NO = "[n]o, and do not ask again"
_ALWAYS = ("[d]etails", "[s]kip for now", "[q]uit")
_MOVES = {
    "skill": "Make it a step of its skill?",
    "instructions": "Put it in the instruction files, which the agent reads in every session?",
    "advice": "Take it out of the instructions and gates?",
}


class _Choice(NamedTuple):
    label: str
    """Its key is the letter in brackets."""
    act: Callable[[Memory, Question], str]
    """Returns what was done, or nothing if the person backed out."""


def review(
    accept: Annotated[list[str] | None, Option(metavar="ID", help="Trust it, or do what is proposed for it.")] = None,
    reject: Annotated[
        list[str] | None, Option(metavar="ID", help="Turn down its proposal or, if it has none, retire it.")
    ] = None,
    decline: Annotated[list[str] | None, Option(metavar="ID", help="Leave it as it is, and do not ask again.")] = None,
    only_list: Annotated[bool, Option("--list", help="Ask nothing, even in a terminal.")] = False,
    as_json: Json = False,
) -> None:
    """Go through what awaits a person's decision. Outside a terminal, list it."""
    decides = accept or reject or decline
    with open_memory() as memory:
        if not (decides or only_list or as_json) and _is_a_person_there():
            _converse(memory)
            return
        accepted = [memory.show(id) for id in accept or ()]
        waiting = memory.review(accept=accept, reject=reject, decline=decline)
        moved = [now for was in accepted if (now := memory.show(was.id)).tier != was.tier]
        retired = [lesson for lesson in map(memory.show, reject or ()) if lesson.status == "retired"]
    if decides and not as_json:
        for lesson in retired:
            console.print(f"Lesson {lesson.id} is retired. Undo: {lesson.program} restore {lesson.id}")
        for lesson in moved:
            console.print(f"Lesson {lesson.id} has moved to {lesson.tier}, as proposed.")
        for id in decline or ():
            console.print(f"Lesson {id} stays as it is.")
        counts = f"Accepted {len(accept or ())} and rejected {len(reject or ())}; " if accept or reject else ""
        console.print(f"{counts}{len(waiting)} left to review.")
        return
    print_lessons(waiting, as_json, "Nothing to review.")
    if waiting and not as_json:
        console.print(
            "\nDecide with: hardwon review --accept ID, --decline ID to leave it as it is, or --reject ID", style="dim"
        )
        console.print('Or put one in better words: hardwon remember "RULE" --same-as ID', style="dim")


def _is_a_person_there() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout)) and agents_run() is None


def _converse(memory: Memory) -> None:
    waiting = memory.questions()
    if not waiting:
        console.print("Nothing to review.")
        return
    # The questions of the start, and no more: accepting a lesson can raise another about it.
    ids = [question.lesson.id for question in waiting]
    for number, id in enumerate(ids, 1):
        while question := _about(id, waiting):
            _print_question(memory, question, f"{number}/{len(ids)}")
            key, choice = _ask(question)
            if key == "q":
                _sign_off(len(waiting))
                return
            if not choice:
                break
            # `accept` and `reject` answer whatever is asked by then, so an answer must never meet another question.
            if (now := _about(id, memory.questions())) and now.is_same_as(question):
                done = _carry_out(choice, memory, question)
            else:
                done = ""
                errors.print("  That has changed in the meantime, so nothing was done.", style="yellow")
            waiting = memory.questions()
            if done and key != "e":
                break
    _sign_off(len(waiting))


def _about(id: str, waiting: list[Question]) -> Question | None:
    return next((question for question in waiting if question.lesson.id == id), None)


def _sign_off(left: int) -> None:
    console.print(f"\n{counted(left, 'question')} left for next time." if left else "\nThat was all.")


def _print_question(memory: Memory, question: Question, count: str) -> None:
    lesson = question.lesson
    evidence = memory.evidence(lesson.id)
    console.print(f"\n{count}  {lesson.id}  {printable(lesson.rule)}", style="bold")
    lines = [f"{name:<7}{trigger}" for name, trigger in conditions(lesson)]
    lines += [f"{_day(each['at'])}  “{clip(each['words'], 200)}”" for each in _other_wordings(lesson, evidence)]
    if lesson.status != "candidate":
        lines.append(claims.what_it_did(evidence))
        lines += [f"{asked} {answer}" for asked, answer in claims.in_words(evidence).items()]
    for line in lines:
        console.print(f"  {printable(line)}", style="dim")
    console.print(f"  {printable(question.reason)}", style="yellow")
    for call in question.calls:
        console.print(f"    {_day(call.at)}  {printable(clip(call.text, 200))}")


def _other_wordings(lesson: Lesson, evidence: dict[str, Any]) -> list[dict[str, Any]]:
    return [each for each in evidence["seen"] if each["words"] not in ("", lesson.rule)][-_QUOTES_SHOWN:]


def _day(at: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(at))


def _ask(question: Question) -> tuple[str, _Choice | None]:
    """Ask until a key is given that moves on. Skipping and quitting have no choice to carry out."""
    asked, choices = _menu(question)
    by_key = {choice.label.partition("[")[2][0]: choice for choice in choices}
    console.print(f"  {asked}")
    while True:
        answer = answer_to(f"  {'  '.join([*(choice.label for choice in choices), *_ALWAYS])}:")
        key = "q" if answer is None else answer.lower()
        key = {"yes": "y", "no": "n", "skip": "s", "quit": "q"}.get(key, key)
        if key == "d":
            lessons.show(question.lesson.id)
        elif key in ("s", "q", *by_key):
            return key, by_key.get(key)
        else:
            errors.print("  Type one of the letters in brackets.", style="yellow")


def _menu(question: Question) -> tuple[str, list[_Choice]]:
    """What is asked, and the answers. `n` never retires a lesson that a person stands behind."""
    lesson, proposal = question.lesson, question.proposal
    edit = _Choice("[e]dit", _edit)
    if proposal:
        narrow, no = _Choice("[e]dit, to narrow the trigger", _edit), _Choice(_NO, _decline)
        if proposal.to == "check":
            return "Narrow its trigger, or give it examples?", [narrow, no]
        if proposal.to != "gate":
            return _MOVES[proposal.to], [_Choice("[y]es", _accept), no]
        if proposal.arguments[0] == "demote":
            return "Turn its gate off?", [_Choice("[y]es", _demote), no]
        if lesson.gate:
            return "Bring its gate up to date?", [_Choice("[y]es", _gate), no]
        asked = "If those calls were fine, narrow the trigger. If they were not, a gate denies the next."
        return asked if question.calls else "Enforce it with a gate?", [narrow, _Choice("[g]ate it", _gate), no]
    if lesson.status == "candidate":
        return "Make it a lesson?", [_Choice("[y]es", _accept), edit, _Choice(_NO, _reject)]
    if not lesson.reviewed:
        no = _Choice("[n]o, retire it, and do not ask again", _reject)
        return "Keep it in the lessons file?", [_Choice("[y]es", _accept), edit, no]
    if lesson.pending:
        return "Write it to the lessons file here?", [_Choice("[y]es", _accept), _Choice("[r]etire it", _retire)]
    keep = _Choice("[n]o, keep it, and do not ask again", _accept)
    return "Retire it?", [_Choice("[r]etire it", _retire), edit, keep]


def _carry_out(choice: _Choice, memory: Memory, question: Question) -> str:
    try:
        done = choice.act(memory, question)
    except InvalidInputError as error:
        errors.print(f"  {error}", style="red")
        return ""
    if done:
        console.print(f"  {done}", style="green")
    return done


def _accept(memory: Memory, question: Question) -> str:
    memory.review(accept=question.lesson.id)
    return "Done." if question.proposal else "Kept."


def _reject(memory: Memory, question: Question) -> str:
    memory.review(reject=question.lesson.id)
    return f"Dropped. Undo: {question.lesson.program} restore {question.lesson.id}"


def _decline(memory: Memory, question: Question) -> str:
    memory.review(decline=question.lesson.id)
    return "It stays as it is."


def _retire(memory: Memory, question: Question) -> str:
    note = memory.retire(question.lesson.id).why
    return f"Retired{f'; {note}' if note else ''}. Undo: {question.lesson.program} restore {question.lesson.id}"


def _demote(memory: Memory, question: Question) -> str:
    return memory.demote(question.lesson.id).why


def _gate(memory: Memory, question: Question) -> str:
    options = question.proposal.gate_options if question.proposal else {}
    with suppress(Exit):  # the person read the preview, and said no
        escalation.turn_gate_on(memory, question.lesson.id, **options)
        return f"The gate is on. Undo: {question.lesson.program} demote {question.lesson.id}"
    return ""


def _edit(memory: Memory, question: Question) -> str:
    before = question.lesson

    def apply(after: Lesson) -> Lesson:
        changes: dict[str, Any] = {"rule": after.rule, "remind": after.remind}
        for name in ("when", "only", "unless", "breaks", "allows"):
            if getattr(after, name) != getattr(before, name):
                changes[name] = ["", *map(str, getattr(after, name))]  # the empty one drops what was there
        return memory.edit(before.id, **changes)

    edited = edit_until_it_works(before, apply)
    return f"Edited. {edited.why}".strip() if edited else ""
