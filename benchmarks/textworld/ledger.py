"""A JSON Lines file that only grows, so that a run can be stopped at any moment and taken up again."""

import json
import threading
from pathlib import Path


class Ledger:
    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        # What follows the last line end was cut off in mid-write, and is written over.
        self._whole = path.read_bytes().rpartition(b"\n")[0] if path.exists() else b""
        self._is_mended = False
        self.rows: list[dict] = [json.loads(line) for line in self._whole.splitlines() if line.strip()]

    def find(self, **fields: object) -> dict | None:
        return next((row for row in self.rows if fields.items() <= row.items()), None)

    def add(self, row: dict) -> dict:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._lock, self._path.open("ab") as file:
            if not self._is_mended:
                file.truncate(len(self._whole) + bool(self._whole))
                self._is_mended = True
            file.write(json.dumps(row, separators=(",", ":")).encode() + b"\n")
            self.rows.append(row)
        return row
