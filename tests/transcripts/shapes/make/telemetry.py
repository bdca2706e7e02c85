"""Collects what OpenTelemetry's SDK is given, and writes it as OTLP JSON."""

import base64

from conversations import write
from google.protobuf.json_format import MessageToDict
from opentelemetry.exporter.otlp.proto.common._log_encoder import encode_logs
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

_BATCH = 5


class Telemetry:
    def __init__(self):
        resource = Resource({"service.name": "shop"})
        self._spans, self._logs = InMemorySpanExporter(), InMemoryLogRecordExporter()
        self.tracers = TracerProvider(resource=resource, span_limits=SpanLimits(max_span_attributes=10_000))
        self.tracers.add_span_processor(SimpleSpanProcessor(self._spans))
        self.loggers = LoggerProvider(resource=resource)
        self.loggers.add_log_record_processor(SimpleLogRecordProcessor(self._logs))

    @property
    def spans(self):
        return self._spans.get_finished_spans()

    def turn(self, script):
        """The span that an application puts round each turn."""
        attributes = script.metadata | {"session.id": script.id, "success": script.success}
        return self.tracers.get_tracer("shop").start_as_current_span("turn", attributes=attributes)

    def write_otlp(self, path):
        """Write a batch on each line, as the collector's file exporter does."""
        batches = [
            encode(items[start : start + _BATCH])
            for encode, items in ((encode_spans, self.spans), (encode_logs, self._logs.get_finished_logs()))
            for start in range(0, len(items), _BATCH)
        ]
        write(path, (_hex_ids(MessageToDict(batch, use_integers_for_enums=True)) for batch in batches))

    def write_console(self, path):
        """Write as the SDK's console exporters do."""
        path.write_text("".join(each.to_json() + "\n" for each in (*self.spans, *self._logs.get_finished_logs())))


def _hex_ids(value):
    """OTLP JSON differs from protobuf's own JSON in this."""
    if isinstance(value, list):
        return [*map(_hex_ids, value)]
    if not isinstance(value, dict):
        return value
    ids = ("traceId", "spanId", "parentSpanId")
    return {key: base64.b64decode(each).hex() if key in ids else _hex_ids(each) for key, each in value.items()}
