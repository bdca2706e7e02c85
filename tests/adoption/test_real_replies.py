"""A strong model's saved replies, on a real project's files and sessions."""

import sys
from importlib import import_module
from pathlib import Path


def test_a_real_history_is_adopted_with_no_model(shared, memory, repo, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(Path(__file__).parents[2] / "benchmarks"), *sys.path])
    project = shared / "data/histories/cc-backend"
    for path in (project / "instructions").iterdir():
        (repo / path.name.removesuffix(".txt")).write_bytes(path.read_bytes())
    earlier = sorted((project / "sessions").iterdir())[:41]
    adoption = memory.adopt(yes=True, runs=earlier, model=import_module("adopt").saved_model(project.name))
    assert (adoption.failures, adoption.model_calls <= 10) == ([], True)
    most_broken = max(adoption.rules, key=lambda offer: len(offer.breaches))
    assert "gofumpt" in most_broken.lesson.rule
    assert memory.show(most_broken.lesson.id).is_check
