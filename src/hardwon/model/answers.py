"""The shapes that a model's answers must have."""

import json
from typing import Annotated, Literal, Self, TypeVar

from pydantic import BaseModel, Field, ValidationError, WithJsonSchema, model_validator

from hardwon.core.diagnosis import LABELS
from hardwon.core.errors import ModelError

Shape = TypeVar("Shape", bound=BaseModel)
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


def parsed(shape: type[Shape], reply: object) -> Shape:
    """Read a reply, as text or as data. Raises ModelError if it does not have the shape."""
    try:
        if isinstance(reply, dict):  # through JSON, which refuses what could not be written down again
            return shape.model_validate_json(json.dumps(reply, default=str))
        if not isinstance(reply, str):
            return shape.model_validate(reply, from_attributes=True)
        text = reply.rpartition("</think>")[2]  # models like to fence their JSON, or introduce it
        return shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"]))
        fault = f"{place[:80]}: {first['msg']}" if place else first["msg"]
        raise ModelError(f"The model's answer is not the JSON that was asked for ({fault}).") from None
