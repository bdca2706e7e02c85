"""The shapes of the model's answers. They only hold the data: `drafting.py` decides whether a check can work."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, model_validator

Sort = Literal["check", "reminder", "left"]


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Texts = Annotated[list[str], BeforeValidator(_listed)]
Examples = Annotated[list[str | dict[str, Any]], BeforeValidator(_listed)]


class _Answer(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, fields: Any) -> Any:
        return (
            {name: value for name, value in fields.items() if value is not None} if isinstance(fields, dict) else fields
        )


class Linter(_Answer):
    file: str
    setting: str


class Terms(_Answer):
    sort: Sort
    reason: str = ""
    when: Texts = []
    only: Texts = []
    unless: Texts = []
    breaks: Examples = []
    allows: Examples = []
    linter: Linter | None = None


class Rule(Terms):
    file: str
    lines: Annotated[list[int], BeforeValidator(_listed), Field(min_length=1)]
    rule: str
    topic: str = ""
    replaces: str = ""


class Contradiction(_Answer):
    file: str
    line: int
    other_file: str
    other_line: int
    why: str


class Prescribed(_Answer):
    file: str
    line: int
    command: str


class Listing(_Answer):
    rules: list[Rule]
    contradictions: list[Contradiction] = []
    commands: list[Prescribed] = []


class Verdict(_Answer):
    hit: str
    why: str = ""
    broken: bool


class Repair(_Answer):
    id: str
    hits: list[Verdict] = []
    revised: Terms | None = None


class Repairs(_Answer):
    checks: list[Repair]
