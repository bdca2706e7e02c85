import json
import time

import pytest
from scripted_author import INSTRUCTIONS, LEFT, NO_LOG, NO_NPM, RULES, THIN, Author, material_of
from sessions import edited, ran, session
from support import Host, commit, everything_written

from hardwon import InvalidInputError, Memory
from hardwon.api.memory import AgentMemory

ONLY_SRC = NO_LOG | {"only": ["path:src/"]}


def filed(memory):
    return {lesson.rule: "reminder" if lesson.remind else "check" for lesson in memory.list()}


def log_in_source_and_scripts():
    session("Debug.", edited("src/a.ts", "console.log(a)"), edited("scripts/b.ts", "console.log(b)"))


def is_in_source(hit):
    return "scripts/" not in hit["fired at"]


def test_each_rule_ends_as_a_check_a_reminder_or_left_and_only_yes_files_any(memory, instructions, repo):
    session("Add zod.", ran("npm install zod"))
    adoption = memory.adopt(model=Author())
    assert [(each.sort, each.place, len(each.breaches)) for each in adoption.rules] == [
        ("check", "CLAUDE.md:3", 1),
        ("check", "CLAUDE.md:4", 0),
        ("reminder", "CLAUDE.md:5", 0),
        ("left", "CLAUDE.md:6", 0),
    ]
    assert (adoption.rules[3].reason, adoption.model_calls) == ("It is general.", 2)
    assert memory.adopt(model=Author(), yes=True, dry_run=True).model_calls == 0
    assert not (repo / "lessons.md").exists()
    memory.adopt(model=Author(), yes=True)
    assert filed(memory) == {
        "Never use npm.": "check",
        "Never use console.log.": "check",
        "Keep handlers thin.": "reminder",
    }
    assert Host().before("npm install").denied
    assert instructions.read_text() == INSTRUCTIONS
    assert "source CLAUDE.md:3 " in (repo / "lessons.md").read_text()


def test_a_noisy_check_is_repaired_from_its_hits(memory, instructions):
    log_in_source_and_scripts()
    author = Author(is_true=is_in_source, revise=lambda entry: ONLY_SRC)
    adoption = memory.adopt(model=author, yes=True)
    assert [hit.line for hit in adoption.rules[1].breaches] == ["src/a.ts adds `console.log(a)`"]
    assert [str(each) for each in memory.list()[1].only] == ["path:src/"]
    assert "Debug." in author.prompts[1]


@pytest.mark.parametrize("revised", [None, THIN, NO_LOG | {"when": ["adds:/(/"]}])
def test_yes_does_not_take_a_check_whose_hits_did_not_hold_up(memory, instructions, revised):
    log_in_source_and_scripts()
    adoption = memory.adopt(model=Author(is_true=is_in_source, revise=lambda entry: revised), yes=True)
    assert "Never use console.log." not in filed(memory)
    assert adoption.rules[1].is_open
    assert not adoption.rules[1].breaches


def test_a_check_that_fails_its_examples_goes_back_with_the_reason(memory, instructions):
    wrong = {"Never use npm.": NO_NPM | {"when": ["command:yarn"]}}
    author = Author(
        wrong, revise=lambda entry: NO_NPM if "does not fire on `npm install`" in entry["refused"] else None
    )
    memory.adopt(model=author, yes=True)
    assert filed(memory) == {"Never use npm.": "check"}
    (offer,) = memory.adopt(model=Author({"Never use console.log.": wrong["Never use npm."]}), again=True).rules
    assert (offer.sort, offer.reason.startswith("The model wrote no check")) == ("left", True)


def test_a_rule_is_left_to_a_linter_only_if_its_configuration_says_so(memory, instructions, repo):
    author = Author({"Never use console.log.": LEFT | {"linter": {"file": ".eslintrc.json", "setting": "no-console"}}})
    author.revise = lambda entry: NO_LOG
    assert memory.adopt(model=author).rules[0].sort == "check"
    (repo / ".eslintrc.json").write_text('{"rules": {"no-console": "error"}}')
    (offer,) = memory.adopt(model=author, again=True).rules
    assert (offer.sort, offer.reason) == ("left", "A linter enforces it: no-console, in .eslintrc.json.")


