"""SQLite's tables.

A released migration is never edited. A change is a new one at the end of the list, a higher `sqlite.SCHEMA_VERSION`,
and the same change in postgres/schema.py. Statements name their columns, so a new column needs only a default.
"""

MIGRATIONS = [
    """
    -- Every state that a lesson has had. Appended to, never changed.
    CREATE TABLE versions (
        version INTEGER PRIMARY KEY, lesson TEXT NOT NULL, at REAL NOT NULL, reason TEXT NOT NULL, content TEXT NOT NULL
    );
    CREATE INDEX versions_by_lesson ON versions (lesson);

    -- Each lesson's current version, with the fields that lessons are looked up by.
    CREATE TABLE lessons (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, version INTEGER NOT NULL, filed_at REAL NOT NULL,
        status TEXT NOT NULL, reviewed INTEGER NOT NULL, topic TEXT NOT NULL, wording INTEGER NOT NULL
    );
    CREATE INDEX lessons_by_wording ON lessons (wording);
    CREATE INDEX lessons_by_status ON lessons (status, reviewed, topic, filed_at);

    -- Indexes of the active lessons. Rows of lesson_terms are numbered as in lessons.
    -- It was first an FTS5 table. The next migration drops either kind, and some builds of SQLite have no FTS5.
    CREATE TABLE lesson_terms (terms TEXT NOT NULL);
    CREATE TABLE term_counts (term TEXT PRIMARY KEY, lessons INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE triggers (lesson TEXT NOT NULL, kind TEXT NOT NULL, word TEXT NOT NULL, words TEXT NOT NULL);
    CREATE INDEX triggers_by_word ON triggers (kind, word);
    CREATE INDEX triggers_by_lesson ON triggers (lesson);

    CREATE TABLE occurrences (
        lesson TEXT NOT NULL, run TEXT NOT NULL, at REAL NOT NULL, skill TEXT NOT NULL, words TEXT NOT NULL,
        PRIMARY KEY (lesson, run)
    );
    CREATE INDEX occurrences_by_run ON occurrences (run);
    CREATE TABLE showings (
        lesson TEXT NOT NULL, version INTEGER NOT NULL, run TEXT NOT NULL, agent TEXT NOT NULL, step INTEGER NOT NULL,
        at REAL NOT NULL, paused INTEGER NOT NULL, why TEXT NOT NULL
    );
    CREATE INDEX showings_by_lesson ON showings (lesson);

    -- What each checkout's lessons file held when it was last read.
    CREATE TABLE files (path TEXT PRIMARY KEY, stamp TEXT NOT NULL, in_force INTEGER NOT NULL);
    CREATE TABLE entries (
        path TEXT NOT NULL, lesson TEXT NOT NULL, version INTEGER NOT NULL, digest TEXT NOT NULL, state TEXT NOT NULL,
        PRIMARY KEY (path, lesson)
    );

    CREATE TABLE runs (
        run TEXT NOT NULL, agent TEXT NOT NULL, started_at REAL NOT NULL, seen_at REAL NOT NULL, state TEXT NOT NULL,
        PRIMARY KEY (run, agent)
    );
    CREATE INDEX runs_by_time ON runs (seen_at);
    CREATE TABLE steps (
        run TEXT NOT NULL, agent TEXT NOT NULL, number INTEGER NOT NULL, at REAL NOT NULL, record TEXT NOT NULL,
        PRIMARY KEY (run, agent, number)
    );
    -- Checksums of what a person said, enough to recognize a quote. The words themselves are not kept.
    CREATE TABLE turns (run TEXT NOT NULL, at REAL NOT NULL, phrases TEXT NOT NULL, candidate TEXT NOT NULL);
    CREATE INDEX turns_by_run ON turns (run);
    CREATE TABLE notices (run TEXT NOT NULL, text TEXT NOT NULL);

    CREATE TABLE failures (
        mistake TEXT NOT NULL, run TEXT NOT NULL, step TEXT NOT NULL, error TEXT NOT NULL,
        PRIMARY KEY (mistake, run, step)
    );
    CREATE TABLE recoveries (
        mistake TEXT NOT NULL, fix TEXT NOT NULL, run TEXT NOT NULL, detour INTEGER NOT NULL, evidence TEXT NOT NULL,
        PRIMARY KEY (mistake, fix, run)
    );
    -- The lesson that a fix became.
    CREATE TABLE fixes (mistake TEXT NOT NULL, fix TEXT NOT NULL, lesson TEXT NOT NULL, PRIMARY KEY (mistake, fix));
    CREATE INDEX fixes_by_lesson ON fixes (lesson);

    CREATE TABLE alarms (
        number INTEGER PRIMARY KEY, at REAL NOT NULL, run TEXT NOT NULL, agent TEXT NOT NULL, step INTEGER NOT NULL,
        type TEXT NOT NULL, label TEXT NOT NULL, evidence TEXT NOT NULL, source TEXT NOT NULL, repair TEXT NOT NULL,
        delivered INTEGER NOT NULL, outcome TEXT NOT NULL
    );
    CREATE INDEX alarms_by_run ON alarms (run);
    CREATE TABLE model_calls (
        number INTEGER PRIMARY KEY, run TEXT NOT NULL, at REAL NOT NULL, kind TEXT NOT NULL, outcome TEXT NOT NULL
    );
    CREATE INDEX model_calls_by_run ON model_calls (run);
    CREATE INDEX model_calls_by_time ON model_calls (at);

    -- `success` is the rule's measure, and `result` the run's own, which overrides it.
    CREATE TABLE trials (
        lesson TEXT NOT NULL, edition INTEGER NOT NULL, run TEXT NOT NULL, at REAL NOT NULL, kind TEXT NOT NULL,
        withheld INTEGER NOT NULL, propensity REAL NOT NULL, context TEXT NOT NULL,
        followed INTEGER NOT NULL DEFAULT 0, closed INTEGER NOT NULL DEFAULT 0, success INTEGER, result INTEGER,
        PRIMARY KEY (lesson, edition, run)
    );
    CREATE INDEX trials_by_run ON trials (run);
    CREATE INDEX open_trials ON trials (at) WHERE NOT closed;
    -- An outcome that a better source overrules stays, and stops `standing`.
    CREATE TABLE outcomes (
        lesson TEXT NOT NULL, key TEXT NOT NULL, verdict TEXT NOT NULL, source TEXT NOT NULL, context TEXT NOT NULL,
        at REAL NOT NULL, standing INTEGER NOT NULL
    );
    CREATE INDEX outcomes_by_lesson ON outcomes (lesson);
    CREATE INDEX outcomes_by_key ON outcomes (key, lesson);
    CREATE TABLE reports (digest TEXT PRIMARY KEY, run TEXT NOT NULL);
    CREATE TABLE replays (lesson TEXT NOT NULL, edition INTEGER NOT NULL, at REAL NOT NULL, result TEXT NOT NULL);
    CREATE TABLE kept (lesson TEXT NOT NULL, edition INTEGER NOT NULL, PRIMARY KEY (lesson, edition));
    CREATE TABLE contradictions (
        lesson TEXT NOT NULL, other TEXT NOT NULL, dismissed INTEGER NOT NULL, PRIMARY KEY (lesson, other)
    );

    CREATE TABLE gates (
        lesson TEXT NOT NULL, summary TEXT NOT NULL, gate TEXT NOT NULL, at REAL NOT NULL, lifted_at REAL
    );
    CREATE INDEX gates_in_force ON gates (lesson) WHERE lifted_at IS NULL;
    CREATE TABLE gate_progress (
        run TEXT NOT NULL, lesson TEXT NOT NULL, passed INTEGER NOT NULL, armed INTEGER NOT NULL,
        holds INTEGER NOT NULL, PRIMARY KEY (run, lesson)
    );
    CREATE TABLE declined (lesson TEXT NOT NULL, move TEXT NOT NULL, PRIMARY KEY (lesson, move));
    """,
    """
    -- An index that PostgreSQL can share, so that both engines find the same lessons. `size` counts a lesson's terms.
    CREATE TABLE indexed (number INTEGER PRIMARY KEY, terms TEXT NOT NULL);
    CREATE TABLE postings (
        term TEXT NOT NULL, number INTEGER NOT NULL, size INTEGER NOT NULL, PRIMARY KEY (term, number)
    ) WITHOUT ROWID;
    INSERT INTO indexed SELECT rowid, terms FROM lesson_terms;
    INSERT INTO postings SELECT value, number, length(terms) - length(replace(terms, ' ', '')) + 1
        FROM indexed, json_each('["' || replace(terms, ' ', '","') || '"]') WHERE terms != '' ORDER BY 1, 2;
    DROP TABLE lesson_terms;

    -- `decided_at` is when a filed lesson was changed to this, on whichever machine. The latest wins a sync.
    ALTER TABLE versions ADD COLUMN decided_at REAL NOT NULL DEFAULT 0;
    UPDATE versions SET decided_at = at WHERE version NOT IN (SELECT min(version) FROM versions GROUP BY lesson);
    ALTER TABLE lessons ADD COLUMN tier TEXT NOT NULL DEFAULT 'advice';
    ALTER TABLE lessons ADD COLUMN origin TEXT NOT NULL DEFAULT 'operator';
    UPDATE lessons SET (tier, origin) = (
        SELECT json_extract(content, '$.tier'), json_extract(content, '$.origin')
        FROM versions WHERE versions.version = lessons.version
    );
    CREATE INDEX promoted_lessons ON lessons (tier) WHERE tier != 'advice';
    ALTER TABLE trials ADD COLUMN changed_at REAL NOT NULL DEFAULT 0;
    UPDATE trials SET changed_at = at;
    CREATE INDEX randomized_trials ON trials (lesson, edition) WHERE propensity < 1;
    DROP INDEX trials_by_run;
    CREATE INDEX trials_by_run ON trials (run, lesson);
    CREATE INDEX failures_in_order ON failures (mistake);
    DROP INDEX outcomes_by_lesson;
    CREATE INDEX outcomes_by_lesson ON outcomes (lesson, at);
    CREATE INDEX replays_by_lesson ON replays (lesson);
    ALTER TABLE runs ADD COLUMN tokens INTEGER NOT NULL DEFAULT 0;
    UPDATE runs SET tokens = coalesce(json_extract(state, '$.tokens'), 0);

    -- Events that were put aside and have since been taken in.
    CREATE TABLE deliveries (event TEXT PRIMARY KEY, at REAL NOT NULL);
    -- Digests of the ids of erased runs and lessons, so that neither `learn` nor `sync` brings them back.
    CREATE TABLE forgotten (digest TEXT PRIMARY KEY, kind TEXT NOT NULL);
    -- The server's tenant that this store was last synced with.
    CREATE TABLE synced_with (name TEXT PRIMARY KEY);
    -- `embedded` names the model that is known to have this text's vector. `digest` is of the text.
    ALTER TABLE indexed ADD COLUMN embedded TEXT NOT NULL DEFAULT '';
    CREATE INDEX indexed_by_model ON indexed (embedded);
    CREATE TABLE vectors (model TEXT NOT NULL, lesson TEXT NOT NULL, digest INTEGER NOT NULL, vector BLOB NOT NULL);
    CREATE UNIQUE INDEX vectors_by_lesson ON vectors (lesson, model);
    CREATE TABLE tenants (name TEXT PRIMARY KEY);
    """,
    """
    -- `call` is the command or the tool that failed or, for a linter's rule, the ending of the file that broke it.
    ALTER TABLE failures ADD COLUMN call TEXT NOT NULL DEFAULT '';
    CREATE INDEX recoveries_in_order ON recoveries (mistake);
    -- The mistakes that are told before they happen. store/traps.py describes the columns.
    CREATE TABLE traps (
        mistake TEXT PRIMARY KEY, lesson TEXT NOT NULL, place TEXT NOT NULL, line TEXT NOT NULL, cost INTEGER NOT NULL,
        shape INTEGER NOT NULL, cure INTEGER NOT NULL, needs INTEGER NOT NULL, quiet INTEGER NOT NULL,
        patience INTEGER NOT NULL, seen_at REAL NOT NULL
    );
    CREATE INDEX awake_traps ON traps (place) WHERE quiet < patience;
    CREATE INDEX traps_by_shape ON traps (shape);
    CREATE INDEX traps_by_lesson ON traps (lesson);
    -- Checksums of each shape of command that has worked, and of the set-up steps that always came before it.
    CREATE TABLE worked (shape INTEGER NOT NULL UNIQUE, steps TEXT NOT NULL);
    """,
    """
    -- The showings that turned back one call or stop share a `pause`. It is 0 in those of earlier releases.
    ALTER TABLE showings ADD COLUMN pause INTEGER NOT NULL DEFAULT 0;
    -- What came of a lesson's firing: `prevented`, `broken` or `went_ahead`. `text` goes when the run is pruned.
    CREATE TABLE rulings (
        lesson TEXT NOT NULL, edition INTEGER NOT NULL, run TEXT NOT NULL, at REAL NOT NULL, outcome TEXT NOT NULL,
        text TEXT NOT NULL
    );
    CREATE INDEX rulings_by_lesson ON rulings (lesson);
    CREATE INDEX rulings_by_run ON rulings (run);
    -- All that stays of a live run once it is pruned, and of one that `learn` has read. `at` is 0 if it is not known.
    CREATE TABLE past_runs (
        run TEXT PRIMARY KEY, live INTEGER NOT NULL, at REAL NOT NULL, seen_at REAL NOT NULL, acted INTEGER NOT NULL,
        tokens INTEGER NOT NULL
    );
    """,
    """
    -- The call or the line that a lesson was told for, and the call's error. Both go when the run is pruned.
    ALTER TABLE showings ADD COLUMN call TEXT NOT NULL DEFAULT '';
    ALTER TABLE showings ADD COLUMN error TEXT NOT NULL DEFAULT '';
    CREATE INDEX showings_by_run ON showings (run);
    """,
    """
    -- What the run's context named. Both are empty for a run that did not say.
    ALTER TABLE trials ADD COLUMN model TEXT NOT NULL DEFAULT '';
    ALTER TABLE trials ADD COLUMN prompt_version TEXT NOT NULL DEFAULT '';
    ALTER TABLE outcomes ADD COLUMN model TEXT NOT NULL DEFAULT '';
    ALTER TABLE outcomes ADD COLUMN prompt_version TEXT NOT NULL DEFAULT '';
    -- A copy is of a rule for all tenants, which this tenant follows and cannot change.
    ALTER TABLE lessons ADD COLUMN is_copy INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX copied_lessons ON lessons (id) WHERE is_copy;
    -- Who decided what about a lesson. A decision that made a version has that version's `at`.
    CREATE TABLE reviews (lesson TEXT NOT NULL, at REAL NOT NULL, reviewer TEXT NOT NULL, decision TEXT NOT NULL);
    CREATE INDEX reviews_by_lesson ON reviews (lesson);
    -- A `cel:` condition failed in this run. The reason quotes nothing of it.
    CREATE TABLE unchecked (
        lesson TEXT NOT NULL, edition INTEGER NOT NULL, run TEXT NOT NULL, at REAL NOT NULL, reason TEXT NOT NULL
    );
    CREATE INDEX unchecked_by_run ON unchecked (run);
    -- `withdrawn` is set when the run is reported as failed. `form` is as in recovery/fix.py.
    ALTER TABLE recoveries ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE recoveries ADD COLUMN form TEXT NOT NULL DEFAULT '';
    CREATE INDEX recoveries_by_run ON recoveries (run);
    CREATE INDEX recoveries_by_fix ON recoveries (mistake, fix, withdrawn);
    -- Where the words of a failure, or of a fix, came from in a run that served a customer. See store/mistakes.py.
    CREATE TABLE testimonies (
        mistake TEXT NOT NULL, run TEXT NOT NULL, fix TEXT NOT NULL, words TEXT NOT NULL,
        PRIMARY KEY (mistake, run, fix)
    );
    CREATE INDEX testimonies_in_order ON testimonies (mistake);
    -- A lesson that a model proposed from two attempts, and the recorded runs that test it. See store/hypotheses.py.
    CREATE TABLE hypotheses (lesson TEXT PRIMARY KEY, rivals INTEGER NOT NULL, seen TEXT NOT NULL);
    CREATE TABLE backtests (
        lesson TEXT NOT NULL, edition INTEGER NOT NULL, run TEXT NOT NULL, task TEXT NOT NULL,
        failed INTEGER NOT NULL, fired INTEGER NOT NULL, PRIMARY KEY (lesson, edition, run)
    );
    """,
]
