"""A claim that the tests pass is challenged only when they are known to have failed."""

import pytest
from support import Host


def is_challenged(host):
    return "You said" in str(host.send("Stop", last_assistant_message="All tests pass.").raw)


@pytest.mark.parametrize(
    ("line", "output", "challenged"),
    [
        ("pytest", "1 failed in 0.1s", True),
        ("git stash pop && pytest", "1 failed in 0.1s", True),
        ("git stash && pytest; git stash pop; false", "1 failed in 0.1s", False),
        ("pytest -k nope", "4 deselected in 0.01s", False),
        ("pytest --cov", "pytest: error: unrecognized arguments: --cov", False),
    ],
)
def test_after_a_pass_and_then_a_call_that_fails(memory, line, output, challenged):
    host = Host()
    host.after("pytest", "4 passed in 0.1s")
    host.fail(line, output)
    assert is_challenged(host) is challenged


@pytest.mark.parametrize(("line", "challenged"), [("./gradlew build", False), ("./t", False), ("git add .", True)])
def test_after_a_failure_and_then_a_call_that_may_have_run_them(memory, line, challenged):
    host = Host()
    host.fail("make test", "1 failed in 0.1s")
    host.after(line, "")
    assert is_challenged(host) is challenged
