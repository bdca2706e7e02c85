import random
import runpy
from collections import Counter
from pathlib import Path

import pytest
from support import Host, cli

from hardwon import Memory
from hardwon.api.memory import AgentMemory
from hardwon.evidence.effect import estimate, verdict
from hardwon.store.evidence import Tally


@pytest.fixture
def memory(repo):
    with Memory(settings={"holdout": 0.5, "holdout_reviewed": False}) as opened:
        yield opened


def episodes(memory, count, succeeds, start=0):
    """Whether the lesson was shown in each."""
    shown = []
    for number in range(start, start + count):
        with memory.run("Do the chore", id=f"run {number}") as run:
            shown.append(run.opening() is not None)
            run.finish(success=succeeds(shown[-1]))
    return shown


def test_nothing_is_withheld_until_it_is_turned_on_and_never_a_persons_lesson(repo, memory):
    machine = memory.remember("Sweep first.", when="prompt:chore", reviewed=False)
    with Memory() as off:
        assert all(episodes(off, 20, bool))
    memory.review(accept=machine.id)
    assert all(episodes(memory, 20, bool, start=20))
    assert memory.evidence(machine.id)["claims"]["transfer"]["verdict"] == "untested"


def test_an_assignment_holds_for_the_whole_run_on_every_channel(memory, monkeypatch):
    monkeypatch.setenv("HARDWON_HOLDOUT", "0.5")
    lesson = memory.remember("Sweep first.", when=["prompt:chore", "command:mop"], reviewed=False)
    arms = set()
    for number in range(12):
        host = Host(f"run {number}")
        seen = [host.prompt("Do the chore").text, Host(host.session, agent_id="a").before("mop").text]
        with AgentMemory(host.session) as agent:
            seen.append(agent.recall("the chore"))
        arms.add(tuple(map(bool, seen)))
        host.send("Stop")
    assert arms == {(True,) * 3, (False,) * 3}
    effect = memory.effect(lesson.id)
    assert effect.shown.trials + effect.withheld.trials == effect.shown.unknown + effect.withheld.unknown == 12
    assert {showing["propensity"] for showing in memory.evidence(lesson.id)["showings"]} == {0.5}


def test_both_arms_are_measured_alike_without_a_reported_result(memory):
    lesson = memory.remember("Start it with `make db`.", when="error:could not connect", reviewed=False)
    for number in range(16):
        with memory.run(id=str(number)) as run:
            run.after("bash", {"command": "psql"}, "error: could not connect", False)
            run.after("bash", {"command": "psql"}, "ready", True)
    effect = memory.effect(lesson.id)
    assert 0 < effect.shown.successes == effect.shown.trials == 16 - effect.withheld.successes


def test_a_gap_that_is_only_in_the_unknowns_is_no_verdict(memory):
    lesson = memory.remember("Skip the slow suite.", when="prompt:chore", reviewed=False)
    episodes(memory, 40, lambda shown: None if shown else True)
    assert (memory.show(lesson.id).status, memory.effect(lesson.id).verdict) == ("active", "inconclusive")


def test_runs_with_no_rating_do_not_dilute_a_holdout(memory):
    """Nor does the check that passed in each of them."""
    lesson, rng = memory.remember("Sweep first.", when="prompt:chore", reviewed=False), random.Random(0)
    for number in range(400):
        with memory.run("Do the chore", id=str(number)) as run:
            chance = 0.8 if run.opening() else 0.2
            run.after("bash", {"command": "pytest"}, "3 passed", True)
            run.finish(success=rng.random() < chance if number % 5 == 0 else None)
    effect = memory.effect(lesson.id)
    assert (effect.verdict, effect.shown.unknown + effect.withheld.unknown) == ("helps", 320)
    assert 0.2 < effect.low < 0.6 < effect.high


def test_a_gap_between_scores_on_one_side_of_the_pass_mark_is_measured(memory):
    lesson = memory.remember("Sweep first.", when="prompt:chore", reviewed=False)
    episodes(memory, 100, lambda shown: 0.99 if shown else 0.5)
    effect = memory.effect(lesson.id)
    assert (effect.verdict, effect.low < 0.49 < effect.high) == ("helps", True)


def simulated(shown_rate, withheld_rate, is_rated, trials, every):
    """In how many of 200 holdouts the verdict is "helps" at some look. There is one after `every` so many runs."""
    rng, found = random.Random(2), 0
    for _ in range(200):
        counts, looks = Counter(), []
        for trial in range(1, trials + 1):
            shown = rng.random() < 0.5
            success = rng.random() < (shown_rate if shown else withheld_rate)
            counts[not shown, 0.5, success if rng.random() < is_rated(shown, success) else None] += 1
            if trial % every == 0:
                looks.append(verdict([Tally(*key, count) for key, count in counts.items()]) == "helps")
        found += any(looks)
    return found


