"""Offers as lessons the corrections that an agent saves in its host's own memory, where they check nothing."""

import os
import re

from hardwon.capture import inbox
from hardwon.core.lesson import Lesson
from hardwon.core.step import Advice, Step
from hardwon.instructions import disk, markup
from hardwon.lessonfile.drafts import sanitize_lesson
from hardwon.loop.advisor import Advisor
from hardwon.sanitize.storable import redact_and_clip
from hardwon.text.words import clip, fingerprint

_NUDGE = (
    "You saved a correction in your own memory, where nothing checks that it is kept. Call hardwon's `remember` with "
    "that rule too, the user's words as `quote`, and a `when` trigger with examples. "
    "If the user never said it, do nothing."
)


def offer(advisor: Advisor, step: Step, can_file: bool) -> Advice | None:
    """Keep for review each correction that this call wrote to the host's memory, and ask the agent to file it."""
    workspace, state = advisor.workspace, advisor.state
    if not workspace.has_files:  # the stand-in for a store that is away
        return None
    is_new = False
    for path in _memories_written(advisor, step):
        if not (draft := _correction_in(path)):
            continue
        earlier = workspace.lessons.get(draft.id)
        if inbox.add_from_memory(workspace, state.run, draft):
            is_new = is_new or not earlier
            # The person accepts what they were shown, so new words are shown again.
            if not earlier or earlier.rule != draft.rule:
                workspace.runs.add_notice(state.run, _notice(draft))
    may_ask = can_file and advisor.settings.nudge and not state.agent  # a subagent has not heard the person
    return advisor.advise([], _NUDGE) if is_new and may_ask else None


def _memories_written(advisor: Advisor, step: Step) -> list[str]:
    root = advisor.workspace.project.root
    host = advisor.workspace.host_files.get(advisor.host)
    folder = host.memory(root)[0] if host and host.memory else ""
    if not folder:
        return []
    written = (place for role, place in advisor.situation(step).files if role == "write")
    paths = dict.fromkeys(os.path.realpath(os.path.join(root, place)) for place in written if "\0" not in place)
    return [path for path in paths if path.endswith(".md") and disk.inside(path, os.path.realpath(folder))]


def _correction_in(path: str) -> Lesson | None:
    """Read a memory as a candidate, if it is feedback. Its id is the file's, whatever the file comes to say."""
    raw = disk.content_or_nothing(path)
    fields = markup.front_matter(raw)
    if markup.items(fields.get("type", [])) != ["feedback"]:
        return None
    body = re.sub(r"\[\[([^\[\]]*)\]\]", r"\1", markup.cleaned(raw))
    fact, *labelled = re.split(r"\*\*(Why|How to apply)(?::\*\*|\*\*:)", body)
    parts = dict(zip(labelled[::2], labelled[1::2], strict=True))
    fact = fact.strip() or markup.scalar(fields.get("description", []))
    rule = " ".join(f"{fact} {parts.get('How to apply', '')}".split())
    if not any(map(str.isalnum, rule)):
        return None
    rule, cause = (redact_and_clip(text.strip(), inbox.CANDIDATE_LENGTH) for text in (rule, parts.get("Why", "")))
    draft = sanitize_lesson(Lesson(rule, cause=cause, status="candidate", reviewed=False, origin="agent"))
    return draft._replace(id=f"{fingerprint(path):08x}")


def _notice(draft: Lesson) -> str:
    return (
        f'The agent saved this in its own memory: "{clip(draft.rule, 100)}" '
        f"To make it a lesson: hardwon review --accept {draft.id}"
    )
