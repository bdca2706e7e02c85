"""A whole store as JSON Lines, which either engine can write and read.

A header comes first. Then, for each tenant, its name and its tables, each as its columns followed by its rows. The last
line counts the rows, so that a file that was cut short is known for one.
"""

import gzip
import json
import os
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import groupby
from typing import Any

from hardwon.core.errors import InvalidInputError, StoreError
from hardwon.core.json_limits import MAX_DEPTH, usable
from hardwon.lessonfile.reconcile import publish
from hardwon.store import tables
from hardwon.store.files import replacing
from hardwon.store.sqlite import SCHEMA_VERSION
from hardwon.store.workspace import Workspace
from hardwon.transcripts.files import MAX_EXPANSION, expands_too_far

Opener = Callable[[str], AbstractContextManager[Workspace]]
_FORMAT = "hardwon dump"
_LONGEST_LINE = 4 * 2**20
_NUMBERED = ("versions", "version"), ("lessons", "number"), ("alarms", "number"), ("model_calls", "number")
_PAGE = 5_000


def dump(path: str, tenants: Iterable[str], opened: Opener) -> dict[str, int]:
    """Returns how many rows each table had. Each tenant is seen at one moment."""
    counts: Counter[str] = Counter()
    with replacing(path) as draft:
        os.chmod(draft, 0o600)
        with (gzip.open if path.endswith(".gz") else open)(draft, "wt", encoding="utf-8") as file:
            print(json.dumps({"format": _FORMAT, "schema": SCHEMA_VERSION}), file=file)
            for tenant in tenants:
                print(json.dumps({"tenant": tenant}), file=file)
                with opened(tenant) as workspace, workspace.database.snapshot():
                    for table, columns in _dumped().items():
                        print(json.dumps({"table": table, "columns": columns}), file=file)
                        for row in workspace.database.stream(
                            f"SELECT {', '.join(columns)} FROM {table} ORDER BY rowid"
                        ):
                            # SQLite has no booleans, and the file is the same whichever engine wrote it.
                            print(json.dumps([int(v) if isinstance(v, bool) else v for v in row]), file=file)
                            counts[table] += 1
            print(json.dumps({"rows": counts.total()}), file=file)
    return dict(counts)


def load(path: str, opened: Opener, only: str, replace: bool) -> dict[str, int]:
    """Each tenant whole or not at all, and none until the file and every destination have been checked.

    With `only`, that tenant's part or, from a dump of one tenant, all of it.
    """
    found = list(dict.fromkeys(tenant for tenant, _, _ in _rows(path)))
    if only and only not in found and len(found) > 1:
        raise InvalidInputError(f"{path} has several tenants, and {only!r} is not one of them.")
    targets = {tenant: only or tenant for tenant in found if not only or tenant == only or len(found) == 1}
    for tenant in [] if replace else targets.values():
        with opened(tenant) as workspace:
            _require_room(workspace)
    counts: Counter[str] = Counter()
    for tenant, rows in groupby(_rows(path), lambda row: row[0]):
        if tenant in targets:
            with opened(targets[tenant]) as workspace, workspace.database.transaction():
                counts += _fill(path, workspace, rows)
    return dict(counts)


def _dumped() -> dict[str, list[str]]:
    return {table: columns for table, columns in tables.columns().items() if table not in tables.LOCAL}


def _require_room(workspace: Workspace) -> None:
    """What was only read from the lessons file will be read from it again."""
    database, unfiled = workspace.database, "id NOT IN (SELECT lesson FROM entries WHERE state = 'present')"
    used = (f"lessons WHERE {unfiled}", "runs", "failures", "trials", "outcomes", "gates")
    if any(database.rows(f"SELECT 1 FROM {table} LIMIT 1") for table in used):
        whose = f"Tenant {database.tenant!r} in " * bool(database.tenant)
        raise InvalidInputError(f"{whose}{database.location} is not empty. Load with --replace to overwrite it.")


def _fill(path: str, workspace: Workspace, rows: Iterable[tuple[str, tuple[str, ...], list[Any]]]) -> Counter[str]:
    database, counts = workspace.database, Counter[str]()
    tables.clear(database)
    for (table, *columns), group in groupby(rows, lambda row: row[1]):
        database.insert_all(table, columns, (row for _, _, row in group))
        counts[table] = database.value(f"SELECT count(*) FROM {table}")
    database.count_from(max(database.value(f"SELECT max({key}) FROM {table}") or 0 for table, key in _NUMBERED))
    needs_a_file, after = workspace.has_files and not os.path.exists(workspace.lessons_path), 0
    try:
        while page := workspace.lessons.numbered(after, _PAGE):
            workspace.index.add((number, lesson) for number, _, lesson in page)
            after = page[-1][0]
        workspace.gates.in_force()
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise InvalidInputError(f"{path} holds a damaged lesson or gate. Nothing was changed.") from error
    if needs_a_file:
        publish(workspace, [each for each in workspace.lessons.active() if each.reviewed and each.scope == "project"])
    workspace.spool.keep_gates(workspace.gates.last_seen)
    return counts


def _rows(path: str) -> Iterator[tuple[str, tuple[str, ...], list[Any]]]:
    """Each with its tenant, and its table's name and columns."""
    lines, tenant, table, count = _lines(path), "", tuple[str, ...](), 0
    header = next(lines, None)
    if not isinstance(header, dict) or header.get("format") != _FORMAT or not isinstance(header.get("schema"), int):
        raise InvalidInputError(f"{path} was not written by `hardwon dump`.")
    if header["schema"] > SCHEMA_VERSION:
        raise StoreError(f"{path} was written by a newer hardwon. Upgrade this one; nothing was changed.")
    for number, line in enumerate(lines, 2):
        match line:
            case [*row] if len(row) == len(table) - 1 and all(map(_fits_a_column, row)):
                count += 1
                yield tenant, table, row
            case {"tenant": str(tenant)}:
                table = ()
            case {"table": str(name), "columns": [*columns]} if columns and all(
                c in _dumped().get(name, ()) for c in columns
            ):
                table = (name, *columns)
            case {"rows": rows} if rows == count:
                return
            case _:
                raise InvalidInputError(f"{path} is damaged at line {number}. Nothing was changed.")
    raise InvalidInputError(f"{path} is cut short. Nothing was changed.")


def _fits_a_column(value: object) -> bool:
    return -(2**63) <= value < 2**63 if isinstance(value, int) else isinstance(value, str | float | None)


def _lines(path: str) -> Iterator[Any]:
    def refusal(reason: str) -> InvalidInputError:
        return InvalidInputError(f"{path} {reason}. Nothing was changed.")

    try:
        size, unpacked = os.path.getsize(path), 0
        with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE + 1), ""), 1):
                if len(line) > _LONGEST_LINE:
                    raise refusal(f"has over {_LONGEST_LINE:,} characters in line {number}")
                if expands_too_far(size, unpacked := unpacked + len(line)):
                    raise refusal(f"unpacks to over {MAX_EXPANSION} times its size, so unpack it first")
                yield usable(json.loads(line), line)
    except InvalidInputError:
        raise
    except RecursionError:
        raise refusal(f"is nested over {MAX_DEPTH} levels deep") from None
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise refusal("is not a whole `hardwon dump`") from error
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read: {error.strerror}.") from error
