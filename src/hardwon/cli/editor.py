"""Has the person change a lesson in their editor."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from hardwon.cli.consent import answer_to
from hardwon.cli.output import errors
from hardwon.core.errors import InvalidInputError
from hardwon.core.lesson import Lesson
from hardwon.lessonfile.entries.plain_text import from_plain_text, to_plain_text

Result = TypeVar("Result")


def edit_until_it_works(lesson: Lesson, apply: Callable[[Lesson], Result]) -> Result | None:
    """Pass the edited lesson to `apply`, which may refuse it. None if the person changes nothing, or gives up."""
    text = to_plain_text(lesson)
    while True:
        try:
            text = _in_editor(text)
            edited = from_plain_text(text, lesson)
            return None if edited == lesson else apply(edited)
        except InvalidInputError as error:
            errors.print(f"  {error}", style="red")
        if (answer_to("  Edit it again? [y/N]") or "").lower() not in ("y", "yes"):
            return None


def _in_editor(text: str) -> str:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    with tempfile.TemporaryDirectory(prefix="hardwon-") as folder:
        path = Path(folder, "lesson.txt")
        path.write_text(text, encoding="utf-8")
        try:
            subprocess.run([*shlex.split(editor, posix=os.name != "nt"), str(path)], check=True)
            return path.read_text(encoding="utf-8-sig")
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            raise InvalidInputError(f"Editing with `{editor}` failed: {error}. Set EDITOR to another.") from error
