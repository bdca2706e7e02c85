import time
from datetime import UTC, date, datetime

import pytest
from support import Host, cli, cli_json, commit, git

from hardwon import Memory
from hardwon.core.lesson import Lesson, Trigger
from hardwon.evidence.strength import _own_text

OLD_FILE = """# Lessons
<!-- hardwon: kept -->

## [2025-01-10] — Tools <!-- aaaaaaaa -->
**Rule:** Use pnpm.
**Status:** superseded

## [2025-06-01] — Tools <!-- bbbbbbbb -->
**Rule:** Use bun.
**Replaces:** aaaaaaaa
"""


def rules(lessons):
    return [lesson.rule for lesson in lessons]


def test_as_of_shows_what_was_believed_then(memory):
    old = memory.remember("Use pnpm in web/.")
    memory.remember("Use npm in legacy/.")
    between = datetime.now(UTC)
    new = memory.remember("Use bun in web/.", replaces=old.id)
    assert rules(memory.list(as_of=between)) == ["Use pnpm in web/.", "Use npm in legacy/."]
    assert rules(memory.list(as_of=date.fromisoformat(old.date))) == ["Use npm in legacy/.", "Use bun in web/."]
    assert cli_json("list", "--as-of", "2020-01-01") == []
    assert old.filed_at < new.filed_at <= memory.show(old.id).closed_at
    assert "is not a date" in cli("list", "--as-of", "01/02/2026", status=2)


def test_a_new_clone_goes_by_the_files_dates(memory, repo):
    (repo / "lessons.md").write_text(OLD_FILE)
    days = ("2024-12-31", "2025-03-01", "2025-06-01")
    assert [rules(memory.list(as_of=day)) for day in days] == [[], ["Use pnpm."], ["Use bun."]]


@pytest.mark.parametrize(
    ("first", "second", "raised"),
    [
        ("Use npm.", "Never use npm.", True),
        ("Use npm.", "Use pnpm.", True),
        ("Use pnpm in web/.", "web/ moved to bun.", True),
        ("Use moment to format dates.", "Don't use moment; use dayjs.", True),
        ("Set the timeout to 30.", "Set the timeout to 60.", True),
        ("Always squash commits.", "Never squash commits.", True),
        ("Use pnpm in web/.", "Use npm in legacy/.", False),
        ("Use pnpm.", "Use npm in legacy/.", False),
        ("Use pnpm.", "Never use npm.", False),
        ("Use pnpm.", "Run pnpm lint before pushing.", False),
        ("Never edit vendor.", "Regenerate vendor with the sync script.", False),
        ("Use jest for the frontend.", "Use vitest for the backend.", False),
        ("Use `pnpm add`, not npm install.", "Don't use pnpm add -g, install it locally.", False),
        ("Deploy with Helm.", "Never deploy on Fridays.", False),
    ],
)
def test_a_contradiction_in_one_scope_is_raised_and_nothing_is_closed(memory, first, second, raised):
    old, new = memory.remember(first), memory.remember(second)
    assert [(each.id, old.id in each.why) for each in memory.review()] == [(new.id, True)] * raised
    assert len(memory.list()) == 2


def test_path_triggers_are_scopes_too(memory):
    memory.remember("Use pnpm.", when="path:web/**")
    memory.remember("Use npm.", when="path:legacy/**")
    assert memory.review() == []
    assert "contradicts" in cli("remember", "Use bun.", "--when", "path:web/")


@pytest.mark.parametrize("decision", ["keep both", "replace"])
def test_a_contradiction_is_settled_by_a_person(memory, decision):
    old, new = memory.remember("Use npm."), memory.remember("Use pnpm.")
    memory.review(accept=new.id) if decision == "keep both" else memory.remember("Use pnpm.", replaces=old.id)
    assert memory.review() == []
    assert len(memory.list()) == (2 if decision == "keep both" else 1)


def test_a_contradiction_that_arrives_by_pull_is_raised(memory, repo):
    memory.remember("Use npm.")
    with (repo / "lessons.md").open("a") as file:
        file.write("\n## Tools\n**Rule:** Never use npm.\n")
    assert rules(memory.review()) == ["Never use npm."]


@pytest.mark.parametrize("is_committed", [True, False])
def test_lessons_whose_files_or_commands_are_gone_are_listed_as_stale(memory, repo, is_committed):
    files = {
        "db/a.sql": "",
        "tools/seed.sh": "",
        "Makefile": "all lint: x\n",
        "package.json": '{"scripts": {"e2e": ""}}',
    }
    for name, text in files.items():
        (repo / name).parent.mkdir(exist_ok=True)
        (repo / name).write_text(text)
    memory.remember("Mind the order.", when="path:db/*.sql")
    for rule in ("Seed with `tools/seed.sh`.", "Run `make lint`.", "Finish with `npm run e2e`.", "Pass `a/b` to `it`."):
        memory.remember(rule)
    memory.remember("Sign off.", when="command:git commit")
    commit()
    assert memory.list(stale=True) == []
    for name in files:
        (repo / name).unlink()
    if is_committed:
        commit()
    assert [lesson["why"] for lesson in cli_json("list", "--stale")] == [
        "stale: no file matches db/*.sql",
        "stale: tools/seed.sh is gone",
        "stale: make lint is gone",
        "stale: the script e2e is gone",
    ]
    assert len(memory.list()) == 6


