"""PostgreSQL's tables: SQLite's, column for column, each with a `tenant`.

They live in the schema `hardwon_data`. Statements see only the schema `hardwon`, which has a view of each that shows
one tenant's rows. Unlike row-level security, that binds a superuser too. The one table that all tenants see is
`bulletin`, whose only row has the rules for all of them.

A released migration is never edited: a change is a new one at the end of the list. Add a column with `add_column`.
"""

_TYPES = {
    "text": 'text COLLATE "C" NOT NULL',
    "int": "bigint NOT NULL",
    "real": "double precision NOT NULL",
    "flag": "boolean NOT NULL",
    "serial": "bigint NOT NULL DEFAULT nextval('hardwon_data.numbers')",
    "reals": "real[] NOT NULL",
    "real?": "double precision",
    "flag?": "boolean",
}
_TENANT = "current_setting('hardwon.tenant')"


def add_column(table: str, column: str) -> str:
    """Return the SQL that adds a column to a table and to its view, whose `*` was fixed when it was made.

    The column is written as for `_column`. For the rows that are there, it needs a default or a type with `?`.
    """
    return f"ALTER TABLE hardwon_data.{table} ADD COLUMN {_column(column)}; {_view(table)}"


def _table(name: str, columns: str, key: str, *indexes: str) -> str:
    """Return the SQL that creates a table, its view and its indexes. An index is its columns, and any `WHERE`."""
    defined = [_column(column) for column in [*columns.split(), "rowid:serial"]]
    defined += [f"tenant {_TYPES['text']} DEFAULT {_TENANT}", f"PRIMARY KEY (tenant, {key})"]
    statements = [f"CREATE TABLE hardwon_data.{name} ({', '.join(defined)});", _view(name)]
    for index in indexes:
        indexed, where, condition = index.partition(" WHERE ")
        statements.append(f"CREATE INDEX ON hardwon_data.{name} (tenant, {indexed}){where}{condition};")
    return "\n".join(statements)


def _column(column: str) -> str:
    """Return the definition of a column that is written `name` for text, `name:type` or `name:type=default`."""
    column, _, default = column.partition("=")
    name, _, kind = column.partition(":")
    definition = f"{name} {_TYPES[kind or 'text']}"
    return f"{definition} DEFAULT {default}" if default else definition


def _granted_like_the_rest(*tables: str) -> str:
    """Return the SQL that gives each role the rights to new tables that it has to the first ones."""
    grants = "".join(
        f"EXECUTE 'GRANT ' || held.privilege_type || ' ON ' || held.table_schema || '.{table} TO ' || held.role;"
        for table in tables
    )
    return f"""
    DO $$ DECLARE held record; BEGIN FOR held IN
        SELECT table_schema, privilege_type, replace(quote_ident(grantee), '"PUBLIC"', 'PUBLIC') AS role
        FROM information_schema.table_privileges
        WHERE table_schema IN ('hardwon', 'hardwon_data') AND table_name = 'failures'
    LOOP {grants} END LOOP; END $$;
    """


def _view(table: str) -> str:
    # Replaced and never dropped, so that it keeps the rights that were granted on it.
    return f"CREATE OR REPLACE VIEW hardwon.{table} AS SELECT * FROM hardwon_data.{table} WHERE tenant = {_TENANT};"


