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
from contextlib import AbstractContextManager, suppress
from itertools import groupby
from typing import IO, Any, NamedTuple, TypeGuard

from hardwon.core.errors import InvalidInputError, StoreError
from hardwon.core.json_limits import MAX_DEPTH, usable
from hardwon.lessonfile.publishing import publish
from hardwon.store import all_tenants, tables
from hardwon.store.checkouts import BULLETIN
from hardwon.store.database import ALL_TENANTS, Database
from hardwon.store.files import replacing
from hardwon.store.outputs import require_replaceable
from hardwon.store.sqlite import SCHEMA_VERSION
from hardwon.store.workspace import Workspace
from hardwon.transcripts.files import MAX_EXPANSION, expands_too_far

Opener = Callable[[str], AbstractContextManager[Workspace]]
_FORMAT = "hardwon dump"
_LONGEST_LINE = 4 * 2**20
_NUMBERED = ("versions", "version"), ("lessons", "number"), ("alarms", "number"), ("model_calls", "number")
_PAGE = 5_000


class _Row(NamedTuple):
    tenant: str
    table: str
    columns: tuple[str, ...]
    values: list[Any]


def dump(own: Workspace, path: str, tenants: Iterable[str], opened: Opener) -> dict[str, int]:
    """Write these tenants to a file, each as it is at one moment. Returns how many rows each table had."""
    require_replaceable(own, path, "dump", _starts_a_dump)
    counts: Counter[str] = Counter()
    open_file = gzip.open if path.endswith(".gz") else open
    with replacing(path) as draft:
        os.chmod(draft, 0o600)
        with open_file(draft, "wt", encoding="utf-8") as file:
            print(json.dumps({"format": _FORMAT, "schema": SCHEMA_VERSION}), file=file)
            for tenant in tenants:
                print(json.dumps({"tenant": tenant}), file=file)
                with opened(tenant) as workspace, workspace.database.snapshot():
                    counts.update(_dump_tables(workspace.database, file))
            print(json.dumps({"rows": counts.total()}), file=file)
    return dict(counts)


def _starts_a_dump(start: bytes) -> bool:
    with suppress(zlib.error):
        start = zlib.decompressobj(wbits=31).decompress(start)  # gzip, which may stop short
    try:
        return _is_header(json.loads(start.partition(b"\n")[0]))
    except (ValueError, RecursionError):
        return False


def _is_header(line: object) -> TypeGuard[dict[str, Any]]:
    return isinstance(line, dict) and line.get("format") == _FORMAT and isinstance(line.get("schema"), int)


