import json
import random

import pytest
from support import cli

from hardwon import Memory
from hardwon.evidence import variants
from hardwon.store.evidence import Tally

OLD, NEW = {"model": "old-1", "prompt_version": 7}, {"model": "new-2", "prompt_version": 7}


def episode(memory, id, context, succeeds):
    """Whether the lesson was shown."""
    with memory.run("Do the chore", id=id, context=context) as run:
        is_shown = run.opening() is not None
        run.finish(success=succeeds(is_shown))
    return is_shown


def two_models(memory, count=30):
    """The lesson is all that makes the old model succeed, and all that makes the new one fail."""
    for number in range(count):
        episode(memory, f"old {number}", OLD | {"customer": "CANARY"}, lambda is_shown: is_shown)
        episode(memory, f"new {number}", NEW, lambda is_shown: not is_shown)


def test_a_lesson_that_helps_one_model_and_harms_another_is_seen_as_such(repo, store, tmp_path):
    with Memory(store, tenant="acme", settings={"holdout": 0.5}) as memory:
        lesson = memory.remember("Sweep first.", when="prompt:chore", reviewed=False)
        two_models(memory)
        effect = memory.effect(lesson.id)
        assert effect.verdict == "mixed"
        verdicts = {part: own.verdict for part, own in effect.variants.items()}
        assert verdicts == {("old-1", "7"): "helps", ("new-2", "7"): "harms"}
        (flagged,) = memory.review()
        assert flagged.status == "active"
        assert "harms with model new-2, prompt 7" in flagged.why
        outcomes = {row["model"]: row["outcomes"] for row in memory.evidence(lesson.id)["variants"]}
        assert outcomes["old-1"]["helped"] > 0 == outcomes["old-1"]["misled"]
        assert outcomes["new-2"]["misled"] > 0 == outcomes["new-2"]["helped"]
        memory.report(tmp_path / "report.html")
        assert "With model new-2, prompt 7: harms" in (tmp_path / "report.html").read_text()
        memory.dump(tmp_path / "dump.jsonl")
        assert "CANARY" not in (tmp_path / "dump.jsonl").read_text()
    with Memory(store, tenant="acme") as memory:  # the holdout is off
        assert episode(memory, "old, later", OLD, bool)
        assert not episode(memory, "new, later", NEW, bool)
        assert memory.effect(lesson.id) == effect
        memory.review(accept=lesson.id)
        assert episode(memory, "new, once accepted", NEW, bool)
        assert memory.review() == []


def test_show_gives_each_variant_its_line_and_a_sync_keeps_them_apart(repo, postgres):
    url = postgres.new_database()
    with Memory(settings={"holdout": 0.5, "holdout_reviewed": True}) as memory, Memory(url) as server:
        lesson = memory.remember("Sweep first.", when="prompt:chore")
        two_models(memory)
        memory.sync(url)
        assert server.evidence(lesson.id)["variants"] == memory.evidence(lesson.id)["variants"]
        assert "still shown to all" in memory.review()[0].why
    shown = " ".join(cli("show", lesson.id).split())
    assert "With model old-1, prompt 7: helps" in shown
    assert "With model new-2, prompt 7: harms" in shown


def test_misleading_one_model_does_not_quiet_a_lesson_for_another(memory):
    memory.remember("Sweep first.", when="prompt:chore", reviewed=False)
    shown = [episode(memory, f"new {number}", NEW, lambda _: False) for number in range(6)]
    assert (shown[0], shown[-1]) == (True, False)
    assert episode(memory, "old", OLD, bool)


def test_runs_that_name_no_variant_have_none(memory):
    lesson = memory.remember("Sweep first.", when="prompt:chore")
    episode(memory, "one", {"plan": "gold", "model": object()}, bool)
    assert memory.evidence(lesson.id)["variants"] == []
    assert "variants" not in memory.effect(lesson.id).to_json()


def test_a_name_is_stored_without_secrets_or_control_codes_and_stays_apart_from_its_like():
    names = [f"gpt?key=sk-ant-api03-{letter * 3}{'aB3dE6gH9jK2' * 5}" for letter in "xy"]
    names += ["a\x1b[2Jb", "a[2Jb", "m" * 5000, "m" * 5001, "\udc80"]
    stored = [variants.of({"model": name})[0] for name in names]
    assert len(set(stored)) == len(names)
    assert all(name.isprintable() and len(name) <= 100 for name in stored)
    assert "aB3dE6" not in json.dumps(stored)
    assert [variants.of({"model": name})[0] for name in stored] == stored


def played(draw, mix, runs):
    """Yield the tallies after every ten runs. `mix` has each variant's share of the runs, and the lesson's effect."""
    counts = {}
    for number in range(1, runs + 1):
        (variant,) = draw.choices(list(mix), [share for share, _ in mix.values()])
        withheld = draw.random() < 0.5
        success = draw.random() < 0.5 + mix[variant][1] / (-2 if withheld else 2)
        key = Tally(withheld, 0.5, success, 0, variant)
        counts[key] = counts.get(key, 0) + 1
        if not number % 10:
            yield [key._replace(trials=trials) for key, trials in counts.items()]


def test_harm_to_the_busiest_model_never_retires_what_helps_a_rare_one():
    mix = {("busy", ""): (9, -0.4), ("rare", ""): (1, 0.4)}
    for seed in range(20):
        looks = [each for each in played(random.Random(seed), mix, 300) if len({t.variant for t in each}) == 2]
        verdicts = list(map(variants.verdict, looks))
        assert "harms" not in verdicts
        assert verdicts[-1] == "mixed"


@pytest.mark.parametrize(("other", "expected"), [(-0.4, "harms"), (0.4, "mixed")])
def test_prompts_that_change_too_often_for_a_verdict_are_judged_by_their_model(other, expected):
    mix = {(model, f"{model}{n}"): (1, effect) for model, effect in (("a", -0.4), ("b", other)) for n in range(30)}
    *_, tallies = played(random.Random(1), mix, 400)
    assert variants.verdict(tallies) == expected
    assert variants.harms_only(tallies, ("a", "brand new"))
    assert variants.harms_only(tallies, ("b", "brand new")) == (other < 0)
