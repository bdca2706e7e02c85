"""Logs in which a run is spread over many records. Each becomes a `Span`, and the spans are gathered into runs."""
