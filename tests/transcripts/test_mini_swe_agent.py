import json

import pytest
from transcripts.samples import assistant, bash, kinds, only, outcome, steps_of, tool, user

TASK = user("Please solve this issue: Fix the cart.\n\nYou can execute bash commands. Never do this, always do that.")
COMPLAINT = "Please always provide EXACTLY ONE action in triple backticks, found 2 actions."


def fenced(command):
    return assistant(f"THOUGHT: next.\n\n```bash\n{command}\n```")


def trajectory(*messages):
    return {"instance_id": "shop-1", "trajectory_format": "mini-swe-agent-1", "messages": [TASK, *messages]}


@pytest.fixture(params=[trajectory, lambda *messages: [TASK, *messages]], ids=["declared", "bare"])
def log(request):
    return request.param


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<returncode>0</returncode>\n<output>\na </output> b\n</output>", ("a </output> b\n", True, 0, True)),
        ("<returncode>-9</returncode>\n<output>\n</output>", ("", False, -9, True)),
        (
            "<returncode>1</returncode>\n<warning>\nLong.\n</warning><output_head>\nA\n</output_head>\n"
            "<elided_chars>\n9\n</elided_chars>\n<output_tail>\nZ\n</output_tail>",
            ("A\nZ", False, 1, True),
        ),
        (
            "The last command <command>x</command> timed out and has been killed.\nSo:\n <output>\nA\n</output>\nGo",
            ("A", False, None, True),
        ),
        (
            "<exception>timed out</exception>\n<returncode>-1</returncode>\n<output>\nA</output>",
            ("A\ntimed out", False, None, True),
        ),
        (json.dumps({"returncode": 2, "output": "A"}, indent=2), ("A", False, 2, True)),
        (json.dumps({"returncode": 0, "output_head": "A", "output_tail": "Z"}), ("A\nZ", True, 0, True)),
    ],
)
def test_observations_are_unwrapped_in_both_forms(tmp_path, log, text, expected):
    for messages in ([fenced("make"), user(text)], [assistant("THOUGHT: next.", bash("make")), tool(text)]):
        steps = steps_of(tmp_path, log(*messages))
        assert kinds(steps) == "start turn action result stop"
        assert steps[1].text == "Fix the cart."
        assert (steps[3].command, steps[3].reasoning, outcome(steps[3])) == ("make", "THOUGHT: next.", expected)


def test_a_malformed_reply_is_an_action_that_never_ran(tmp_path, log):
    reply = "```bash\nls\n```\n```bash\npwd\n```"
    steps = steps_of(tmp_path, log(assistant(reply), user(COMPLAINT)))
    assert kinds(steps) == "start turn action result stop"
    assert (steps[2].tool, steps[2].args) == ("", {"_unparsed": reply})
    assert outcome(steps[3]) == (COMPLAINT, False, None, False)


def test_the_submitted_patch_is_not_a_turn(tmp_path, log):
    steps = steps_of(
        tmp_path, log(fenced("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT && git diff"), user("diff --git"))
    )
    assert kinds(steps) == "start turn action result stop"
    assert outcome(steps[3]) == ("diff --git", None, None, True)


def test_a_person_can_reject_a_command(tmp_path, log):
    rejection = user("Command not executed. The user rejected your command with the following message: use uv")
    steps = steps_of(tmp_path, log(fenced("pip install x"), rejection))
    assert kinds(steps) == "start turn action result turn stop"
    assert (steps[3].ran, steps[3].ok, steps[4].text) == (False, None, "use uv")


def test_version_2(tmp_path):
    run = trajectory(
        user("Call a tool.", extra={"interrupt_type": "FormatError"}),
        assistant(None, bash("make")),
        tool("a layout of our own", extra={"returncode": 2, "raw_output": "no rule"}),
        assistant(None, bash("rm -r .", "c2")),
        tool('{"returncode": -1, "output": "", "exception_info": "action was not executed"}', "c2"),
        user("Commands not executed. The user rejected your commands with the following message: never"),
        assistant(None, bash("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT", "c3")),
        {"role": "exit", "content": "patch"},
    )
    steps = steps_of(tmp_path, run)
    assert [step.text for step in only("turn", steps)] == ["Fix the cart.", "never"]
    assert [outcome(step) for step in only("result", steps)] == [
        ("Call a tool.", False, None, False),
        ("no rule", False, 2, True),
        ("action was not executed", None, None, False),
        ("patch", None, None, True),
    ]


def test_nothing_that_the_harness_says_is_a_turn(tmp_path):
    steps = steps_of(tmp_path, trajectory(fenced("ls"), user("Observation: a.py"), user("Cost limit reached")))
    assert kinds(steps) == "start turn action result stop"