def _dump_tables(database: Database, file: IO[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for table, columns in _dumped_tables().items():
        print(json.dumps({"table": table, "columns": columns}), file=file)
        for row in database.stream(f"SELECT {', '.join(columns)} FROM {table} ORDER BY rowid"):
            # SQLite has no booleans, and the file is the same whichever engine wrote it.
            print(json.dumps([int(value) if isinstance(value, bool) else value for value in row]), file=file)
            counts[table] += 1
    return counts


def load(path: str, opened: Opener, only: str, replace: bool) -> dict[str, int]:
    """Restore a dump, and return how many rows each table got.

    Each tenant is loaded whole or not at all, and none until the file and every destination have been checked.
    With `only`, that tenant gets its own part or, from a dump of one tenant, all of it.
    """
    found = list(dict.fromkeys(row.tenant for row in _read_rows(path)))
    if only == ALL_TENANTS and only not in found:
        raise InvalidInputError(f"{path} has no rules for all tenants, and a tenant's own lessons cannot become such.")
    if only not in ("", ALL_TENANTS):
        if found == [ALL_TENANTS]:
            raise InvalidInputError(f"{path} has only rules for all tenants. Load it with --all-tenants.")
        found = [tenant for tenant in found if tenant != ALL_TENANTS]
    if only and only not in found and len(found) > 1:
        raise InvalidInputError(f"{path} has several tenants, and {only!r} is not one of them.")
    targets = {tenant: only or tenant for tenant in found if not only or tenant == only or len(found) == 1}
    if not replace:
        for tenant in targets.values():
            with opened(tenant) as workspace:
                _require_empty(workspace.database)
    counts: Counter[str] = Counter()
    for tenant, rows in groupby(_read_rows(path), lambda row: row.tenant):
        if tenant in targets:
            with opened(targets[tenant]) as workspace, workspace.database.transaction():
                counts += _fill(path, workspace, rows)
    return dict(counts)


def _dumped_tables() -> dict[str, list[str]]:
    return {table: columns for table, columns in tables.columns().items() if table not in tables.LOCAL}


def _require_empty(database: Database) -> None:
    """Refuse a store that holds more than was read from the lessons file, which can be read again."""
    not_in_file = "NOT is_copy AND id NOT IN (SELECT lesson FROM entries WHERE state = 'present')"
    used = (f"lessons WHERE {not_in_file}", "runs", "past_runs", "failures", "trials", "outcomes", "gates")
    if any(database.rows(f"SELECT 1 FROM {table} LIMIT 1") for table in used):
        name = f"Tenant {database.tenant!r} in {database.location}" if database.tenant else database.location
        if database.tenant == ALL_TENANTS:
            name = f"The set of rules for all tenants in {database.location}"
        raise InvalidInputError(f"{name} is not empty. Load with --replace to overwrite it.")


def _fill(path: str, workspace: Workspace, rows: Iterable[_Row]) -> Counter[str]:
    """Replace the workspace's tables with these rows, and rebuild what a dump leaves out."""
    database = workspace.database
    counts: Counter[str] = Counter()
    tables.clear(database)
    for (table, columns), group in groupby(rows, lambda row: (row.table, row.columns)):
        database.insert_all(table, columns, (row.values for row in group))
        counts[table] = database.value(f"SELECT count(*) FROM {table}")
    database.count_from(max(database.value(f"SELECT max({key}) FROM {table}") or 0 for table, key in _NUMBERED))
    needs_a_file = workspace.has_files and not os.path.exists(workspace.lessons_path)
    after = 0
    try:
        while page := workspace.lessons.numbered(after, _PAGE):
            workspace.index.add((number, lesson) for number, _, lesson in page)
            after = page[-1][0]
        copies = [copy.id for copy in workspace.lessons.copies()]
        workspace.gates.in_force()  # fails on a damaged gate, and brings `last_seen` up to date
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise InvalidInputError(f"{path} holds a damaged lesson or gate. Nothing was changed.") from error
    # What holds for all tenants is for this store to say, and not for the one that a tenant was dumped from.
    if workspace.is_for_all:
        all_tenants.post(workspace)
    elif workspace.bulletin:
        workspace.checkouts.set_stamp(BULLETIN, "unread")
    else:
        workspace.lessons.set_missing(copies)
    if needs_a_file:
        publish(workspace, [each for each in workspace.lessons.active() if each.reviewed and each.scope == "project"])
    workspace.spool.keep_gates(workspace.gates.last_seen)
    return counts


def _read_rows(path: str) -> Iterator[_Row]:
    """Yield a dump's rows, and raise at the first thing that is wrong with it."""
    lines = _read_lines(path)
    header = next(lines, None)
    if not _is_header(header):
        raise InvalidInputError(f"{path} was not written by `hardwon dump`.")
    if header["schema"] > SCHEMA_VERSION:
        raise StoreError(f"{path} was written by a newer hardwon. Upgrade this one; nothing was changed.")
    tenant = table = ""
    columns: tuple[str, ...] = ()
    count = 0
    for number, line in enumerate(lines, 2):
        match line:
            case [*values] if table and len(values) == len(columns) and all(map(_fits_a_column, values)):
                count += 1
                yield _Row(tenant, table, columns, values)
            case {"tenant": str(name)}:
                tenant = name
                table = ""
            case {"table": str(name), "columns": [*names]} if _are_columns_of(name, names):
                table = name
                columns = tuple(names)
            case {"rows": rows} if rows == count:
                return
            case _:
                raise InvalidInputError(f"{path} is damaged at line {number}. Nothing was changed.")
    raise InvalidInputError(f"{path} is cut short, so not a whole dump. Nothing was changed.")


def _are_columns_of(table: str, names: list[Any]) -> bool:
    known = _dumped_tables().get(table, [])
    return bool(names) and all(name in known for name in names)


def _fits_a_column(value: object) -> bool:
    return -(2**63) <= value < 2**63 if isinstance(value, int) else isinstance(value, str | float | None)


def _read_lines(path: str) -> Iterator[Any]:
    """Yield each line's JSON value, within limits on its size and depth."""

    def refusal(reason: str) -> InvalidInputError:
        return InvalidInputError(f"{path} {reason}. Nothing was changed.")

    open_file = gzip.open if path.endswith(".gz") else open
    unpacked = 0
    try:
        size = os.path.getsize(path)
        with open_file(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE + 1), ""), 1):
                if len(line) > _LONGEST_LINE:
                    raise refusal(f"has over {_LONGEST_LINE:,} characters in line {number}")
                unpacked += len(line)
                if expands_too_far(size, unpacked):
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
