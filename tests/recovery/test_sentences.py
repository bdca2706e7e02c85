import pytest

from hardwon.recovery.sentences import for_being_stuck, for_error, read_advice


@pytest.mark.parametrize("worked", ["", "git commit -m 'init: a start'"])
@pytest.mark.parametrize("errors", [["git: 'comit' is not a git command"], ["no `x` here", "not found"]])
def test_the_advice_for_an_error_is_read_back_without_the_error_or_the_example(errors, worked):
    rule = for_error(errors, "use `commit` instead of `comit`", worked)
    assert worked in rule
    assert read_advice(rule) == ("use `commit` instead of `comit`.", False)


def test_the_steps_for_being_stuck_are_read_back():
    rule = for_being_stuck("make deploy", "looping", "`git commit -m 'init: a start'`, then `./deploy.sh`")
    assert read_advice(rule) == ("`git commit -m 'init: a start'`, then `./deploy.sh`.", True)


def test_a_reworded_rule_is_all_advice():
    assert read_advice("Install with `pnpm add`.") == ("Install with `pnpm add`.", False)