def test_with_a_fifth_rated_a_gap_of_60_points_is_found():
    assert simulated(0.8, 0.2, lambda *_: 0.2, 400, every=400) >= 190


@pytest.mark.parametrize(("rated", "trials", "every", "allowed"), [(1, 1_000, 20, 10), (0.2, 2_000, 2_000, 16)])
def test_losing_half_of_the_shown_arms_failures_does_not_make_a_lesson_help(rated, trials, every, allowed):
    """Going by the rated runs alone, it would seem to in three quarters of the first, and a fifth of the second."""

    def is_rated(shown, success):
        return rated / 2 if shown and not success else rated

    assert simulated(0.5, 0.5, is_rated, trials, every) <= allowed


def test_a_withheld_lessons_place_is_not_filled(memory):
    for number in range(5):
        memory.remember(f"Rule{number}x.", when="prompt:chore", reviewed=False)
    openings = [memory.run("Do the chore", id=str(number)).opening() for number in range(20)]
    assert len({lesson.id for advice in openings if advice for lesson in advice.lessons}) == 3


def test_a_harmful_machine_lesson_is_retired_with_the_reason_and_a_restore_sticks(memory):
    lesson = memory.remember("Sweep first.", when="prompt:chore", reviewed=False)
    episodes(memory, 25, lambda shown: not shown)
    assert memory.show(lesson.id).status == "retired"
    assert "in a holdout it harms" in memory.evidence(lesson.id)["history"][-1]["what"]
    assert memory.status()["holdout"]["verdict"] == "harms"
    memory.restore(lesson.id)
    episodes(memory, 5, lambda shown: not shown, start=25)
    assert memory.show(lesson.id).status == "active"


def test_a_proven_one_is_proposed_and_then_seldom_withheld(memory, repo):
    lesson = memory.remember("Sweep first.", when="prompt:chore", reviewed=False)
    episodes(memory, 25, bool)
    assert "proposed for lessons.md" in memory.review()[0].why
    assert not (repo / "lessons.md").exists()
    assert sum(episodes(memory, 60, bool, start=25)) > 45
    assert "Does it help? Yes. It was kept from some runs at random" in " ".join(cli("show", lesson.id).split())


def test_a_persons_harmful_lesson_is_only_flagged_and_a_rewording_starts_afresh(repo):
    with Memory(settings={"holdout": 0.5, "holdout_reviewed": True}) as memory:
        lesson = memory.remember("Sweep first.", when="prompt:chore")
        episodes(memory, 25, lambda shown: not shown)
        assert [(each.status, each.why[:17]) for each in memory.review()] == [("active", "consider retiring")]
        assert memory.review(accept=lesson.id) == []
        path = repo / "lessons.md"
        path.write_text(path.read_text().replace("Sweep", "Dust"))
        assert memory.effect(lesson.id).verdict == "untested"


def test_a_lesson_on_hard_tasks_is_not_blamed_for_them(memory):
    lesson = memory.remember("Sweep first.", when="prompt:chore", reviewed=False)
    assert sum(episodes(memory, 80, lambda _: False)[40:]) > 10
    assert (memory.show(lesson.id).status, memory.effect(lesson.id).verdict) == ("active", "inconclusive")
    assert memory.evidence(lesson.id)["strength"] == pytest.approx(0.6, abs=0.05)


@pytest.mark.parametrize(("propensity", "effect"), [(0.5, 0), (0.5, 0.2), (0.9, -0.3)])
def test_the_interval_covers_the_effect_at_every_look(propensity, effect):
    rng, missed = random.Random(1), 0
    for _ in range(100):
        counts, covered = Counter(), True
        for trial in range(1, 301):
            shown = rng.random() < propensity
            counts[not shown, propensity, rng.random() < 0.5 + shown * effect] += 1
            if trial % 15 == 0:
                found = estimate([Tally(*key, count) for key, count in counts.items()])
                covered &= found.low - 0.01 <= effect <= found.high + 0.01
        missed += not covered
        assert found.high - found.low < 0.9
    assert missed <= 5


def test_a_small_bank_loses_its_harmful_lessons_and_keeps_its_helpful_ones():
    counts = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/retention.py"))["retired_in_bank"](0, size=20)
    assert (counts["hardwon", "harmful"], counts["hardwon", "helpful"]) == (2, 0)
