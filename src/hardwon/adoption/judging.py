"""Which of a check's hits the model reads, and whether they held up."""

from collections import defaultdict
from itertools import chain, zip_longest
from typing import Any

from hardwon.adoption.ledger import Proposal
from hardwon.adoption.policy import conversations
from hardwon.recordings.hits import PastHit
from hardwon.sanitize.storable import redact_and_clip
from hardwon.text.words import fingerprint

MOST_HITS = 10  # of one check, in one question
_SHARE_TRUE = 0.8
_EARLIER = 12
_FILES = 12


def id_of(hit: PastHit) -> str:
    return f"{fingerprint(f'{hit.run} {hit.agent} {hit.step} {hit.on}'):08x}"


def unread(proposal: Proposal, hits: list[PastHit]) -> list[PastHit]:
    """Order the hits that have no verdict so that any first few are a fair sample, and no one run fills it."""
    by_run = defaultdict(list)
    for hit in sorted(hits, key=id_of):
        if id_of(hit) not in proposal.verdicts:
            by_run[hit.run].append(hit)
    return [hit for hit in chain.from_iterable(zip_longest(*by_run.values())) if hit]


def verdicts_on(proposal: Proposal, hits: list[PastHit]) -> list[bool]:
    return [proposal.verdicts[id] for id in map(id_of, hits) if id in proposal.verdicts]


def is_sampled(proposal: Proposal, hits: list[PastHit]) -> bool:
    """Whether enough of these hits have been read. A few verdicts do not speak for the many that have come since."""
    read = len(verdicts_on(proposal, hits))
    return read == len(hits) or (
        bool(proposal.judged) and (read >= MOST_HITS or len(hits) <= 2 * proposal.judged_among)
    )


def has_held_up(proposal: Proposal, hits: list[PastHit]) -> bool:
    """Whether four in five of the hits that were read broke the rule.

    With no hit, a check has raised no false alarm. But a repair that has lost all the true ones has not mended it.
    """
    verdicts = verdicts_on(proposal, hits) or proposal.judged
    if not verdicts:
        return not hits and not any(proposal.verdicts.values())
    return is_sampled(proposal, hits) and sum(verdicts) >= _SHARE_TRUE * len(verdicts)


def for_the_model(hit: PastHit) -> dict[str, Any]:
    if (around := hit.surroundings) and around.conversation:
        *earlier, step = around.conversation
        at = conversations.call_in_words(step) if step.tool else "the stop, after the agent's last reply"
        return {"hit": id_of(hit), "conversation": conversations.transcript(earlier, step), "fired at": at}
    fields: dict[str, Any] = {"hit": id_of(hit), "the user had asked": hit.prompt}
    if around:
        fields["earlier calls, oldest first"] = [redact_and_clip(call, 200) for call in around.earlier[-_EARLIER:]]
        fields["files changed in this turn"] = [redact_and_clip(path, 200) for path in around.changed[:_FILES]]
    fields |= {"fired at": "the stop" if hit.on == "stop" else hit.line, "because": hit.why}
    fields |= {"in the folder": hit.folder, "turned down before it ran, so judge the attempt": hit.turned_down}
    if around and (near := redact_and_clip(around.near, 700)) != hit.line:
        fields["final reply" if hit.on == "stop" else "in context"] = near
    return {name: value for name, value in fields.items() if value}
