"""A JSON Lines file that only grows, so that a run can be stopped at any moment and taken up again."""

import json
import threading
from pathlib import Path


class Ledger:
    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        # What follows the last line end was cut off in mid-write, and is written over.
        *lines, self._torn = (path.read_bytes() if path.exists() else b"").split(b"\n")
        self.rows: list[dict] = [json.loads(line) for line in lines if line.strip()]

    def find(self, **fields: object) -> dict | None:
        return next((row for row in self.rows if fields.items() <= row.items()), None)

    def add(self, row: dict) -> dict:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._lock, self._path.open("ab") as file:
            if self._torn:
                file.truncate(file.tell() - len(self._torn))
                self._torn = b""
            file.write(json.dumps(row, separators=(",", ":")).encode() + b"\n")
            self.rows.append(row)
        return row
