"""What `learn` has a model write."""

from scripted_author import NO_LOG, NO_NPM, Author
from sessions import Reply, edited, ran, session
from support import Host

from hardwon import Memory

LINT = "src/a.ts:3:1: Unexpected console statement. [Error/no-console]\n\n1 problem"
CORRECTED = ["Add zod.", ran("npm install zod"), Reply("Installed."), "No, never use that one here."]


def test_a_correction_is_worded_with_the_turn_before_and_waits_for_the_person(memory):
    session(*CORRECTED)
    author = Author({"npm install zod": NO_NPM | {"rule": "Never use npm."}})
    assert memory.learn(model=author).checks == ()
    (check,) = memory.learn(model=author, yes=True).checks
    assert [(each.id, each.rule, each.is_check) for each in memory.review()] == [(check.id, "Never use npm.", True)]
    assert "hits in past sessions: 1" in memory.review()[0].why
    assert not Host().before("npm install").text
    assert (memory.learn(model=author, yes=True).checks, len(author.prompts), len(memory.review())) == ((), 2, 1)
    memory.review(accept=[check.id])
    assert Host().before("npm install").denied


def test_a_recurring_lint_error_gets_a_check_from_the_edits_behind_it(memory):
    for name in "ab":
        session("Go.", edited("src/a.ts", f"console.log('{name}')"), ran("eslint -f unix .", LINT, ok=False))
    author = Author({"console.log('a')": NO_LOG | {"rule": "Log with `log`."}})
    (check,) = memory.learn(model=author, yes=True).checks
    assert (check.rule, check.status, check.id in [each.id for each in memory.review()]) == (
        "Log with `log`.",
        "candidate",
        True,
    )
    assert "read 2 and found 2 true" in check.why


def test_a_lint_check_whose_hits_are_false_is_not_offered(memory):
    for _ in range(2):
        session("Go.", edited("src/a.ts", "console.log('a')"), ran("eslint -f unix .", LINT, ok=False))
    author = Author({"console.log('a')": NO_LOG}, is_true=lambda hit: False)
    assert (memory.learn(model=author, yes=True).checks, len(author.prompts)) == ((), 2)


def test_a_configured_model_words_a_correction_with_the_turn_before_in_view(repo):
    session(*CORRECTED)
    with Memory(model=lambda prompt: {"rule": "Never use npm here." if "npm install zod" in prompt else ""}) as memory:
        assert [each.rule for each in memory.learn().candidates] == ["Never use npm here."]