MIGRATIONS = [
    """
    CREATE SCHEMA IF NOT EXISTS hardwon;
    CREATE SCHEMA IF NOT EXISTS hardwon_data;
    CREATE TABLE hardwon_data.migrations (number integer PRIMARY KEY);
    CREATE SEQUENCE hardwon_data.numbers;
    """
    + _table("versions", "version:serial lesson at:real reason content decided_at:real=0", "version", "lesson")
    + _table(
        "lessons",
        "number:serial id version:int filed_at:real status reviewed:flag topic wording:int"
        " tier:text='advice' origin:text='operator'",
        *("id", "number", "wording", "status, reviewed", "tier WHERE tier != 'advice'"),
    )
    + _table("indexed", "number:int terms embedded:text=''", "number", "embedded")
    + _table("vectors", "model lesson digest:int vector:reals", "lesson, model", "rowid")
    + _table("postings", "term number:int size:int", "term, number")
    + _table("term_counts", "term lessons:int", "term")
    + _table("triggers", "lesson kind word words", "rowid", "kind, word", "lesson")
    + _table("occurrences", "lesson run at:real skill words", "lesson, run", "run")
    + _table("showings", "lesson version:int run agent step:int at:real paused:flag why", "rowid", "lesson", "run")
    + _table("files", "path stamp in_force:flag", "path")
    + _table("entries", "path lesson version:int digest state", "path, lesson")
    + _table("runs", "run agent started_at:real seen_at:real state tokens:int=0", "run, agent", "seen_at")
    + _table("steps", "run agent number:int at:real record", "run, agent, number")
    + _table("turns", "run at:real phrases candidate", "rowid", "run")
    + _table("notices", "run text", "rowid", "run")
    + _table("failures", "mistake run step error", "mistake, run, step", "mistake, rowid")
    + _table("recoveries", "mistake fix run detour:int evidence", "mistake, fix, run")
    + _table("fixes", "mistake fix lesson", "mistake, fix", "lesson")
    + _table(
        "alarms",
        "number:serial at:real run agent step:int type label evidence source repair delivered:flag outcome",
        *("number", "run"),
    )
    + _table("model_calls", "number:serial run at:real kind outcome", "number", "run", "at")
    + _table(
        "trials",
        "lesson edition:int run at:real kind withheld:flag propensity:real context followed:flag=FALSE"
        " closed:flag=FALSE success:flag? result:flag? changed_at:real=0",
        *("lesson, edition, run", "run, lesson", "at WHERE NOT closed", "lesson, edition WHERE propensity < 1"),
    )
    + _table(
        "outcomes", "lesson key verdict source context at:real standing:flag", "rowid", "lesson, at", "key, lesson"
    )
    + _table("reports", "digest run", "digest")
    + _table("replays", "lesson edition:int at:real result", "rowid", "lesson")
    + _table("kept", "lesson edition:int", "lesson, edition")
    + _table("contradictions", "lesson other dismissed:flag", "lesson, other")
    + _table("gates", "lesson summary gate at:real lifted_at:real?", "rowid", "lesson WHERE lifted_at IS NULL")
    + _table("gate_progress", "run lesson passed:flag armed:flag holds:int", "run, lesson")
    + _table("declined", "lesson move", "lesson, move")
    + _table("deliveries", "event at:real", "event")
    + _table("forgotten", "digest kind", "digest")
    + _table("synced_with", "name", "name"),
    add_column("failures", "call:text=''")
    + "CREATE INDEX ON hardwon_data.recoveries (tenant, mistake, rowid);"
    + _table(
        "traps",
        "mistake lesson place line cost:int shape:int cure:int needs:int quiet:int patience:int seen_at:real",
        *("mistake", "place WHERE quiet < patience", "shape", "lesson"),
    )
    + _table("worked", "shape:int steps", "shape")
    + _granted_like_the_rest("traps", "worked"),
    add_column("showings", "pause:int=0")
    + _table("rulings", "lesson edition:int run at:real outcome text", "rowid", "lesson", "run")
    + _table("past_runs", "run live:int at:real seen_at:real acted:int tokens:int", "run")
    + _granted_like_the_rest("rulings", "past_runs"),
    add_column("showings", "call:text=''")
    + add_column("showings", "error:text=''")
    + "CREATE INDEX ON hardwon_data.showings (tenant, run);",
    add_column("trials", "model:text=''")
    + add_column("trials", "prompt_version:text=''")
    + add_column("outcomes", "model:text=''")
    + add_column("outcomes", "prompt_version:text=''")
    + add_column("lessons", "is_copy:flag=FALSE")
    + "CREATE INDEX ON hardwon_data.lessons (tenant, id) WHERE is_copy;"
    + _table("reviews", "lesson at:real reviewer decision", "rowid", "lesson")
    + add_column("recoveries", "withdrawn:flag=FALSE")
    + add_column("recoveries", "form:text=''")
    + "CREATE INDEX ON hardwon_data.recoveries (tenant, run);"
    + "CREATE INDEX ON hardwon_data.recoveries (tenant, mistake, fix, withdrawn);"
    + _table("testimonies", "mistake run fix words", "mistake, run, fix", "mistake, rowid")
    + _granted_like_the_rest("testimonies")
    + _table("hypotheses", "lesson rivals:int seen", "lesson")
    + _table("backtests", "lesson edition:int run task failed:flag fired:flag", "lesson, edition, run")
    + _granted_like_the_rest("hypotheses", "backtests")
    + "CREATE INDEX ON hardwon_data.indexed (tenant, rowid);"
    + _table("unchecked", "lesson edition:int run at:real reason", "rowid", "run")
    + """
    CREATE TABLE hardwon_data.bulletin (id integer PRIMARY KEY, stamp text NOT NULL, content text NOT NULL);
    CREATE VIEW hardwon.bulletin AS SELECT * FROM hardwon_data.bulletin;
    """
    + _granted_like_the_rest("reviews", "unchecked", "bulletin"),
]
