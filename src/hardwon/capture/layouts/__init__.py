"""Read lessons files in the layouts that people already keep them in.

`outline` turns the text into headings and blocks. `sections` and `grouping` decide where each lesson begins and ends, and
`draft` makes a `Lesson` of it. `labels`, `titles` and `boilerplate` hold the wording that those decisions rest on.
"""

from hardwon.capture.layouts.boilerplate import is_instructions, is_skill
from hardwon.capture.layouts.draft import to_lesson
from hardwon.capture.layouts.outline import read_outline
from hardwon.capture.layouts.sections import Context, Keep, find_drafts
from hardwon.lesson import Lesson

__all__ = ["read_lessons"]


def read_lessons(text: str) -> list[Lesson]:
    """The lessons in a Markdown or plain text file, in its order, with only the fields that the file gives."""
    root, front_matter = read_outline(text)
    keep: Keep = "all"
    if is_instructions(root, front_matter):
        # A skill's steps are commands too, but they hold only while it runs.
        keep = "nothing" if is_skill(front_matter) else "directives"
    return [lesson for draft in find_drafts(root, Context(keep)) if (lesson := to_lesson(draft))]