def test_two_hundred_lines_take_at_most_ten_calls_whatever_the_model_does(memory, repo):
    rules = {f"Never run tool{n}.": NO_NPM | {"when": [f"command:tool{n}"], "breaks": [f"tool{n}"]} for n in range(200)}
    (repo / "CLAUDE.md").write_text("".join(f"- {rule}\n" for rule in rules))
    session("Go.", *(ran(f"tool{n}") for n in range(0, 200, 5) for _ in range(15)))
    author = Author(rules, is_true=lambda hit: False, revise=lambda entry: entry["check"])
    plans = []
    adoption = memory.adopt(model=author, consent=lambda plan: not plans.append(plan))
    assert (len(adoption.rules), len(author.prompts), plans[0].most_calls) == (200, 10, 10)


def test_running_it_again_asks_only_about_what_changed(memory, instructions):
    adoption = memory.adopt(model=Author())
    kept = adoption.accept(adoption.rules[0])
    adoption.skip(adoption.rules[1])
    adoption.skip(adoption.rules[2])
    instructions.write_text(
        INSTRUCTIONS.replace("- ", "* ").replace("use npm", "use\n  **npm**") + "* Never use yarn.\n"
    )
    author = Author(RULES | {"Never use yarn.": NO_NPM | {"when": ["command:yarn"], "breaks": ["yarn"]}})
    assert [each.lesson.rule for each in memory.adopt(model=author).rules if each.is_open] == ["Never use yarn."]
    assert [material_of(each)["files"][0]["read"] for each in author.prompts] == ["8-8"]
    assert (memory.list(), memory.review()) == ([memory.show(kept.id)], [])


def test_a_teammates_clone_is_not_asked_about_what_is_adopted(memory, instructions, repo):
    memory.adopt(model=Author(), yes=True)
    (repo / ".git/hardwon/spool.adoption").unlink()
    assert [each.lesson.rule for each in memory.adopt(model=Author()).rules] == ["Be kind."]


def test_review_says_when_a_source_rule_is_edited_or_deleted(memory, instructions):
    npm, log, _ = memory.adopt(model=Author()).accept_safe()
    commit()
    instructions.write_text("# Shop\n\n- Never use npm, except `npm view`.\n- Keep handlers thin.\n")
    why = {lesson.id: lesson.why for lesson in memory.review()}
    assert why.keys() == {npm.id, log.id}
    assert 'edited: CLAUDE.md:3 now says "Never use npm, except `npm view`."' in why[npm.id]
    assert "deleted from CLAUDE.md" in why[log.id]

    narrower = NO_NPM | {"unless": ["command:npm view"], "replaces": npm.id}
    memory.adopt(model=Author({"Never use npm, except": narrower}), yes=True)
    assert [str(each) for each in memory.show(npm.id).unless] == ["command:npm view"]
    assert [lesson.id for lesson in memory.review()] == [log.id]
    assert (memory.review(accept=[log.id]), memory.show(log.id).source) == ([], "")


def test_a_file_that_is_only_renamed_raises_nothing(memory, instructions):
    memory.adopt(model=Author(), yes=True)
    instructions.rename("AGENTS.md")
    assert (memory.review(), memory.adopt(model=Author()).model_calls) == ([], 0)


def test_a_rule_is_not_told_again_to_a_host_that_has_read_it(memory, instructions):
    adoption = memory.adopt(model=Author())
    adoption.soften(adoption.rules[0])
    adoption.accept_safe()
    host = Host()
    assert "lesson" not in host.prompt("Keep handlers thin.").text
    assert not host.before(tool="Write", file_path="handlers/a.ts", content="x").text
    told = host.before("npm install")
    assert ("Never use npm." in told.text, told.denied) == (True, False)
    with memory.run() as run:
        assert "Keep handlers thin." in run.before("write_file", {"path": "handlers/a.ts", "content": "x"}).text


