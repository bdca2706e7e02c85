"""Checks in the lessons file."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support import Host, commit, git

from hardwon import InvalidInputError, Memory
from hardwon.core.lesson import HOLDS_READS, HOLDS_USE, Lesson, Trigger
from hardwon.core.project import Project
from hardwon.hosts.doctor import run_checks
from hardwon.hosts.wiring import merging
from hardwon.lessonfile.disk import lines_of
from hardwon.lessonfile.drafts import sanitize_lesson
from hardwon.lessonfile.entries import finding, reading
from hardwon.lessonfile.entries.lessons import rewritten
from hardwon.lessonfile.entries.syntax import HEADER, field
from hardwon.lessonfile.entries.terms import term_lines
from hardwon.lessonfile.entries.writing import render
from hardwon.lessonfile.importing import read_any_layout

RULE = "Never use `any`."
BAD, GOOD = '{"path": "a.ts", "adds": "let x: any"}', '{"path": "a.ts", "adds": "let x: unknown"}'
NO_ANY = {"when": r"adds:/:\s*any\b/", "only": "path:*.ts", "breaks": BAD, "allows": GOOD}
TERMS = [r"when adds:/:\s*any\b/", "only path:*.ts", f"breaks {BAD}", f"allows {GOOD}"]
BODY = "".join(f"{line}\n" for line in TERMS)
BLOCK = f"```hardwon\n{BODY}```\n"
NEXT = "\n## Next\n**Rule:** Use pnpm.\n**When:** command `npm install`\n\n```sh\nls\n```\n"


def indented(text, spaces):
    return "".join(" " * spaces + line for line in text.splitlines(keepends=True))


def text_of(*lessons):
    return HEADER + "".join("\n" + "\n".join(render(lesson)) + "\n" for lesson in lessons)


def doctor_says(repo):
    return str(next(check for check in run_checks(Project.around(str(repo))) if check.name == "lessons file"))


def test_a_check_is_written_in_a_block(memory, repo):
    lesson = memory.remember(RULE, topic="Types", **NO_ANY)
    id = lesson.id
    assert (repo / "lessons.md").read_text() == (
        f"{HEADER}\n## [{lesson.date}] — Types <!-- {id} -->\n\n**Rule:** {RULE}\n\n**Check:**\n\n```hardwon {id}\n"
        f"{TERMS[0]}\n{TERMS[1]}\n{TERMS[2]}\nid {id}\n{TERMS[3]}\n```\n\n**Category:** anti-pattern <!-- /{id} -->\n"
    )


awkward = st.lists(
    st.sampled_from(
        [
            *(
                "a",
                "ü",
                "中",
                " ",
                "\xa0",
                "\n",
                "\t",
                "`",
                "```",
                "~~~",
                '"',
                "#",
                "|",
                ":",
                "\\",
                "<",
                "-->",
                "\u2028",
            ),
            *("**Rule:** ", "\n```hardwon\nwhen start\n```\n", "\n**Check:**\n", "<!-- /00000000 -->", "id 00000000"),
        ]
    ),
    min_size=1,
    max_size=6,
).map("".join)
texts = st.lists(st.builds(Trigger, st.sampled_from(["adds", "contains", "path"]), awkward), max_size=3).map(tuple)
examples = st.lists(awkward, max_size=2).map(tuple)


@given(rule=awkward, when=texts, only=texts, unless=texts, breaks=examples, allows=examples, remind=st.booleans())
def test_any_terms_come_back_unchanged_and_stay_text(rule, when, only, unless, breaks, allows, remind):
    terms = {"when": when, "only": only, "unless": unless, "breaks": breaks, "allows": allows, "remind": remind}
    lesson = sanitize_lesson(Lesson(f"{rule}.", "00000000", self_review=remind, **terms))
    text = text_of(lesson, sanitize_lesson(Lesson("Next.", "11111111")))
    entry, following = finding.find(lines_of(text), True)
    read = reading.read_terms(entry)
    assert (read.problems, reading.read(entry)["rule"], following.id) == ([], lesson.rule, "11111111")
    assert term_lines(Lesson("", **read.fields)) == term_lines(lesson)
    assert rewritten(entry, lesson, "lessons.md") == entry.lines
    assert MarkdownIt().render(text).count("<h2>") == 2
    # An earlier release knows no blocks, and takes any line with one of these labels for a trigger.
    assert lesson.is_first_form or not {"when", "unless"} & {field(line)[0] for line in entry.lines}


@pytest.mark.parametrize("header", [HEADER, "# Notes\n"])
@pytest.mark.parametrize(
    "entry",
    [
        f"**Rule:** {RULE}\n{BLOCK}",
        f"\n**Rule:** {RULE}\n\n**Check:**\n\n{BLOCK}\n**Tags:** types\n",
        f"{BLOCK}Rule: {RULE}\n",
        f"**Rule:** {RULE}\n\n~~~~ Hardwon\n# Agreed in review.\n\n{BODY}~~~~\n",
        f"- **Rule:** {RULE}\n- **Check:**\n{indented(BLOCK, 2)}",
        f"- **Rule:** {RULE}\n\n{indented(BLOCK, 4)}",
        f"- **Rule:** {RULE}\n- {indented(BLOCK, 2).lstrip()}",
        f"**Rule:** {RULE}\n" + BLOCK.replace("when ", "When: ").replace("only ", "only:\xa0").replace("\n", "  \n"),
        f"**Rule:** {RULE}\n**When:** adds `/:\\s*any\\b/`\n**Only:** `path:*.ts`\n"
        f"```hardwon\n{TERMS[2]}\n{TERMS[3]}\n```\n",
    ],
)
def test_a_check_is_easy_to_write_by_hand(memory, repo, header, entry):
    path = repo / "lessons.md"
    path.write_bytes(("\ufeff" + f"{header}\n## Types\n{entry}{NEXT}".replace("\n", "\r\n")).encode())
    lesson, following = memory.list()
    assert (lesson.rule, term_lines(lesson), term_lines(following)) == (RULE, TERMS, ["when command:npm install"])
    memory.retire(lesson.id)
    again = read_any_layout(path.read_bytes().decode())[0]
    assert (again.rule, term_lines(again), again.status) == (RULE, TERMS, "retired")


def test_a_block_may_be_added_below_an_entry_that_hardwon_wrote(memory, repo):
    lesson = memory.remember(RULE)
    path = repo / "lessons.md"
    path.write_text(f"{path.read_text()}\n{BLOCK}\nA closing remark.\n")
    assert term_lines(memory.show(lesson.id)) == TERMS
    memory.forget(lesson.id)
    assert path.read_text() == f"{HEADER}\nA closing remark.\n"


def test_a_block_in_an_example_is_no_check():
    (lesson,) = read_any_layout(f"{HEADER}\n## Docs\n**Rule:** Write checks so:\n````markdown\n{BLOCK}````\n")
    assert (lesson.when, BLOCK in lesson.rule) == ((), True)


@pytest.mark.parametrize(
    ("lines", "terms"),
    [
        ("**When:** stop\n**Only:** changed `go.mod`", ["when stop", "only changed:go.mod"]),
        (
            "**When:** command `git commit`\n**Unless:** ran:make lint",
            ["when command:git commit", "unless ran:make lint"],
        ),
        ('**When:** opens ".env", `creates:*.css`', ["when opens:.env", "when creates:*.css"]),
        ("**When:** adds `var `", ['when "adds:var "']),
        ("**When:** you read `a.md` before you stop", []),
        ("**When:** start of a release, changed files", []),
    ],
)
def test_later_kinds_are_read_on_lines_too_and_prose_is_not(lines, terms):
    assert term_lines(read_any_layout(f"{HEADER}\n## Topic\n**Rule:** Mind it.\n{lines}\n")[0]) == terms


PUSH = "```hardwon\nwhen command:git push\n"


@pytest.mark.parametrize(
    ("terms", "line"),
    [
        (f"{PUSH}unless rego:input.ok\n```", 9),
        (f"{PUSH}onyl branch:main\n```", 9),
        (f"{PUSH}only\n```", 9),
        (f'{PUSH}only "args:\\d"\n```', 9),
        (f"{PUSH}remind never\n```", 9),
        (f"{PUSH}<<<<<<< HEAD\n```", 9),
        (f"{PUSH}only branch:main", 7),
        (f"{PUSH}unless args:/(?<!x)y/\n```", 7),
        (f"{PUSH}when branch:main\n```", 7),
        (f"{PUSH}breaks git push --force\nallows git push\n```", 7),
        ("**When:** command `git push`\n**Only:** branch `main`, on Fridays", 8),
    ],
)
def test_a_check_that_cannot_work_is_reported_kept_and_never_fires(memory, repo, terms, line):
    path = repo / "lessons.md"
    path.write_text(f"{HEADER}\n## Pushing\n**Rule:** Ask first.\n{terms}\n{NEXT}")
    host = Host()
    assert f"lessons.md, line {line}: " in host.start().raw["systemMessage"]
    assert (host.before("git push --force").denied, host.before("npm install").denied) == (False, True)
    assert f"on line {line}: " in doctor_says(repo)
    lesson = memory.list()[0]
    memory.retire(lesson.id)
    memory.restore(lesson.id)
    with pytest.raises(InvalidInputError, match="Correct or delete the check at line"):
        memory.remember("Ask first.", when="command:git pull")
    assert [each for each in terms.split("\n") if each not in path.read_text().split("\n")] == []
    assert [term_lines(each) for each in read_any_layout(path.read_text())] == [[], ["when command:npm install"]]


def test_prose_beside_a_first_form_trigger_is_reported_and_the_trigger_stays(memory, repo):
    path = repo / "lessons.md"
    path.write_text(f"{HEADER}\n## Pushing\n**Rule:** Ask first.\n**When:** command `git push`\n**Only:** on main\n")
    host = Host()
    assert "line 8: This Only" in host.start().raw["systemMessage"]
    assert host.before("git push").denied
    memory.retire(memory.list()[0].id)
    assert "**Only:** on main" in path.read_text()


@pytest.mark.parametrize(
    ("rule", "implied", "line"),
    [("Leave .env be.", (HOLDS_READS, HOLDS_USE), "implied holds reads"), ("Never read .env.", (), "implied none")],
)
def test_implied_is_written_only_where_the_rule_no_longer_says_it(rule, implied, line):
    derived = sanitize_lesson(Lesson(rule, "00000000", when=(Trigger("path", ".env"),), origin="import"))
    assert "```" not in text_of(derived)
    edited = derived._replace(implied=implied)
    assert {line, "**When:** path `.env`"} <= set(render(edited))  # an earlier release keeps its trigger
    assert read_any_layout(text_of(edited)) == [edited]
    (entry,) = finding.find(lines_of(text_of(edited)), True)
    assert "implied" not in "".join(rewritten(entry, derived, "lessons.md"))


def test_a_check_that_a_formatter_wrapped_means_the_same():
    (lesson,) = read_any_layout(
        f"{HEADER}\n## [2026-06-10] — Types <!-- 00000000 -->\n\n"
        f"**Rule:** Never use\n`any`\n\\- by\nrule: ours.\n\n**Check:**\n\n{BLOCK}\n"
        "**Status:** retired ·\n**Tier:** skill **Category:** pattern · **Tags:** strict\ntypes,\nlint\n\n"
        "<!-- /00000000 -->\n"
    )
    rule = "Never use `any` - by rule: ours."
    assert (lesson.rule, lesson.status, lesson.tier, lesson.category) == (rule, "retired", "skill", "pattern")
    assert (lesson.tags, term_lines(lesson)) == (("strict types", "lint"), TERMS)


@pytest.mark.parametrize("count", [0, 1, 2, 3, 6])
def test_two_branches_add_checks_with_the_same_terms(memory, repo, count):
    merging.install(Project.around("."))
    memory.remember("Use pnpm.")
    commit()
    terms = {"when": "adds:TODO", "only": [f"path:*.x{number}" for number in range(count)], "remind": True}
    filed = []
    for branch, rule in (("one", "Name the ticket."), ("two", "Say who will do it.")):
        git("switch", "-qc", branch, "main")
        filed.append(memory.remember(rule, **terms))
        if count % 2:
            memory.retire(filed[-1].id)
        commit()
    git("merge", "-q", "one", "-m", "Merge")
    merged = {lesson.id: lesson for lesson in read_any_layout((repo / "lessons.md").read_text())}
    for lesson in filed:
        assert (merged[lesson.id].rule, term_lines(merged[lesson.id])) == (lesson.rule, term_lines(lesson))
        assert merged[lesson.id].status == ("retired" if count % 2 else "active")


def test_import_and_a_dump_keep_a_check_whole(memory, repo, tmp_path):
    lesson = memory.remember(RULE, **NO_ANY)
    memory.dump(tmp_path / "dump.jsonl")
    for name in ("imported", "loaded"):
        git("init", "-q", tmp_path / name)
        with Memory(root=tmp_path / name) as other:
            other.import_(repo / "lessons.md") if name == "imported" else other.load(tmp_path / "dump.jsonl")
            assert term_lines(other.show(lesson.id)) == TERMS
        assert (tmp_path / name / "lessons.md").read_text() == (repo / "lessons.md").read_text()


def test_a_check_that_an_earlier_release_read_first_is_read_again(repo, released):
    with Memory() as memory:
        lesson = memory.remember(RULE, **NO_ANY)
    shutil.rmtree(repo / ".git/hardwon")
    assert lesson.id in released("list")
    with Memory() as memory:
        assert term_lines(memory.show(lesson.id)) == TERMS


def test_only_sets_the_scope_of_duplicates_and_contradictions(memory):
    def file(rule, only):
        return memory.remember(rule, when="command:git commit", only=only)

    first = file("Always sign commits.", "branch:main")
    assert file("Sign commits.", "branch:release").id != first.id
    file("Never sign commits.", "branch:scratch")
    assert memory.review() == []
    file("Do not sign commits.", "branch:main")
    assert memory.review() != []


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (f"\n### Check\n{BLOCK}", 9, "belongs to no lesson"),
        ("**Check:**\nwhen adds:any\n", 7, "has no block"),
        (f"**Only on:** branch `main`\n{BLOCK}", 7, "label is not read"),
        (f"**Rule:** Never use `var`.\n{BLOCK}", 7, "a second Rule"),
        ("```hardwon\nwhen adds:any only path:*.ts\n```\n", 7, "more than one term"),
    ],
)
def test_terms_that_are_not_read_are_reported_with_their_line(memory, repo, text, line, message):
    (repo / "lessons.md").write_text(f"{HEADER}\n## Types\n**Rule:** {RULE}\n{text}")
    assert f"lessons.md, line {line}: " in Host().start().raw["systemMessage"]
    assert f"on line {line}: " in doctor_says(repo)
    [problem] = memory.scan().problems
    assert message in problem


def test_prose_and_examples_are_not_taken_for_lost_terms(memory, repo):
    entry = f"## Types\n**Rule:** {RULE}\n**Check:** run tsc when done\n**When to use:** always\n"
    (repo / "lessons.md").write_text(f"{HEADER}\n<!--\n{BLOCK}-->\n\n````markdown\n{BLOCK}````\n\n{entry}")
    assert "ok=True" in doctor_says(repo)


def test_a_line_that_an_earlier_release_adds_does_not_turn_the_check_off(memory, repo):
    lesson = memory.remember(RULE, **NO_ANY)
    path = repo / "lessons.md"
    path.write_text(path.read_text().replace("**Category:**", "**When:** path `**`\n**Category:**"))
    assert term_lines(memory.show(lesson.id)) == TERMS
    assert "This line is ignored" in doctor_says(repo)
    assert memory.scan().problems == []
    assert memory.retire(lesson.id).is_check
