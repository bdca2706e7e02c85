"""The kinds of gate. All that differs between them is here, a class for each. To add one, also put it in `KINDS`."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from hardwon.core.gate import Gate, Progress
from hardwon.core.lesson import Trigger
from hardwon.core.step import Ability, Step
from hardwon.gates.audience import Audience
from hardwon.matching import triggers
from hardwon.matching.kind import Event, Hit
from hardwon.matching.situation import Situation
from hardwon.state.call import CallRecord
from hardwon.store.gate_format import with_implied
from hardwon.store.workspace import Workspace
from hardwon.text.words import code_span

if TYPE_CHECKING:
    from hardwon.matching.history import Deed
    from hardwon.matching.shell.command import Command

_UNDO = "Undo those that are yours. If one is not, leave it, and tell the user."


class GateKind:
    """One gate, in one run. `on_action` and `on_stop` return the reason for turning the agent back, or nothing."""

    events: tuple[Event, ...] = ("action",)
    """The events whose triggers it can use."""
    summary = ""
    """What it does, for people, with `{triggers}` and `{command}` to fill in."""
    replaces_pause = False
    """Whether it has the say on the calls that meet it, so that they are spared the lesson's own pause."""
    keeps_progress = False
    """Whether it must be able to note how far a run has got."""

    def __init__(
        self, gate: Gate, workspace: Workspace, run: str, abilities: tuple[Ability, ...], audience: Audience
    ) -> None:
        self.gate = gate
        self.audience = audience
        self._workspace = workspace
        self._run = run
        self._abilities = abilities

    @classmethod
    def usable(cls, given: Iterable[Trigger]) -> tuple[Trigger, ...]:
        """Pick those of a lesson's triggers that a gate of this kind can use."""
        return tuple(triggers.for_events(given, *cls.events))

    @classmethod
    def spares_pause(cls, trigger: Trigger) -> bool:
        return cls.replaces_pause

    def on_turn(self, situation: Situation) -> None:
        """The person has spoken."""

    def on_skill(self, situation: Situation) -> None:
        """A skill has started."""

    def on_action(self, situation: Situation) -> str:
        """A call is about to run."""
        return ""

    def question(self, situation: Situation) -> str:
        """Say what the person must approve, of a call that no gate has denied."""
        return ""

    def rewritten(self, situation: Situation) -> str:
        """Give the command to run in place of a call that no gate has denied."""
        return ""

    def on_result(self, situation: Situation, step: Step, record: CallRecord) -> None:
        """A call has ended."""

    def on_stop(self, situation: Situation, can_hold: bool) -> str:
        """The agent is ending its turn."""
        return ""

    def fired(self, situation: Situation, *events: Event) -> list[Hit]:
        """List what the gate's triggers for these events fire for here."""
        gate = self.gate
        if "action" in events:
            gate = with_implied(gate, ("path", "command") if situation.command else ("path",))
        return [hit for event in events for hit in triggers.hits(situation, gate, event, "gate")]

    def fired_in_files(self, stop: Situation) -> list[Hit]:
        """List what it fires for in the turn's changes, if a shell command may have made some unseen."""
        if not triggers.looks_at_content(self.gate):
            return []
        from hardwon.checks.history import live_history

        history = live_history(stop)
        if not history.may_have_written_unseen() or not history.changed("turn"):
            return []
        # A bare `path` trigger beside the others would fire for all that a build or a generator has written.
        about_content = [each for each in self.gate.triggers if each.kind != "path" or each.value.startswith("!")]
        narrowed = triggers.looks_at_content(self.gate._replace(triggers=(Trigger("path", "*"),)))
        gate = self.gate if narrowed else self.gate._replace(triggers=tuple(about_content))
        return [hit for hit in triggers.hits(stop.of_its_edits, gate, "action", "gate") if hit.path]

    def named(self, hits: list[Hit]) -> str:
        return self.audience.described(hits)

    def hold(self, reason: str, can_hold: bool, although: str) -> str:
        """Give the reason for holding the stop or, if it cannot be held, tell the person what was left."""
        if can_hold:
            return reason
        self._workspace.runs.add_notice(self._run, f"hardwon: the agent stopped although {although}.")
        for lesson in self._workspace.lessons.for_a_step([self.gate.lesson]):
            self._workspace.runs.add_overruled(self._run, lesson, f"the end of a turn, although {although}")
        return ""

    @cached_property
    def progress(self) -> Progress:
        return self._workspace.gates.progress(self._run, self.gate.lesson)

    def note(self, **changes: bool) -> None:
        """Store how far the run has got."""
        progress = self.progress._replace(**changes)
        if progress != self.progress:
            self._workspace.gates.set_progress(self._run, self.gate.lesson, progress)
            self.progress = progress


