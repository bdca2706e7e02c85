"""Evaluates expressions for one step."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Protocol

from hardwon.core.plain_values import leaves
from hardwon.matching.cel import library, loops
from hardwon.matching.cel.fields import EarlierCall, counts_unfinished, pick
from hardwon.matching.cel.helpers import HELPERS
from hardwon.matching.cel.reads import reads_of

if TYPE_CHECKING:
    from cel.cel import Context

NOT_A_CONDITION = "it gives a value that is neither true nor false"
# The library's messages may quote a customer's data, so a failure is worded from its class alone.
_REASONS = {
    TypeError: "an operation does not take a value's type, as with a field of a text, or 1 + 0.5",
    IndexError: "a list has no item at that position",
    ZeroDivisionError: "it divides by zero",
    OverflowError: "a number is too large",
}
_OTHER_REASON = "a function does not take the value that it was given"
_NO_CALLS = "the run's earlier calls could not be read"
_NOT_KEPT = "a field of an earlier call was not kept: the check is newer than the call, or the field is too large"
_NO_PROMPT = "the prompt was not kept: the check is newer than the turn, or the prompt is too long"


class Run(Protocol):
    """What expressions can see of the run so far. None stands for what is not known."""

    context: Mapping[str, Any]

    def prompt_text(self) -> str | None: ...

    def earlier_calls(self, args: Mapping[str, Any]) -> Sequence[EarlierCall] | None: ...

    def calls_under_way(self, args: Mapping[str, Any]) -> Sequence[EarlierCall]: ...


class Evaluator:
    """The run's earlier calls are read only once for all of a step's expressions."""

    def __init__(
        self, tool: str, args: Mapping[str, Any], prompt: str, history: Run, assumed: Sequence[EarlierCall] = ()
    ) -> None:
        """`prompt` is given only if this step is the prompt. `assumed` calls are taken to have worked."""
        self._assumed = assumed
        self._tool = tool
        self._args = args
        self._prompt = prompt
        self._history = history
        self._outcomes: dict[str, bool | str] = {}
        self._turns = loops.Turns()
        self._expression = ""
        self._lack = ""
        """What the expression that is being evaluated reads, and is not known."""
        self._asked: set[str] = set()
        """The texts that it can take from the arguments."""
        self._cut_down: dict[int, Any] = {}
        """The results that it has looked up, by position. A loop may ask for them again."""

    def outcome(self, expression: str) -> bool | str:
        """Give whether the expression is true or, if it fails, why. The reason quotes nothing of the run."""
        if expression not in self._outcomes:
            self._expression, self._lack, self._asked, self._cut_down = expression, "", set(), {}
            self._outcomes[expression] = self._evaluated()
        return self._outcomes[expression]

    def at_worst(self, expression: str, fires_if: bool) -> bool | str:
        """Give the outcome now or, if that does not fire, once the calls that are under way have worked.

        So such a call counts towards a limit, and yet does not pass for a step that has to come first.
        """
        outcome = self.outcome(expression)
        if isinstance(outcome, str) or outcome == fires_if or not reads_of(expression).under("calls"):
            return outcome
        assumed = [call for call in self._under_way if counts_unfinished(expression, call.tool)]
        if not assumed:
            return outcome
        return Evaluator(self._tool, self._args, self._prompt, self._history, assumed).outcome(expression)

    def _evaluated(self) -> bool | str:
        context = self._context()
        self._turns.start()
        outcome = self._run(context, is_lenient=False)
        if isinstance(outcome, str) and isinstance(lenient := self._run(context, is_lenient=True), bool):
            outcome = lenient
        if self._turns.ran_out:
            return "it took too long"
        return (self._lack or outcome) if isinstance(outcome, str) else outcome

    def _run(self, context: "Context", is_lenient: bool) -> bool | str:
        try:
            value = library.compiled(loops.rewritten(self._expression, is_lenient)).execute(context)
        except (KeyboardInterrupt, SystemExit):
            raise
        except KeyError as error:
            key = str(error.args[0])
            return f"there is no field `{key}`" if f".{key}" in self._expression else "a map has no such key"
        except BaseException as error:  # a panic in the library is no `Exception`
            return _REASONS.get(type(error), _OTHER_REASON)  # type: ignore[arg-type]
        return value if isinstance(value, bool) else NOT_A_CONDITION

    def _context(self) -> "Context":
        """Give the variables that the expression reads. One that is not known fails only where it is needed."""
        reads = reads_of(self._expression)
        lookups = {"latest": partial(self._results, limit=1), "results": self._results}
        context: Context = library.extension().Context({"tool": self._tool}, HELPERS | self._turns.functions | lookups)
        if paths := reads.under("args"):
            context.add_variable("args", args := pick(self._args, paths))
            if reads.has_asked_keys:
                self._asked = {each for each in leaves(args, with_keys=True) if isinstance(each, str)}
        if reads.uses_calls:
            self._add_calls(context)
        if paths := reads.under("context"):
            context.add_variable("context", pick(self._history.context, paths))
        if reads.under("prompt"):
            if (prompt := self._prompt or self._history.prompt_text()) is None:
                self._lack = _NO_PROMPT
            else:
                context.add_variable("prompt", pick(prompt, reads.under("prompt")))
        return context

    def _add_calls(self, context: "Context") -> None:
        if self._calls is None:
            self._lack = _NO_CALLS
        elif not all(call.serves(self._expression) for call in self._calls):
            self._lack = _NOT_KEPT
        else:
            context.add_variable("calls", [call.as_read_by(self._expression, self._asked) for call in self._calls])

    @cached_property
    def _calls(self) -> Sequence[EarlierCall] | None:
        calls = self._history.earlier_calls(self._args)
        return [*calls, *self._assumed] if self._assumed and calls is not None else calls

    @cached_property
    def _under_way(self) -> Sequence[EarlierCall]:
        return self._history.calls_under_way(self._args)

    @cached_property
    def _worked(self) -> list[tuple[int, EarlierCall]]:
        """The calls that worked, each with its position, the latest first."""
        return [(position, call) for position, call in enumerate(self._calls or ()) if call.ok][::-1]

    def _results(self, tools: str | list[str], wanted: Mapping[str, Any] | None = None, limit: int = 0) -> object:
        """List the results of these tools' last calls that worked and had these arguments, the oldest first."""
        if self._calls is None:
            self._lack = _NO_CALLS
            return library.FAILURE
        found = []
        names = tools if isinstance(tools, list) else [tools]
        for position, call in self._worked:
            if call.tool not in names:
                continue
            if not call.serves(self._expression):
                self._lack = _NOT_KEPT
                return library.FAILURE
            if not wanted or wanted.items() <= call.fields.get("args", {}).items():
                if position not in self._cut_down:
                    self._cut_down[position] = call.part_for(self._expression, "result", self._asked)
                found.append(self._cut_down[position])
                if len(found) == limit:
                    break
        return found[::-1]
