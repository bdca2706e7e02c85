"""Input past each limit, and large input within them. `benchmarks/limits.py` has the cases, and runs all of them."""

import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "benchmarks"))
import limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")


@pytest.mark.parametrize("name", [name for name, case in limits.PAST.items() if case.quick])
def test_input_past_a_limit_is_refused_or_clipped_and_nothing_is_lost(name):
    limits.check(name)


@pytest.mark.parametrize("name", [name for name, case in limits.WITHIN.items() if case.quick])
def test_ordinary_large_input_is_answered_and_not_kept_whole(name):
    limits.check(name)


def test_the_cap_on_memory_is_in_force():
    Path("stdin").touch()
    assert "MemoryError" in limits.capped([sys.executable, "-c", f"bytearray({limits.MEMORY})"])[1]
