"""Phoenix's table of spans. Its own code stores and queries OpenInference's spans, with no server."""

import asyncio
import base64
import json
import re
import tempfile

from google.protobuf.json_format import Parse
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData
from phoenix.client.helpers.spans import dataframe_to_spans
from phoenix.db.engines import create_engine
from phoenix.db.insertion.span import insert_span
from phoenix.trace.dsl import SpanQuery
from phoenix.trace.otel import decode_otlp_span
from sqlalchemy.ext.asyncio import AsyncSession


def phoenix(scripts, out):
    with tempfile.TemporaryDirectory() as folder:
        engine = create_engine(f"sqlite:///{folder}/phoenix.db")
        table = asyncio.run(_table(engine, (out / "openinference-langchain.otlp.jsonl").read_text()))
    table.to_json(out / "phoenix-dataframe.jsonl", orient="records", lines=True)
    (out / "phoenix-spans.json").write_text(json.dumps({"data": dataframe_to_spans(table)}, default=str))


async def _table(engine, otlp):
    otlp = re.sub(r'(?<=Id":")[0-9a-f]{16,32}', lambda id: base64.b64encode(bytes.fromhex(id[0])).decode(), otlp)
    resources = (each for line in otlp.splitlines() for each in Parse(line, TracesData()).resource_spans)
    async with AsyncSession(engine) as session:
        for span in (span for resource in resources for scope in resource.scope_spans for span in scope.spans):
            await insert_span(session, decode_otlp_span(span), "shop")
        table = await session.run_sync(SpanQuery(), project_name="shop", limit=100_000)
    await engine.dispose()
    return table
