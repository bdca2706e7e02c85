"""What `review` suggests moving up, moving down or gating."""

import shlex
import time
from typing import Any, NamedTuple

from hardwon.core.gate import Gate
from hardwon.core.host_files import text_of
from hardwon.core.lesson import Lesson
from hardwon.escalate import instruction_files, items, tiers
from hardwon.escalate.gate_making import bare_paths
from hardwon.evidence import retention
from hardwon.evidence.account import Account
from hardwon.gates.kinds import KINDS, Deny
from hardwon.recall.wording import tokens
from hardwon.store.occurrences import Occurrence
from hardwon.store.workspace import Workspace
from hardwon.text.words import counted, fingerprint, terms

_MOST_RUNS, _ENOUGH_RUNS = 0.6, 10
_BREACHES_FOR_A_GATE = 3
_AT_ONCE, _INSTRUCTIONS_AT_ONCE = 100, 5
_ONLY_TOLD = ["prompt", "error", "diagnosis"]  # kinds of trigger that lead to neither a gate nor a skill
_NEARLY_FULL = 0.85


class Proposal(NamedTuple):
    lesson: Lesson
    to: str
    """`skill`, `instructions`, `gate`, `advice`, or `check` for a lesson whose trigger cannot tell a breach."""
    reason: str
    command: tuple[str, ...] = ()
    """The arguments that carry it out, where they are more than a move to `to`."""
    occasion: str = ""
    """Set where turning it down says nothing of the next such proposal."""
    has_both_remedies: bool = False
    """Whether the agent keeps going ahead, so that it takes a person to say if it or the trigger is wrong."""
    outdated_gate: Gate | None = None

    @property
    def move(self) -> str:
        """The name under which it is turned down."""
        return f"{self.to} {self.occasion}".strip()

    @property
    def arguments(self) -> list[str]:
        id = self.lesson.id
        if self.command:
            return list(self.command)
        if self.to == "advice":
            return ["demote", id]
        options = (word for name, value in self.gate_options.items() for word in (f"--{name}", value))
        return ["promote", id, "--to", self.to, *(word for word in options if word is not True)]

    @property
    def gate_options(self) -> dict[str, Any]:
        """What `promote` needs so that an outdated gate keeps its kind."""
        gate = self.outdated_gate
        return {gate.kind: gate.command or True} if gate and gate.kind != "deny" else {}

    @property
    def commands(self) -> list[list[str]]:
        """The arguments of each command that would settle it."""
        if self.has_both_remedies:
            return [["edit", self.lesson.id, "--unless", "KIND:VALUE"], self.arguments]
        return [self.arguments]

    def describe(self) -> str:
        first, *others = (f"{self.lesson.program} {shlex.join(command)}" for command in self.commands)
        if others:
            return f"{self.reason}. If those calls were fine, narrow its trigger: {first}. If not, gate it: {others[0]}"
        return f"{self.reason}: {first}"


def pending(workspace: Workspace) -> dict[str, Proposal]:
    """List the proposals in order of their lessons' ids: at most one each, and none that a person has turned down."""
    upward = _Upward(workspace)
    found = upward.proposals()
    found |= _downward(workspace, found) | _left_behind(workspace)
    return {id: each for id, each in sorted(found.items()) if not workspace.lessons.is_copy(each.lesson)}


