"""What changed between a failure and a later success at the same goal."""

from hardwon.recovery import commands, tools
from hardwon.recovery.fix import Explanation
from hardwon.state.call import Record


def explain(failure: Record, between: list[Record], success: Record) -> Explanation:
    if failure.command and success.command:
        return commands.explain(failure, between, success)
    if not failure.command and not success.command:
        return tools.explain(failure, between, success)
    return Explanation(reached=False)
