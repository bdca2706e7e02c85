"""What an event is likely to read from a server. It is all fetched by the message that takes the run's lock.

A read that is not listed here still works, and costs a round trip. `tests/store/test_round_trips.py` counts them.
"""

from hardwon.core.step import Step
from hardwon.store import all_tenants
from hardwon.store.database import Read
from hardwon.store.workspace import Workspace


def likely_reads(workspace: Workspace, run: str, steps: list[Step]) -> list[Read]:
    reads = workspace.runs.reads_of_state(run, {step.agent for step in steps}, workspace.settings.calls_kept)
    reads += [*all_tenants.READS, *workspace.index.reads()]
    if any(step.kind != "action" for step in steps):
        reads += workspace.runs.reads_of_notices(run)
    if any(step.kind != "request" for step in steps):
        reads += [*workspace.gates.reads(run), *workspace.runs.reads_of_history(run)]
    return reads