class _Upward:
    """Finds the lessons that are due to move up or be gated. It reads in bulk, since thousands may have recurred."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._account = Account(workspace)
        since = time.time() - workspace.settings.keep_days * 86_400
        self._runs = len(self._account.tables.runs(since))
        self._fired = workspace.evidence.runs_fired(since)
        self._written = _written_rules(workspace)
        self._declined = workspace.gates.all_declined()
        self._tested = set(workspace.evidence.tested())
        self._mistakes = self._account.tables.mistakes_by_lesson()
        self._fixed = self._account.runs_fixed

    def proposals(self) -> dict[str, Proposal]:
        lessons = self._workspace.lessons
        of_note = {
            *(id for id, runs in self._account.outcomes.items() if set(runs.values()) != {"prevented"}),
            *(id for id in self._fired if self._share(id) >= _MOST_RUNS),
            *(lesson.id for lesson in lessons.promoted()),
        }
        if self._written:
            of_note |= set(self._account.tables.triggered(_ONLY_TOLD)).intersection(lessons.corrections())
        found = self._best_for(sorted(of_note))
        # The rest have only recurred. Thousands may have, so the most recurrent are taken first.
        rest = [id for id in self._account.tables.recurring(_BREACHES_FOR_A_GATE) if id not in of_note]
        enough = len(found) + _AT_ONCE
        while rest and len(found) < enough:
            found += self._best_for(rest[:_AT_ONCE])
            rest = rest[_AT_ONCE:]
        others = [each for each in found if each.to != "instructions"]
        return {each.lesson.id: each for each in others + self._for_the_block(found)}

    def _best_for(self, ids: list[str]) -> list[Proposal]:
        occurrences = self._workspace.occurrences.of_each(ids)
        found = []
        for lesson in self._workspace.lessons.by_ids(ids):
            options = self._options(lesson, occurrences[lesson.id]) if lesson.status == "active" else []
            found += [each for each in options if (lesson.id, each.move) not in self._declined][:1]
        return found

    def _for_the_block(self, found: list[Proposal]) -> list[Proposal]:
        """Pick a few instructions, since a block holds few, and a backlog of recorded runs can make dozens due at once.

        Of the fixes for one error only the one that has worked most may stand: two would contradict each other.
        """
        standing = [each.id for each in self._workspace.lessons.promoted() if each.tier == "instructions"]
        taken = {self._mistakes.get(id) for id in standing}
        due = [each for each in found if each.to == "instructions"]
        picked: list[Proposal] = []
        for proposal in sorted(due, key=lambda each: self._claim_to_stand(each.lesson), reverse=True):
            mistake = self._mistakes.get(proposal.lesson.id, proposal.lesson.id)
            if mistake not in taken and len(picked) < _INSTRUCTIONS_AT_ONCE:
                taken.add(mistake)
                picked.append(proposal)
        return picked

    def _claim_to_stand(self, lesson: Lesson) -> tuple[bool, int, int]:
        return lesson.reviewed, lesson.occurrences, len(self._fixed.get(lesson.id, ()))

    def _options(self, lesson: Lesson, occurrences: list[Occurrence]) -> list[Proposal]:
        """List what could be done about the lesson, the most fitting first."""
        workspace = self._workspace
        if lesson.id in self._tested and retention.finding(workspace, lesson)[0] in ("bad", "mixed"):
            return []
        if lesson.id in self._mistakes and lesson.id not in self._fixed:
            return []  # a trap with no verified fix has nothing to instruct or to enforce
        overruled = self._account.overruled_runs(lesson)
        # A broken check is the mistake again, whether or not anyone filed it. Going ahead of a trigger need not be.
        unfiled = overruled - {each.run for each in occurrences} if lesson.is_check else set()
        is_often = len(occurrences) + len(unfiled) >= _BREACHES_FOR_A_GATE
        recurred = self._how_often(occurrences, len(unfiled))
        options = []
        if Deny.usable(lesson.when) and not lesson.gate and not lesson.remind:
            options = self._to_enforce(lesson, occurrences, recurred if is_often else "", overruled)
        skills = tiers.skills_in(lesson, occurrences) + [lesson.skill] * len(unfiled)
        if due := tiers.earned(workspace, lesson, skills):
            reason = recurred
            if fixed := self._fixed.get(lesson.id):
                reason = f"its fix worked {self._account.split(fixed)}"
            options.insert(len(options) if overruled else 0, Proposal(lesson, due, reason))
        elif self._share(lesson.id) >= _MOST_RUNS and (lesson.tier, lesson.scope) == ("advice", "project"):
            options.append(Proposal(lesson, "instructions", f"it applies in {self._share(lesson.id):.0%} of runs"))
        return options

    def _how_often(self, occurrences: list[Occurrence], also_broken: int) -> str:
        came_up = f"it has come up {self._account.split([each.run for each in occurrences])}"
        if not also_broken:
            return came_up
        broken = f"was broken in {counted(also_broken, 'run')}"
        return f"{came_up}, and {broken} besides" if len(occurrences) > 1 else f"it {broken} since it was filed"

    def _to_enforce(
        self, lesson: Lesson, occurrences: list[Occurrence], recurred: str, overruled: set[str]
    ) -> list[Proposal]:
        """Propose a gate, or a trigger that could bear one. `recurred` says how often, if that is reason enough."""
        is_promoted = lesson.tier != "advice"
        what = "it was broken" if lesson.is_check else "the agent went ahead of it"
        if len(overruled) >= _BREACHES_FOR_A_GATE:
            proposal = Proposal(lesson, "gate", f"{what} in {len(overruled)} runs", has_both_remedies=True)
        elif is_promoted and overruled:
            reason = f"{what}, and it already stands in the instructions"
            proposal = Proposal(lesson, "gate", reason, has_both_remedies=not lesson.is_check)
        elif self._has_recurred_since_promoted(lesson, occurrences) if is_promoted else self._is_written(lesson):
            proposal = Proposal(lesson, "gate", "it had to be said although it already stands in the instructions")
        elif recurred:
            proposal = Proposal(lesson, "gate", recurred)
        else:
            return []
        if not bare_paths(lesson):
            return [proposal]
        # A gate would deny the clean edits too.
        reason = "its trigger fits any change to those files, clean or not. Narrow it, or show that any is a breach"
        if proposal.has_both_remedies:
            reason = f"{proposal.reason}, but {reason}"
        return [Proposal(lesson, "check", reason, ("edit", lesson.id, "--breaks", "EXAMPLE", "--allows", "EXAMPLE"))]

    def _has_recurred_since_promoted(self, lesson: Lesson, occurrences: list[Occurrence]) -> bool:
        history = self._workspace.lessons.history(lesson.id)
        promoted_at = max((at for at, what in history if what.startswith("moved")), default=0)
        return any(each.at > promoted_at for each in occurrences[1:])

    def _is_written(self, lesson: Lesson) -> bool:
        """Whether a person's correction looks like a line of the instruction files."""
        ours = terms(lesson.rule).keys() if self._written and lesson.origin == "operator" else set[str]()
        return bool(ours) and any(len(ours & rule) >= max(2, 0.7 * len(ours)) for rule in self._written)

    def _share(self, id: str) -> float:
        return min(1, self._fired.get(id, 0) / self._runs) if self._runs >= _ENOUGH_RUNS else 0