class Deny(GateKind):
    events = ("action", "stop")
    summary = "deny {triggers}"
    replaces_pause = True

    def on_action(self, situation: Situation) -> str:
        if hits := self.fired(situation, "action"):
            return f"Denied: {self.named(hits)} is gated, and repeating the call will not help.{_places(hits)}"
        return ""

    def on_stop(self, situation: Situation, can_hold: bool) -> str:
        if hits := self.fired_in_files(situation):
            reason = f"Do not stop yet: {self.named(hits)} is gated, and this turn's changes meet it. {_UNDO}"
            reason += _places(hits)
        elif hits := self.fired(situation, "stop"):
            reason = "Do not stop yet: this turn has not kept a gated rule. Put that right, or tell the user why not."
            reason += _places(hits)
        else:
            return ""
        return self.hold(reason, can_hold, f"the gate of lesson {self.gate.lesson} still fires")


class Ask(GateKind):
    summary = "ask the person before {triggers}"
    replaces_pause = True

    def on_action(self, situation: Situation) -> str:
        if "ask" in self._abilities or not (hits := self.fired(situation, "action")):
            return ""
        if not self.audience.is_hosted:
            return (
                f"Denied: {self.named(hits)} needs a person's approval, and nobody can be asked for it here. "
                f"Do not look for another way.{_places(hits)}"
            )
        return (
            f"Denied: {self.named(hits)} needs the user's approval, and this session cannot prompt for it. "
            f"Do not look for another way. Ask the user, who can do it themselves.{_places(hits)}"
        )

    def question(self, situation: Situation) -> str:
        hits = self.fired(situation, "action")
        return self.named(hits) + _places(hits) if hits else ""

    def on_stop(self, situation: Situation, can_hold: bool) -> str:
        if not (hits := self.fired_in_files(situation)):
            return ""
        from hardwon.checks.history import live_history

        by_tools = [call for call in live_history(situation).calls("turn") if not call.command]
        approved = {path for call in by_tools for what, path, _ in call.trail if what == "wrote"}
        if not (hits := [hit for hit in hits if hit.path not in approved]):
            return ""
        reason = (
            f"Do not stop yet: {self.named(hits)} needs the user's approval, and a shell command made such a change. "
            f"Unless they approved it, undo it and ask them.{_places(hits)}"
        )
        return self.hold(reason, can_hold, f"a shell command's change meets the gate of lesson {self.gate.lesson}")


class Rewrite(GateKind):
    summary = "run `{command}` in place of {triggers}"
    replaces_pause = True

    @classmethod
    def usable(cls, given: Iterable[Trigger]) -> tuple[Trigger, ...]:
        return tuple(trigger for trigger in given if trigger.kind == "command")

    def on_action(self, situation: Situation) -> str:
        if not (hits := self.fired(situation, "action")):
            return ""
        line = self._rewritten(situation, hits)
        if line and "rewrite" in self._abilities:
            return ""
        instead = f"Run this instead: {shown(line)}" if line else f"Use {code_span(self.gate.command)} in its place."
        return f"Denied: {self.named(hits)} is gated, and repeating the call will not help. {instead}"

    def rewritten(self, situation: Situation) -> str:
        hits = self.fired(situation, "action")
        return self._rewritten(situation, hits) if hits else ""

    def _rewritten(self, situation: Situation, hits: list[Hit]) -> str:
        from hardwon.gates.rewriting import rewritten

        if any(hit.command and hit.command.launcher for hit in hits):
            return ""  # `python -m pip install` cannot become `python -m uv add`
        line = rewritten(situation.command, hits[0].trigger.value, self.gate.command)
        return "" if line and self.fired(situation.with_command(line), "action") else line


class Checking(GateKind):
    """A gate that waits for its command, or tool, to pass. hardwon only watches for it, and never runs it."""

    keeps_progress = True

    def note_result(self, situation: Situation, step: Step, edits_count: bool) -> None:
        """Note whether the check stands passed after this call, as `ran:` would judge it."""
        from hardwon.matching.trail import deeds_of

        check = self.gate.command
        deeds = deeds_of(step, situation)
        if not step.command:
            *deeds, (status, _, _) = deeds
            if triggers.kind_of(Trigger("tool", check)).holds(situation, check):
                deeds.append((status, check, ""))
        earlier = [("passed", check, "")] if self.progress.passed else []
        if deeds and any(what == "passed" for what, _, _ in (*earlier, *deeds)):
            self.note(passed=self.has_passed([*earlier, *deeds], situation, edits_count))

    def has_passed(self, trail: "list[Deed]", situation: Situation, edits_count: bool) -> bool:
        from hardwon.matching.passing import has_passed

        def matters(path: str) -> bool:
            return edits_count and not situation.is_own_file(path)

        return has_passed(self.gate.command, trail, situation, matters)


