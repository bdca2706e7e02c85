"""What becomes of adopted rules as the files, the sessions and the person's mind change."""

import threading

import pytest
from scripted_author import INSTRUCTIONS, NO_LOG, NO_NPM, Author, material_of
from sessions import ran, session
from support import Host, everything_written, git

from hardwon import Memory

NPM = {"use npm": NO_NPM}


def adopt_npm(memory, repo, text="## Never\n\n- use npm\n", name="CLAUDE.md"):
    (repo / name).parent.mkdir(exist_ok=True)
    (repo / name).write_text(text)
    (lesson,) = memory.adopt(model=Author(NPM)).accept_safe()
    return lesson


@pytest.mark.parametrize("text", ["## Always\n\n- use npm\n", "## Never\n\n- use npm\n  - Except `npm view`.\n"])
def test_a_change_round_a_rule_is_flagged_and_read_again(memory, repo, text):
    lesson = adopt_npm(memory, repo)
    (repo / "CLAUDE.md").write_text(text)
    assert [(each.id, "a heading above it" in each.why) for each in memory.review()] == [(lesson.id, True)]
    memory.adopt(model=(author := Author({"use npm": NO_NPM | {"unless": ["command:npm view"]}})), yes=True)
    assert [each["id"] for each in material_of(author.prompts[0])["adopted earlier"]] == [lesson.id]
    assert ([(each.id, len(each.unless)) for each in memory.list()], memory.review()) == ([(lesson.id, 1)], [])


def test_a_check_follows_its_folder(memory, repo):
    (repo / "web").mkdir()
    (repo / "web/CLAUDE.md").write_text("No logs.\n")
    terms = NO_LOG | {"breaks": [{"adds": "console.log(1)"}]}
    (lesson,) = memory.adopt(model=Author({"No logs.": terms})).accept_safe()
    (repo / "web").rename(repo / "app")
    assert "app/CLAUDE.md:1" in memory.review()[0].why
    memory.adopt(model=Author({"No logs.": terms}), yes=True)
    assert [(each.id, str(each.only[0])) for each in memory.list()] == [(lesson.id, "path:app/**")]


@pytest.mark.parametrize(
    "decide",
    [
        lambda memory, id: memory.edit(id, unless="command:npm view"),
        lambda memory, id: memory.promote(id, "gate"),
        lambda memory, id: memory.retire(id),
    ],
)
def test_yes_undoes_no_decision_of_a_persons(memory, repo, decide):
    lesson = decide(memory, adopt_npm(memory, repo).id)
    (repo / "CLAUDE.md").write_text("## Never\n\n- use npm, please\n")
    author = Author({"use npm": NO_NPM | {"when": ["command:npm install"]}})
    (offer,) = memory.adopt(model=author, yes=True).rules
    assert (offer.is_open, len(offer.cautions), offer.updates) == (True, 1, lesson.id)
    assert [each.content() for each in memory.list(all=True)] == [lesson.content()]


def test_a_lesson_that_is_gone_from_the_file_can_be_had_again(memory, repo):
    adopt_npm(memory, repo)
    (repo / "lessons.md").unlink()
    assert (memory.adopt(model=Author(NPM), yes=True).missing, memory.list()) == (1, [])
    (adoption := memory.adopt(model=Author(NPM), again=True)).accept(adoption.rules[0])
    assert len(memory.list()) == 1


def test_a_repair_that_loses_the_true_hits_has_not_held_up(memory, instructions):
    session("Go.", ran("npm install"), ran("npm view zod"))
    useless = NO_NPM | {"when": ["command:npm ci"], "breaks": ["npm ci"]}
    author = Author(is_true=lambda hit: "install" in hit["fired at"], revise=lambda entry: useless)
    assert not memory.adopt(model=author).rules[0].held_up


def test_a_verdict_outlasts_its_sessions_and_does_not_speak_for_many_more(memory, instructions, tmp_path):
    elsewhere = session("Go.", ran("npm view zod"), folder=tmp_path / "logs")
    memory.adopt(model=Author(is_true=lambda hit: False), runs=elsewhere)
    assert not memory.adopt(model=Author()).rules[0].held_up
    session("Go.", *[ran("npm install")] * 5)
    assert (lambda again: (again.model_calls, len(again.rules[0].breaches)))(memory.adopt(model=Author())) == (1, 5)


def test_a_call_that_was_turned_down_is_a_hit_and_no_breach(memory, instructions):
    session("Go.", (*ran("npm i")[:2], "The user doesn't want to proceed with this tool use.", False))
    offer = memory.adopt(model=Author()).rules[0]
    assert ([hit.turned_down for hit in offer.hits], offer.breaches) == ([True], [])


def test_the_totals_do_not_shrink_as_rules_are_decided(memory, instructions):
    session("Go.", ran("npm install"))
    (adoption := memory.adopt(model=Author())).accept(adoption.rules[0])
    assert len(memory.adopt(model=Author()).rules[0].breaches) == 1


def test_no_rules_at_all_is_not_taken_for_an_answer_and_a_misplaced_one_is_reported(memory, instructions):
    assert memory.adopt(model=Author({})).failures
    author = Author({"Never use npm.": NO_NPM, "Be kind.": NO_NPM | {"lines": 99}})
    assert ["Be kind." in each for each in memory.adopt(model=author).problems] == [True]


def test_a_rule_over_two_passages_keeps_its_own_file_and_comes_back_with_it(memory, repo):
    (repo / "CLAUDE.md").write_text("Never:\n\n- be rude\n")
    author = Author({"use npm": NO_NPM | {"lines": [1, 3]}, "use yarn": NO_NPM})
    for text in ("use npm", "use yarn", "use npm"):
        (repo / "AGENTS.md").write_text(f"Never:\n\n- {text}\n")
        assert [(each.lesson.rule, each.file) for each in memory.adopt(model=author).rules] == [(text, "AGENTS.md")]


def test_two_runs_at_once_keep_both_their_decisions(memory, instructions):
    one, other = memory.adopt(model=Author()), memory.adopt(model=Author())
    one.skip(one.rules[0])
    other.skip(other.rules[1])
    assert [each.decision for each in memory.adopt(model=Author()).rules] == ["skipped", "skipped", "", ""]


def test_other_threads_have_the_store_while_the_model_thinks(memory, instructions):
    def model(prompt):
        (thread := threading.Thread(target=memory.list)).start()
        thread.join()
        return Author()(prompt)

    assert not memory.adopt(model=model).failures


def test_forgetting_a_lesson_erases_what_the_model_wrote_for_it(memory, repo):
    (repo / "CLAUDE.md").write_text("Mind the package manager.\n")
    (lesson,) = memory.adopt(model=Author({"Mind": NO_NPM | {"rule": "No canary."}})).accept_safe()
    memory.forget(lesson.id)
    assert b"canary" not in everything_written(repo)


def test_a_source_stays_in_its_project(memory, repo, tmp_path):
    adopt_npm(memory, repo)
    git("init", "-q", other := tmp_path / "other")
    with Memory(root=other) as elsewhere:
        assert [each.source for each in elsewhere.import_(repo / "lessons.md")] == [""]


def test_an_agent_is_kept_from_adopting_whatever_its_environment(repo):
    (repo / "CLAUDE.md").write_text(INSTRUCTIONS)
    assert Host().before("env -u CLAUDECODE hardwon adopt --yes").denied
