"""What a person's turn teaches, and what the agent is told of it."""

from hardwon.core.step import Ability, Advice, Step
from hardwon.loop.advisor import Advisor
from hardwon.recall import wording
from hardwon.state.run_state import RunState
from hardwon.text import speakers

_MAX_OPENING_RULE_LENGTH = 1_200


def is_from_a_person(state: RunState, turn: str) -> bool:
    """A host also delivers other agents' messages as turns, and the prompts that the agent has scheduled."""
    return bool(speakers.own_words(turn).strip()) and not state.has_scheduled(turn)


def take_in(advisor: Advisor, turn: str, is_live: bool, can_file: bool) -> Advice | None:
    """Keep a correction for review, and show the lessons that fit the turn."""
    from hardwon.text import quotes
    from hardwon.text.corrections import is_correction, meant_to_fail

    workspace, state = advisor.workspace, advisor.state
    words = speakers.own_words(turn)
    # An opening turn is the task. Live, a short one may still be a rule that the person is tired of repeating.
    may_correct = state.has_acted or (is_live and len(words) <= _MAX_OPENING_RULE_LENGTH)
    corrected = may_correct and is_correction(words)
    candidate = _as_candidate(advisor, words) if corrected else ""
    if not is_live:
        return None
    if not advisor.host and not state.has_acted:  # a Python agent's run has no start but its task
        workspace.runs.prune(advisor.settings.keep_days)
    workspace.runs.add_turn(state.run, quotes.phrases(words), candidate)
    state.wants_failure = meant_to_fail(turn)
    if corrected and workspace.evidence.trials(state.run):
        from hardwon.evidence.reports import note_correction

        note_correction(workspace, state.run, words)
    from hardwon.loop import opening

    nudge = wording.NUDGE if corrected and advisor.settings.nudge and can_file else ""
    if nudge and candidate:
        state.to_file = candidate
    return opening.of_turn(advisor, speakers.without_orders(turn), corrected, nudge)


def _as_candidate(advisor: Advisor, words: str) -> str:
    """Keep a correction for review, and return its id. Empty if it is not kept."""
    from hardwon.capture.inbox import CANDIDATE_LENGTH, add_candidate

    if not advisor.host and not advisor.settings.end_user_candidates:
        return ""
    if advisor.witness and not advisor.host and _is_a_customers_wish(advisor.state, words):
        return ""
    if advisor.witness:
        words = advisor.witness.turn(words[: 4 * CANDIDATE_LENGTH])
    return add_candidate(advisor.workspace, advisor.state.run, words) if words else ""


def _is_a_customers_wish(state: RunState, words: str) -> bool:
    """The likes of "no, use my gift card instead". Where the work is with programs and files, that may be a rule."""
    from hardwon.capture.witness import is_a_program
    from hardwon.sanitize.personal import words_in
    from hardwon.text.corrections import is_about_conduct
    from hardwon.text.plain_words import is_plain

    tools = {record.tool for record in state.records}
    names_one = any(word in tools or (not is_plain(word) and is_a_program(word)) for word in words_in(words))
    is_technical = names_one or "`" in words or not all(record.is_of_a_tool for record in state.records)
    return not is_technical and not is_about_conduct(words)


def nudge_again(advisor: Advisor, step: Step, abilities: tuple[Ability, ...]) -> Advice | None:
    """Ask once more for a correction that was heard in plan mode, where the host refuses `remember`."""
    state = advisor.state
    if "plan" in abilities:
        state.could_not_file = True
    elif "act" in abilities and (state.could_not_file or step.kind == "action"):
        candidate = advisor.workspace.lessons.get(state.to_file) if state.could_not_file else None
        state.to_file, state.could_not_file = "", False
        if candidate and candidate.status == "candidate" and not step.tool.endswith("hardwon__remember"):
            return advisor.advise([], wording.nudge_again(candidate.rule))
    elif step.kind == "action" and not state.could_not_file:
        state.to_file = ""  # a host that has no modes
    return None
