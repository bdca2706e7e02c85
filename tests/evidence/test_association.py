"""The backtest's verdict on a hypothesis, by simulation."""

import random

import pytest

from hardwon.evidence.association import weigh
from hardwon.store.hypotheses import Cell


def verdicts(chance, firing, if_fired, otherwise, attempts=1):
    """Look again after every five tasks. Attempts at one task all go the same way, which is the worst case."""
    cells, found = [], set()
    for task in range(120):
        fired = chance.random() < firing
        cells.append(Cell(str(task), chance.random() < (if_fired if fired else otherwise), fired, attempts))
        if task % 5 == 4:
            found.add(weigh(cells, rivals=1)[0])
    return found


@pytest.mark.parametrize(("firing", "failing", "attempts"), [(0.1, 0.4, 1), (0.5, 0.5, 4), (0.2, 0.1, 4)])
def test_a_check_that_has_nothing_to_do_with_failure_is_seldom_borne_out(firing, failing, attempts):
    chance = random.Random(0)
    assert sum("borne out" in verdicts(chance, firing, failing, failing, attempts) for _ in range(200)) <= 10


def test_one_that_goes_with_failure_is_borne_out_and_one_that_goes_with_success_is_contradicted():
    chance = random.Random(0)
    harmful = [verdicts(chance, 0.2, 0.85, 0.3) for _ in range(50)]
    assert sum("borne out" in each for each in harmful) >= 45
    assert not any("contradicted" in each for each in harmful)
    assert sum("contradicted" in verdicts(chance, 0.2, 0.1, 0.6) for _ in range(50)) >= 45


def test_rivals_raise_the_bar():
    cells = [Cell(str(task), task < 5, task < 5) for task in range(10)]
    assert [weigh(cells, rivals)[0] for rivals in (1, 8)] == ["borne out", "open"]
