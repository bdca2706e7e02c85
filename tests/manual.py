"""Read the examples out of the manual's pages."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return _blocks_in(page.read_text(), language)


def commands(page):
    return commands_in(page.read_text())


def commands_in(text):
    """The `hardwon` commands of the shell blocks, with continued lines joined."""
    lines = (line for block in _blocks_in(text, "sh") for line in re.sub(r" \\\n\s*", " ", block).splitlines())
    return [line for line in lines if line.startswith("hardwon ")]


def arguments(command):
    """What a real shell makes of the command, so that a mistake in its quoting shows."""
    script = f"hardwon() {{ printf '%s\\0' \"$@\"; }}\n{command}"
    return subprocess.run(["sh", "-c", script], check=True, capture_output=True, text=True).stdout.split("\0")[:-1]


def _blocks_in(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
