"""Reads what a host printed when it was run headless."""

import json
from collections.abc import Iterator
from contextlib import suppress
from subprocess import CompletedProcess
from typing import Any

from hardwon.core.errors import ModelError

# What commander, clap and yargs say of an option that they do not have.
_UNKNOWN_OPTION = ("unknown option", "unexpected argument", "unknown argument")


def objects_in(text: str) -> Iterator[dict[str, Any]]:
    """Each JSON object that begins a line. Launchers and warnings may print round them."""
    decoder, position = json.JSONDecoder(), 0
    text = f"\n{text}"
    while (position := text.find("\n{", position) + 1) > 0:
        with suppress(ValueError, RecursionError):
            value, position = decoder.raw_decode(text, position)
            yield value


def failure(done: CompletedProcess[str]) -> ModelError:
    """Why a host ended without its usual report."""
    lines = [line.strip() for line in done.stderr.splitlines() if line.strip()]
    if unknown := next((line for line in lines if any(words in line.lower() for words in _UNKNOWN_OPTION)), ""):
        return ModelError(f"This release is too old for an option that hardwon needs. Update it. It said: {unknown}")
    said = next((line for line in lines if "error" in line.lower()), lines[-1] if lines else "nothing.")
    return ModelError(f"It ended with status {done.returncode}, and said: {said}")