class Require(Checking):
    summary = "deny {triggers} until `{command}` has succeeded"
    replaces_pause = True

    def on_action(self, situation: Situation) -> str:
        hits = self.fired(situation, "action")
        if not hits or self.progress.passed or all(self._comes_first(situation, hit.command) for hit in hits):
            return ""
        if self.progress.armed and all(hit.command and situation.is_elsewhere(hit.command) for hit in hits):
            return ""
        need = f"{code_span(self.gate.command)} must succeed before {self.named(hits)}"
        return f"Denied for now: {need}.{self.audience.how_to_run(self.gate.command)}{_places(hits)}"

    def on_result(self, situation: Situation, step: Step, record: CallRecord) -> None:
        self.note_result(situation, step, edits_count=False)
        if any(map(situation.is_elsewhere, situation.commands)):
            from hardwon.matching.trail import deeds_of

            # A pass in another repository opens the gate there, and not here.
            earlier = [("passed", self.gate.command, "")] if self.progress.armed else []
            deeds = [*earlier, *deeds_of(step, situation, anywhere=True)]
            self.note(armed=self.has_passed(deeds, situation, edits_count=False))

    def on_stop(self, situation: Situation, can_hold: bool) -> str:
        if not triggers.looks_at_content(self.gate) or self.progress.passed:
            return ""
        if not (hits := self.fired_in_files(situation)):
            return ""
        check = code_span(self.gate.command)
        reason = f"Do not stop yet: {check} must succeed for {self.named(hits)}, which this turn's changes meet."
        return self.hold(reason + _places(hits), can_hold, f"{check} has not passed")

    def _comes_first(self, situation: Situation, gated: "Command | None") -> bool:
        """Whether the shell itself runs the gated command only once the check has passed, as in `check && action`."""
        if not gated:
            return False
        from hardwon.matching.trail import command_deed

        commands = [each for typed in situation.commands for each in typed.with_launched()]
        first = [each for each in commands if gated.runs_only_after(each)]
        if not situation.is_elsewhere(gated):
            first = [each for each in first if not situation.is_elsewhere(each)]
        deeds = [command_deed("passed", each, situation) for each in first]
        return self.has_passed(deeds, situation, edits_count=False)


class Verify(Checking):
    events = ("action", "skill", "prompt", "error", "stop")
    summary = "after {triggers}, hold the stop until `{command}` has passed"

    @classmethod
    def spares_pause(cls, trigger: Trigger) -> bool:
        """The rule is about what must follow an edit, so the edit itself is right."""
        return triggers.kind_of(trigger).value in ("glob", "pattern")

    def on_turn(self, situation: Situation) -> None:
        self.note(passed=False, armed=bool(self.fired(situation, "prompt", "skill")))

    def on_skill(self, situation: Situation) -> None:
        if self.fired(situation, "skill"):
            self.note(armed=True)

    def on_action(self, situation: Situation) -> str:
        # What an edit changes can be seen only before it is made.
        if triggers.looks_at_content(self.gate) and any(hit.path for hit in self.fired(situation, "action")):
            self.note(armed=True)
        return ""

    def on_result(self, situation: Situation, step: Step, record: CallRecord) -> None:
        self.note_result(situation, step, edits_count=True)
        if not self.progress.armed and self.fired(situation, "error", "action"):
            self.note(armed=True)

    def on_stop(self, situation: Situation, can_hold: bool) -> str:
        reason = ""
        if not self.progress.passed and (
            self.progress.armed or self.fired(situation, "stop") or self.fired_in_files(situation)
        ):
            check = code_span(self.gate.command)
            when = "after your last edit" if self.audience.has_edited() else "first"
            need = f"Do not stop yet: {check} must pass {when}.{self.audience.how_to_run(self.gate.command)}"
            need += " If it cannot pass, tell the user why."
            reason = self.hold(need, can_hold, f"{check} has not passed")
        if not reason:
            self.note(armed=False)
        return reason


KINDS: dict[str, type[GateKind]] = {"deny": Deny, "ask": Ask, "rewrite": Rewrite, "require": Require, "verify": Verify}


def kind_of(gate: Gate) -> type[GateKind]:
    """Look up the gate's kind. One from a later release does nothing."""
    return KINDS.get(gate.kind, GateKind)


def shown(command: str) -> str:
    """Quote a command of the agent's, which may hold a secret."""
    from hardwon.sanitize.storable import redact_and_clip

    return code_span(redact_and_clip(command, 500))


def _places(hits: list[Hit]) -> str:
    from hardwon.checks.places import listed

    return listed(hits)
