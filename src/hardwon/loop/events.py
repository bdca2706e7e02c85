"""Takes the steps of one event through the loop, with each agent's state loaded before and stored after."""

import time
from typing import NamedTuple

from hardwon.core.step import NO_CONTEXT, Ability, Advice, Context, Step, Tools
from hardwon.loop.loop import Loop
from hardwon.recall import delivery
from hardwon.state.run_state import RunState
from hardwon.store.workspace import Workspace


class LiveRun(NamedTuple):
    """Who an event is from."""

    id: str
    folder: str = ""
    tools: Tools | None = None
    host: str = ""
    can_file: bool = True
    """Whether the agent has a `remember` to be nudged towards."""
    advised: bool = True
    """False for an event from a time when the agent could be shown no lessons."""
    abilities: tuple[Ability, ...] = ()
    """What the edge can do about a call, besides turning it back."""
    context: Context = NO_CONTEXT


def handle(
    workspace: Workspace, run: LiveRun, steps: list[Step], event: str = "", started: int = 0
) -> list[Advice | None]:
    """Handle the steps, in the caller's transaction, and return the advice for each.

    `event` is the event's id. `started` is the performance counter when an agent began to wait, if one is waiting.
    """
    loops: dict[str, Loop] = {}
    before: dict[str, tuple[int, str]] = {}
    for agent in {step.agent for step in steps}:
        state, stored = workspace.runs.take(run.id, agent, workspace.settings.calls_kept)
        if event and event == state.last_event:
            return []  # it was committed, and the connection was lost before we heard so
        before[agent] = state.actions, stored or state.to_json()
        loops[agent] = Loop(
            workspace,
            state,
            run.folder,
            tools=run.tools,
            host=run.host,
            can_file=run.can_file,
            advised=run.advised,
            abilities=run.abilities,
            context=run.context,
        )
    answers = _answers(loops, steps)
    marks_activity = any(step.kind in ("start", "turn") for step in steps)
    for agent, (actions, stored) in before.items():
        state, advisor = loops[agent].state, loops[agent].advisor
        if advisor.failed and not any(step.is_late for step in steps):  # a late step has lost its context
            from hardwon.loop import tally

            tally.record_failures(advisor)
        if advisor.met or advisor.held or advisor.waived or state.checks.open_calls or state.checks.open_stops:
            from hardwon.loop import tally

            is_turned_back = any(advice and (advice.paused or advice.denied) for advice in answers)
            # A Python agent's call comes again if it is approved, and only then has it gone ahead.
            is_turned_back |= not run.host and any(advice and advice.question for advice in answers)
            tally.record(advisor, [step for step in steps if step.agent == agent], is_turned_back)
        # Most actions change nothing, and then nothing is written.
        if marks_activity or state.actions > actions or state.to_json() != stored:
            state.last_event = event
            if started:
                started = add_waiting_time(state, started)
            stored = workspace.runs.save(state, [record for record in state.records if record.number > actions])
        workspace.runs.put_back(state, stored)
        if advisor.withheld and not run.host:  # only a Python agent is traced
            answers[-1] = (answers[-1] or Advice())._replace(withheld=tuple(advisor.withheld))
    return answers


def _answers(loops: dict[str, Loop], steps: list[Step]) -> list[Advice | None]:
    answers: list[Advice | None] = []
    for step in steps:
        loop = loops[step.agent]
        previous = answers[-1] if answers else None
        if step.kind == "skill" and previous and (previous.denied or previous.paused):
            advice = None  # the call that would have started the skill was turned back
        else:
            advice = loop.handle(step)
        answers.append(delivery.hold(loop.state, advice) if step.mute else delivery.release(loop.state, step, advice))
    return answers


def add_waiting_time(state: RunState, since: int) -> int:
    """Add the time since then to the run's total. Returns the moment to count on from."""
    now = time.perf_counter_ns()
    state.microseconds += (now - since) // 1000
    return now