def _left_behind(workspace: Workspace) -> dict[str, Proposal]:
    """Find the instructions and gates that have outlasted a change to their lesson.

    They can, because hooks never write tracked files, and only a person moves a gate.
    """
    root = workspace.project.root
    found = {}
    for lesson in workspace.lessons.promoted(active=False):
        places = instruction_files.every_place(workspace, lesson, [lesson.skill])
        if names := [name for name in places if items.marker(lesson.id) in text_of(root, name)]:
            found[lesson.id] = Proposal(lesson, "advice", f"it is {lesson.status}, but still stands in {names[0]}")
    for lesson in workspace.lessons.promoted():
        if names := tiers.outdated_in(workspace, lesson):
            reason = f"it was reworded, and {names[0]} still has the old wording"
            found[lesson.id] = Proposal(lesson, lesson.tier, reason, occasion=lesson.version)
    gates = {gate.lesson: gate for gate in workspace.gates.in_force()}
    for lesson in workspace.lessons.by_ids(list(gates)):
        gate = gates[lesson.id]
        if lesson.status != "active":
            found[lesson.id] = Proposal(lesson, "advice", f"it is {lesson.status}, but its gate is still on")
        elif proposal := _about_changed_terms(lesson, gate):
            found[lesson.id] = proposal
    return {id: each for id, each in found.items() if not workspace.gates.is_declined(id, each.move)}


def _about_changed_terms(lesson: Lesson, gate: Gate) -> Proposal | None:
    """Ask about a gate that no longer fires when its lesson does. Each different change is asked about."""
    if gate.kind not in KINDS:
        return None
    now = (KINDS[gate.kind].usable(lesson.triggers), lesson.only, lesson.unless)
    if list(map(set, now)) == list(map(set, (gate.triggers, gate.only, gate.unless))) and not lesson.remind:
        return None
    occasion = f"{fingerprint(str((now, lesson.remind))):08x}"
    if lesson.remind or not now[0]:
        return Proposal(lesson, "gate", "it has changed, and its gate is as it was", ("demote", lesson.id), occasion)
    if set(now[0]) - set(gate.triggers):
        reason = "it has a trigger that its gate does not cover"
    else:
        reason = "its triggers or conditions have changed, and its gate's have not"
    return Proposal(lesson, "gate", reason, occasion=occasion, outdated_gate=gate)


def _downward(workspace: Workspace, upward: dict[str, Proposal]) -> dict[str, Proposal]:
    """Propose moving down the least needed lesson of a block that is nearly full, or has no room for the next."""
    root = workspace.project.root
    budget = workspace.settings.block_tokens
    found = {}
    waiting = [each.lesson for each in upward.values() if each.to in ("skill", "instructions")]
    room_needed = max((tokens(items.item(lesson)) for lesson in waiting), default=0)
    promoted = workspace.lessons.promoted()
    since = time.time() - workspace.settings.keep_days * 86_400
    fired = workspace.runs.runs_needing([lesson.id for lesson in promoted], since)
    names = {
        *instruction_files.known_names(workspace),
        *(name for each in promoted for name in instruction_files.skill_files(workspace, each.skill)),
    }
    for name in sorted(names) if promoted else []:
        text = text_of(root, name)
        inside = [lesson for lesson in promoted if items.marker(lesson.id) in text]
        size = tokens("\n".join(map(items.item, inside)))
        movable = [lesson for lesson in inside if not workspace.gates.is_declined(lesson.id, "advice")]
        if movable and (size > _NEARLY_FULL * budget or size + room_needed > budget):
            least = min(movable, key=lambda lesson: (not lesson.gate, fired.get(lesson.id, 0), lesson.occurrences))
            found[least.id] = Proposal(least, "advice", f"hardwon's block in {name} is full, and needs this one least")
    return found


def _written_rules(workspace: Workspace) -> list[set[str]]:
    """List the terms of each line that people have put in the instruction files."""
    lines = [
        line
        for name in instruction_files.known_names(workspace)
        for line in text_of(workspace.project.root, name).splitlines()
    ]
    return [set(terms(line)) for line in lines if line.strip() and not line.endswith("-->")]
