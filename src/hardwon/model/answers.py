"""The shapes that a model's answers must have."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, WithJsonSchema, model_validator

from hardwon.core.diagnosis import LABELS

_LabelOrNone = Literal["none", *LABELS]  # type: ignore[valid-type]


class Verdict(BaseModel):
    label: _LabelOrNone
    evidence: Annotated[str | None, WithJsonSchema({"type": "string", "maxLength": 300})] = ""

    @model_validator(mode="after")
    def _has_evidence(self) -> Self:
        if self.label != "none" and not (self.evidence or "").strip():
            raise ValueError("a diagnosis needs evidence")
        return self


class Verification(BaseModel):
    recovered: bool


class Wording(BaseModel):
    rule: Annotated[str, Field(max_length=400)]
    """Empty when there is nothing to keep."""
