"""What the model has said and the person has decided, so that nothing is asked twice and a stopped run can go on.

It is a file beside the store, shared by a clone's worktrees. It quotes no recording: a hit is known by a checksum.
"""

import os
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from hardwon.adoption.answers import Terms
from hardwon.core.errors import InvalidInputError
from hardwon.core.project import make_private_folder
from hardwon.store.files import locked, write_text
from hardwon.store.workspace import Workspace


class Proposal(BaseModel):
    """One rule, and what the model has made of it so far."""

    id: str
    places: list[str]
    """The keys of the passages that state it. It lapses when one of them is gone."""
    rule: str
    topic: str = ""
    terms: Terms
    replaces: str = ""
    """The adopted lesson that it brings up to date."""
    refusal: str = ""
    """Why `refused`, or else `terms`, cannot work."""
    refused: Terms | None = None
    """A revision that could not work, while `terms` are the last that did."""
    rounds: int = 0
    is_judged: bool = False
    """Whether the model has read a sample of the hits of these very terms."""
    verdicts: dict[str, bool] = {}
    """Whether each hit that it has read, under any terms, broke the rule."""
    was_a_check: bool = False
    decision: Literal["", "accepted", "skipped"] = ""
    lesson: str = ""
    """The one that it was filed as."""

    @property
    def is_open(self) -> bool:
        return self.terms.sort != "left" and not self.decision


class Remark(BaseModel):
    """Two places that contradict each other, or one that prescribes a command."""

    places: list[str]
    text: str


class Ledger(BaseModel):
    read: set[str] = set()
    proposals: list[Proposal] = []
    contradictions: list[Remark] = []
    commands: list[Remark] = []


def load(workspace: Workspace) -> Ledger:
    try:
        return Ledger.model_validate_json(Path(workspace.adoption_file).read_bytes())
    except FileNotFoundError:
        return Ledger()
    except ValidationError as error:
        raise InvalidInputError(
            f"{workspace.adoption_file} is damaged. It only saves model calls: `hardwon adopt --again` replaces it."
        ) from error


def save(workspace: Workspace, ledger: Ledger) -> None:
    make_private_folder(os.path.dirname(workspace.adoption_file))
    with locked(workspace.adoption_file):
        write_text(workspace.adoption_file, ledger.model_dump_json(exclude_defaults=True))