def test_what_was_never_there_or_is_banned_is_not_stale(memory, repo):
    (repo / ".env").touch()
    (repo / "package.json").write_text('{"scripts": {"jest": "jest"}}')
    git("add", "-f", ".env")
    commit()
    (repo / ".env").unlink()
    (repo / "package.json").write_text('{"scripts": {"test": "vitest"}}')
    memory.remember("Never commit .env", when="path:.env")
    memory.remember("Never use `npm run jest`.", when="command:npm run jest")
    memory.remember("Use uv, not `poetry add`.", when="command:poetry add")
    memory.remember("Use vitest.", when="command:jest")
    memory.remember("Keep keys in the vault.", when="path:*.pem")
    memory.remember("Run `make docs` and `tools/seed.sh` in the other repository.")
    assert memory.list(stale=True) == []


def test_a_person_can_keep_a_stale_lesson_until_there_is_a_new_reason(memory, repo, monkeypatch):
    (repo / "a.sql").touch()
    lesson = memory.remember("Mind the order.", when="path:*.sql")
    commit()
    (repo / "a.sql").unlink()
    assert rules(memory.list(stale=True)) == ["Mind the order."]
    memory.review(accept=lesson.id)
    assert memory.list(stale=True) == []
    later = time.time() + 100 * 86_400
    monkeypatch.setattr("time.time", lambda: later)
    assert [each.why for each in memory.list(stale=True)] == ["stale: it has not applied in 90 days"]


def test_a_check_outlives_what_it_bans(memory):
    memory.remember("Use the ORM.", when="path:*.sql", breaks={"path": "b.sql"}, allows={"path": "b.py"})
    assert memory.list(stale=True) == []


def test_a_long_silent_lesson_is_stale(memory, monkeypatch):
    memory.remember("Use pnpm.", when="prompt:package")
    memory.remember("Use tabs.")
    later = time.time() + 100 * 86_400
    monkeypatch.setattr("time.time", lambda: later)
    memory.run("Add a package")
    assert rules(memory.list(stale=True)) == ["Use tabs."]


def test_show_says_untested_and_status_fits_a_screen(repo):
    assert "To decide     nothing" in cli("status")
    with Memory() as memory:
        for _ in range(2):
            lesson = memory.remember("Use pnpm.", when="command:git fetch")
    host = Host()
    host.prompt("No, never add packages without asking.")
    host.before("git fetch")
    host.after("pnpm install", "done")
    claims = cli_json("show", lesson.id)["claims"]
    assert {name: claim["verdict"] for name, claim in claims.items()} == {
        "failed": "reported",
        "cause": "untested",
        "transfer": "untested",
    }
    status = cli_json("status")
    assert (status["repeats"], status["shown"], status["paused"], status["outcomes"]["helped"]) == (1, 1, 1, 1)
    assert (status["decisions"]["candidates"], 50 < status["tokens"] < 200) == (1, True)
    assert len(cli("status").splitlines()) < 24


def test_a_check_is_stale_only_when_its_whole_scope_is_gone(memory, repo):
    for name in ("a.ts", "b.tsx", "c.kt", "d.css", "e.pem"):
        (repo / name).touch()
    commit()
    git("rm", "b.tsx", "c.kt", "d.css", "e.pem")
    memory.remember("Use modules.", when="creates:*.css")
    memory.remember("Never commit .env.", when="path:.env")
    memory.remember("Keep keys private.", when="opens:*.pem")
    memory.remember("Mind the types.", when=["path:*.ts", "path:!*.d.ts"])
    memory.remember("Avoid any.", when="adds:any", only=["path:*.ts", "path:*.tsx"])
    memory.remember("Use the logger.", when="adds:Log.d(", only="path:*.kt")
    assert [lesson.why for lesson in memory.list(stale=True)] == ["stale: no file matches *.kt"]


def test_the_words_of_a_regex_are_not_the_lessons():
    lesson = Lesson("Keep it typed.", when=(Trigger("adds", "/[[:alnum:]]/"), Trigger("path", "!vendored/**")))
    assert _own_text(lesson) == "Keep it typed."
    assert _own_text(lesson._replace(when=(Trigger("adds", "isalnum("),))) == "Keep it typed. isalnum("
