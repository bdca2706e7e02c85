"""What changed between a failure and a later success at the same goal."""

from hardwon.recovery import commands, tools
from hardwon.recovery.fix import Explanation
from hardwon.state.call import CallRecord


def explain(failure: CallRecord, between: list[CallRecord], success: CallRecord) -> Explanation:
    if failure.command and success.command:
        return commands.explain(failure, between, success)
    if not failure.command and not success.command:
        return tools.explain(failure, between, success)
    return Explanation(reached=False)