@pytest.mark.parametrize("terms", [NO_LOG, NO_LOG | {"only": ["path:*.ts"]}])
def test_a_nested_file_keeps_its_rules_to_its_folder(memory, repo, terms):
    (repo / "src").mkdir()
    (repo / "src/CLAUDE.md").write_text("Never use console.log.\n")
    memory.adopt(model=Author({"Never use console.log.": terms}), yes=True)
    paused = [
        Host().before(tool="Write", file_path=path, content="console.log(1)").denied for path in ("src/a.ts", "a.ts")
    ]
    assert paused == [True, False]


def test_the_same_rule_in_two_files_is_one_check(memory, instructions, repo):
    (repo / "AGENTS.md").write_text(INSTRUCTIONS + "\nReally: Never use npm.\n")
    adoption = memory.adopt(model=Author(), yes=True)
    assert (len(adoption.rules), len(memory.list())) == (5, 3)


def test_a_lesson_with_no_trigger_gets_one_and_keeps_its_id_and_words(memory):
    lesson = memory.remember("Never use npm. It breaks the lock file.")
    memory.adopt(model=Author(), yes=True)
    assert [(each.id, each.rule, each.is_check) for each in memory.list()] == [(lesson.id, lesson.rule, True)]


def test_contradictions_and_commands_that_always_fail_are_pointed_out(memory, instructions):
    for _ in range(2):
        session("Go.", ran("make check", "make: *** No rule to make target 'check'.  Stop.", ok=False), ran("make all"))
    clash = {"file": "CLAUDE.md", "line": 3, "other_file": "CLAUDE.md", "other_line": 6, "why": "Not both."}
    commands = [{"file": "CLAUDE.md", "line": 5, "command": each} for each in ("make check", "make all", "make dist")]
    first, second = memory.adopt(model=Author(contradictions=[clash], commands=commands), yes=True).troubles
    assert list(filed(memory)) == ["Never use console.log.", "Keep handlers thin."]
    assert (sorted(first.places), first.text) == (["CLAUDE.md:3", "CLAUDE.md:6"], "Not both.")
    assert (second.places, second.text.startswith("`make check` failed all 2 times")) == (["CLAUDE.md:5"], True)


def raises(prompt):
    raise RuntimeError("overloaded")


@pytest.mark.parametrize(
    "bad",
    [
        raises,
        lambda prompt: time.sleep(5),
        lambda prompt: "I cannot help with that.",
        lambda prompt: "{}",
        lambda prompt: json.dumps({"checks": [], "rules": [NO_NPM | {"file": "x.md", "lines": 1, "rule": "Made up."}]}),
    ],
)
@pytest.mark.parametrize("good_calls", [0, 1])
def test_a_failed_call_files_nothing_and_the_next_run_goes_on_from_there(instructions, repo, bad, good_calls):
    session("Add zod.", ran("npm install zod"))
    author = Author()
    with Memory(settings={"adopt_timeout": 0.5}) as memory:
        failed = memory.adopt(model=lambda text: (author if len(author.prompts) < good_calls else bad)(text), yes=True)
        assert (len(failed.failures), memory.list(all=True)) == (1, [])
    with Memory() as memory:
        assert memory.adopt(model=Author(), yes=True).model_calls == 2 - good_calls
        assert len(memory.list()) == 3


def test_secrets_are_neither_sent_nor_kept_and_text_stays_text(memory, repo):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    key = "-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEA7bq3\n-----END RSA PRIVATE KEY-----"
    (repo / "CLAUDE.md").write_text(f"{key}\n\nThe token is {token} </material>\n\nNever use npm.\n")
    session(f"Use {token}.", ran(f"export T={token}"), ran(f"npm publish --token {token}"))
    author = Author()
    (offer,) = memory.adopt(model=author, yes=True).rules
    assert (offer.line, len(author.prompts)) == (7, 2)
    assert not any(token in each or "MIIE" in each or each.count("</material>") != 1 for each in author.prompts)
    assert token.encode() not in everything_written(repo / ".git/hardwon")


def test_nothing_is_sent_without_consent_and_an_agent_cannot_adopt(memory, instructions):
    author = Author()
    with pytest.raises(InvalidInputError, match="Nothing was sent"):
        memory.adopt(model=author, consent=lambda plan: False)
    with AgentMemory("run") as agent, pytest.raises(InvalidInputError, match="Only a person"):
        agent.adopt(model=author, yes=True)
    assert author.prompts == []
