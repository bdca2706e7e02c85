"""Advice goes with one request, so what holds throughout a run must go with every request."""

import pytest

from hardwon.frameworks.episode import MemoryProvider


@pytest.fixture(params=["standing instruction", "start"])
def lesson(request, memory):
    if request.param == "start":
        return memory.remember("Answer in French.", when="start")
    return memory.promote(memory.remember("Answer in French.").id, "instructions")


def test_every_request_of_every_turn_has_it_once(memory, lesson):
    episode = MemoryProvider(memory).episode("one")
    told = []
    for turn in ("Where is my order?", "Can you answer in French?", "Thanks"):
        episode.heard(turn)
        told += [episode.advice(turn), episode.advice(turn)]  # the second is a retry
        episode.after("get_order", {"about": turn}, turn)
        told += [episode.advice(f"{turn} 2"), episode.advice(f"{turn} 2"), episode.advice()]
        episode.finish("Voilà.")
    assert [text.count(lesson.rule) for text in told] == [1] * 15


def test_repeating_it_is_no_new_showing(memory, lesson):
    episode = MemoryProvider(memory).episode("one")
    episode.heard("Hello")
    assert all(episode.advice() for _ in range(3))
    assert len(memory.evidence(lesson.id)["showings"]) == 1


@pytest.mark.parametrize("end", ["retire", "forget"])
def test_it_is_not_repeated_once_it_is_gone(memory, lesson, end):
    episode = MemoryProvider(memory).episode("one")
    episode.heard("Hello")
    assert episode.advice("first") == episode.advice("second") != ""
    getattr(memory, end)(lesson.id)
    assert episode.advice("second" if end == "forget" else "third") == ""
