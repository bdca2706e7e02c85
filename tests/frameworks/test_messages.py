"""All that a support agent can be told. It has no shell and no files, and a customer reads its replies."""

import re

from hardwon import Memory

NOT_FOR_IT = (
    r"shell|foreground|`\|\|`|\bedit|command|session|hardwon(?!>)|remember|\.md\b|\bfiles?\b|not yours|you changed"
    r"|cel:|args\.|\(\?i\)|close_\*"
)
TOOLS = "get_order refund verify_identity close_account voucher credit exchange log_case cancel move".split()


def test_no_message_talks_of_shells_files_or_rule_syntax(memory, repo):
    def gate(rule, when, only=None, unless=None, **kind):
        memory.promote(memory.remember(rule, when=when, only=only, unless=unless).id, "gate", **kind)

    gate("Check who it is before a refund.", "tool:refund", require="verify_identity")
    gate("Log each exchange.", "tool:exchange", verify="log_case")
    gate("Close an account only on request.", "tool:close_*", unless="prompt:(?i)close my account")
    gate("No vouchers over 50.", "tool:voucher", only="cel:args.amount > 50")
    gate("A supervisor approves credit.", "tool:credit", ask=True)
    gate("Never admit liability.", "stop", only="reply:our fault")
    memory.remember("Look the order up before you cancel it.", when="tool:cancel", unless="ran:get_order")
    memory.remember("Only pending orders move.", when="tool:move", only="cel:args.id != 'W2'")
    memory.remember("Never promise a date.", when="stop", only="reply:tomorrow")
    memory.remember("Put a # before an order's id.", when="error:order not found")
    for _ in range(3):
        memory.remember("Say what postage costs.", when="tool:exchange", remind=True)
    for topic in ("tone", "prices", "names"):
        memory.remember(f"Mind the {topic}. " + f"Think of {topic} each time. " * 20, when="start")
    told = []

    def expect(phrase, advice):
        assert phrase in advice.text
        told.append(advice.text)

    with memory.run("Help me.", tools=TOOLS) as run:
        expect("Mind the", run.opening())
        expect("`verify_identity` must succeed", run.before("refund", {}))
        expect("the user's own message", run.before("close_account", {}))
        expect("is gated", run.before("voucher", {"amount": 99}))
        expect("could not be checked", run.before("voucher", {}))
        expect("nobody can be asked", run.before("credit", {}))
        expect("`get_order` has not succeeded yet", run.before("cancel", {}))
        expect("paused once", run.before("move", {"id": "W1"}))
        expect("The nearest is `refund`", run.before("refnd", {}))
        answers = [run.after("get_order", {"id": f"W{n}"}, "Error: order not found") for n in range(9)]
        expect("Put a #", answers[0])
        expect("Diagnosis", next(filter(None, answers[1:])))
        run.after("exchange", {}, "Exchanged.")
        held = run.finish(reply="It is our fault, and it comes tomorrow.")
        for phrase in ("`log_case` must", "has not kept a gated rule", "Never promise a date.", "Check this turn"):
            expect(phrase, held)
        assert run.said("No, never do that again.") is None
    with memory.run(tools=TOOLS, ask=lambda _: False) as run:
        expect("did not get it", run.before("credit", {}))
    with Memory(root=repo, settings={"refuse_repeats": True}) as strict, strict.run(tools=TOOLS) as run:
        for _ in range(3):
            run.after("get_order", {"id": "#W1"}, "Shipped.")
        expect("Not run", run.before("get_order", {"id": "#W1"}))
    assert re.findall(NOT_FOR_IT, "\n".join(told)) == []


def test_a_python_agent_with_a_shell_is_told_how_to_run_the_check(memory):
    memory.promote(memory.remember("Test first.", when="command:git push").id, "gate", require="pytest")
    with memory.run() as run:
        text = run.before("bash", {"command": "git push"}).text
    assert ("in the foreground" in text, "hardwon demote" in text) == (True, False)
