"""Converting by a JSON Schema gives what Pydantic gives."""

import json
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Literal

import pytest
from pydantic import BaseModel, ValidationError, create_model

from hardwon.guard.arguments import as_declared, as_served


class Card(BaseModel):
    kind: Literal["card"]
    code: str
    keep: bool = True


class Cash(BaseModel):
    kind: Literal["cash"]
    code: int


class Tree(BaseModel, extra="allow"):
    size: int = 1
    below: list["Tree"] = []


SCALARS = [True, False, 0, 1, 7, 2.0, 2.5, "true", "No", "1", "007", " 12 ", "1_000", "3.0", "1e3", "", "x", None]
SCALARS += ["2030-01-02", "2030-01-02T00:00:00", "2030-01-02 03:04Z", 86_400]
VALUES = [*SCALARS, *([each, each] for each in SCALARS), *({"a": each} for each in SCALARS)]
VALUES += [{"kind": kind, "code": "12"} for kind in ("card", "cash")] + [{"below": [{"size": "2"}, {}]}]
TYPES = [bool, int, float, str, date, datetime, Any, int | None, int | str, bool | float, Literal["1", "x"]]
TYPES += [list[int], dict[str, bool], tuple[int, str], list[float] | None, Card | Cash, Tree]


@pytest.mark.parametrize("kind", TYPES, ids=str)
def test_it_agrees_with_pydantic_wherever_that_accepts_the_value(kind):
    model = create_model("Arguments", value=(kind, ...))
    schema, pairs = model.model_json_schema(), []
    for value in VALUES:
        ours = as_declared({"value": value}, schema)
        with suppress(ValidationError):
            pairs.append((ours, model(value=value).model_dump(mode="json")))
    assert pairs
    for ours, theirs in pairs:
        assert (ours, json.dumps(ours).count("true")) == (theirs, json.dumps(theirs).count("true"))


def test_what_does_not_fit_stays_and_null_is_not_added():
    properties = {"n": {"type": "number"}, "m": {"type": "integer"}, "note": {"default": None}}
    args = {"n": "nan", "m": "six", "extra": "1"}
    assert as_declared(args, {"properties": properties}) == args


@pytest.mark.parametrize(
    "schema",
    [{"$ref": "#"}, {"properties": []}, {"properties": {"a": {"anyOf": 3}}}, {"properties": {"a": {"$ref": "#/x/y"}}}],
)
def test_a_faulty_schema_changes_nothing(schema):
    assert as_declared({"a": "1"}, schema) == {"a": "1"}


@pytest.mark.parametrize(("kind", "expected"), [(Decimal, 9.5), (Decimal | None, 9.5), (str | float, "9.50")], ids=str)
def test_a_decimal_is_a_number(kind, expected):
    schema = create_model("Arguments", value=(kind, ...)).model_json_schema()
    assert as_declared({"value": "9.50"}, schema) == {"value": expected}


def test_no_default_stands_in_for_a_value_under_another_spelling_of_its_name():
    schema = {"properties": {"isVip": {"default": False}, "age": {"default": 30}}}
    assert as_declared({"is_vip": True}, schema) == {"is_vip": True, "age": 30}


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        (list[int], '["1", 2]', [1, 2]),
        (Card | Cash, '{"kind": "cash", "code": "7"}', {"kind": "cash", "code": 7}),
        (float | None, "null", None),
        *((kind, "[1]", "[1]") for kind in (str, str | list[int], int, Any)),
        (list[int], "[1", "[1"),
    ],
    ids=str,
)
def test_a_server_parses_json_where_no_text_is_allowed(kind, text, expected):
    schema = create_model("Arguments", value=(kind, ...)).model_json_schema()
    assert as_served({"value": text}, schema) == {"value": expected}
