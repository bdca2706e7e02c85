"""`learn --labels` with a model, on a support agent's logs and a coding agent's. Only the model is scripted."""

import json
import random

import pytest
from support import cli, cli_json, everything_written

from hardwon import Memory
from hardwon.adoption.contrast.attempts import Attempt
from hardwon.adoption.contrast.pairs import choose

RULE = "Do not cancel an order that has shipped."
SHIPPED = "cel:latest('get_order').exists(o, o.status == 'shipped')"
CANARIES = ("Wilhelmina", "Okonkwo", "Will Price", "5512077", "will@price.net", "Zoë", "张伟")
OWNER = {"name": "Wilhelmina Okonkwo", "also": "Will Price, Zoë, 张伟", "phone": 5512077, "email": "will@price.net"}


def row(id, request, calls, success, **more):
    messages = [{"role": "user", "content": request}]
    for tool, args, result in calls:
        call = {"id": tool, "function": {"name": tool, "arguments": json.dumps(args)}}
        messages += [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": tool, "content": result},
        ]
    return {"id": id, "messages": messages, "success": success, **more}


def attempt(task, cancels, success, trial=0):
    args = {"id": f"A{task:04}"}
    order = json.dumps({"status": "shipped", "owner": OWNER})
    calls = [("get_order", args, order), *[("cancel", args, "done")] * cancels]
    more = {"task_id": f"t{task}", "metadata": {"passed": success}}
    return row(f"{task}/{cancels}/{success}/{trial}", f"Cancel order {args['id']}", calls, success, **more)


def tasks(numbers, is_harmful=True):
    return [attempt(task, cancels, cancels != is_harmful) for task in numbers for cancels in (True, False)]


@pytest.fixture
def log(repo):
    def write(rows, name="logs"):
        (path := repo.parent / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return path

    return write


def example(status, tool="cancel", **result):
    return {"tool": tool, "calls": [{"tool": "get_order", "result": {"status": status, **result}}]}


def check(expression=SHIPPED, tool="cancel", **more):
    terms = {"sort": "check", "when": [f"tool:{tool}"], "only": [expression]}
    return terms | {"breaks": [example("shipped", tool)], "allows": [example("pending", tool)]} | more


class Author:
    """Proposes the same for the first pair of each question, and gives each of its revisions in turn."""

    def __init__(self, first=None, *revisions):
        self.first, self.revisions, self.asked, self.prompts = first or check(), list(revisions), [], []

    def __call__(self, prompt):
        material = json.loads(prompt.partition("<material>")[2].partition("</material>")[0])
        self.asked.append(material)
        self.prompts.append(prompt)
        if "entries" not in material:
            return {"rules": [{"file": "attempts", "lines": [material["pairs"][0]["pair"]], "rule": RULE} | self.first]}
        revised = self.revisions.pop(0) if self.revisions else None
        return {"checks": [{"id": entry["id"], "revised": revised} for entry in material["entries"]]}


def learn(memory, path, author=None, **options):
    return memory.learn(path, labels="success", model=author, **options)


def pauses(memory):
    with memory.run("Cancel it") as run:
        run.after("get_order", {"id": "B"}, {"status": "shipped"})
        return bool((advice := run.before("cancel", {"id": "B"})) and advice.paused)


def test_a_hypothesis_waits_and_is_borne_out_only_by_tasks_that_the_model_never_saw(repo, store, log):
    author = Author()
    with Memory(store) as memory:
        learned = learn(memory, first := log(tasks(range(4))), author)
        (lesson,) = learned.hypotheses
        assert (learned.compared.pairs, learned.compared.filed, len(author.asked)) == (2, (lesson.id,), 1)
        assert sum(f"A{task:04}" in author.prompts[0] for task in range(4)) == 2
        assert lesson.hypothesis[:7] == ("open", "", 2, 2, 2, 2, 0)

        again = learn(memory, first, author)
        assert (again.hypotheses, len(author.asked), len(memory.review())) == ((lesson,), 1, 1)
        assert "compared before" in again.compared.why_not

        (later,) = learn(memory, log(tasks(range(20)), "later")).hypotheses
        assert later.hypothesis[:7] == ("borne out", "backtest", 18, 18, 18, 18, 0)
        assert memory.review()[0].hypothesis == memory.show(lesson.id).hypothesis == later.hypothesis
        assert not pauses(memory)
        memory.review(accept=lesson.id)
        assert pauses(memory)


def test_a_backtest_that_goes_against_it_says_so(memory, log):
    learn(memory, log(tasks([0])), Author())
    (lesson,) = learn(memory, log(tasks(range(1, 12), is_harmful=False), "later")).hypotheses
    assert (lesson.hypothesis.verdict, lesson.status) == ("contradicted", "candidate")
    assert "0 of 11 failed runs and 11 of 11 successful runs" in memory.questions()[0].reason


def test_more_attempts_at_its_own_task_or_at_one_other_do_not_bear_it_out(memory, log):
    learn(memory, log(tasks([0])), Author())
    rows = [attempt(task, each, not each, trial) for task in (0, 1) for each in (True, False) for trial in range(20)]
    (lesson,) = learn(memory, log(rows, "later")).hypotheses
    assert lesson.hypothesis[:5] == ("open", "", 1, 20, 20)


def test_a_replay_bears_it_out(memory, log):
    class Replayer:
        def places(self):
            return ["the start"]

        def play(self, back, advice, seed):
            return RULE in (advice or "")

    (lesson,) = learn(memory, log(tasks([0])), Author()).hypotheses
    memory.verify(lesson.id, Replayer())
    assert memory.review()[0].hypothesis[:2] == ("borne out", "replay")


@pytest.mark.parametrize(
    ("wrong", "refusal"),
    [
        (check(allows=[example("shipped")]), "said to be allowed"),
        (check(tool="refund"), "does not fire in the failed attempt"),
        (check("cel:!has(args.x)", "get_order", allows=[{"tool": "cancel"}]), "in the successful attempt, at call 1"),
        (check("cel:has(context.passed)", breaks=[{"tool": "cancel", "context": {"passed": 0}}]), "not fire in the"),
        (check(f"{SHIPPED} || prompt.contains('Okonkwo')"), "a value from a customer's conversation"),
    ],
)
def test_a_check_that_cannot_tell_the_two_apart_goes_back(memory, log, wrong, refusal):
    author = Author(wrong, check())
    (lesson,) = learn(memory, log(tasks([0])), author).hypotheses
    assert refusal in author.asked[1]["entries"][0]["refused"]
    assert str(lesson.only[0]) == SHIPPED


def test_one_that_is_never_put_right_is_dropped_within_the_calls_that_were_agreed_to(memory, log):
    author, plans = Author(check(tool="refund")), []
    path = log(tasks(range(40)))
    learned = learn(memory, path, author, consent=lambda plan: plans.append(plan) or True)
    assert learned.compared[:5] == (8, 2, 2, (), 4)
    assert (plans[0].most_calls, memory.review()) == (4, [])
    learn(memory, path, author)
    assert len(author.asked) == 4


def test_no_customers_value_is_kept_from_a_model_that_copies_them(memory, repo, log):
    said = f"As for {', '.join(CANARIES)} and order A0000."
    copied = {"breaks": [example("shipped", owner=OWNER)], "allows": [json.dumps(example("pending", owner=OWNER))]}
    careless = copied | {"rule": f"{RULE} {said}", "topic": "Okonkwo", "reason": said}
    in_terms = check(f"{SHIPPED} && prompt != '{said}'", **careless)
    author = Author(in_terms, in_terms, check(**careless))
    (lesson,) = learn(memory, log(tasks([0])), author).hypotheses
    memory.review(accept=lesson.id)
    assert lesson.rule.startswith(RULE)
    assert pauses(memory)
    written = everything_written(repo).lower()
    for canary in (*CANARIES, "A0000"):
        assert canary.lower().encode() not in written
        assert json.dumps(canary)[1:-1].lower().encode() not in written


def test_half_a_name_and_a_short_number_are_a_customers_too(memory, log):
    order = json.dumps({"status": "shipped", "owner": "Will Okonkwo", "total": 512.37, "pin": 4821})
    looked = [("get_order", {}, order)]
    rows = [row(f"r{ok}", "Cancel it", looked + [("cancel", {}, "done")] * (not ok), ok, task_id=1) for ok in (0, 1)]
    copied = {"breaks": [example("x", total=512.37, pin=4821)], "allows": [example("x", total=499)]}
    terms = check("cel:latest('get_order').exists(o, o.total > 510)", rule="Ask first, as for Will Okonkwo.", **copied)
    (lesson,) = learn(memory, log(rows), Author(terms)).hypotheses
    assert "Will" not in lesson.rule
    assert json.loads(lesson.breaks[0]) == example("x", total=520, pin=4800)


def test_a_team_that_turns_anonymize_off_keeps_the_words(repo, log):
    with Memory(settings={"anonymize": "off"}) as memory:
        (lesson,) = learn(memory, log(tasks([0])), Author(check(rule="Ask Okonkwo first."))).hypotheses
    assert lesson.rule == "Ask Okonkwo first."


def test_nothing_is_sent_without_consent_and_it_says_why(memory, log):
    author, plans, path = Author(), [], log(tasks([0]))
    assert "takes a model" in learn(memory, path).compared.why_not
    assert "agree" in learn(memory, path, author, consent=plans.append).compared.why_not
    assert ("your customers' data" in plans[0].sent[0], author.asked) == (True, [])
    assert memory.learn(path, model=author, yes=True).compared is None
    with Memory(model=author) as configured:
        assert len(learn(configured, path).hypotheses) == 1


def test_a_call_that_failed_is_the_only_one_to_be_made_again(memory, log):
    author, path = Author(), log(tasks(range(16)))
    learned = learn(memory, path, lambda prompt: author(prompt) if '"pair": 1,' in prompt else "Sorry.")
    assert ("again" in learned.compared.why_not, learned.hypotheses) == (True, ())
    assert len(learn(memory, path, author).hypotheses) == 1
    assert [each["pairs"][0]["pair"] for each in author.asked] == [1, 5]


def test_a_rejected_hypothesis_is_not_filed_again_and_is_restored_to_review(memory, log):
    (lesson,) = learn(memory, log(tasks([0])), Author()).hypotheses
    memory.review(reject=lesson.id)
    learned = learn(memory, log(tasks([1]), "later"), Author(check(rule="Leave a shipped order alone.")))
    assert (learned.compared.proposed, learned.hypotheses) == (1, ())
    assert memory.restore(lesson.id).status == "candidate"


def test_forgetting_the_run_that_it_came_from_erases_it(memory, repo, log):
    (lesson,) = learn(memory, log(tasks([0])), Author()).hypotheses
    assert memory.forget(run=memory.evidence(lesson.id)["seen"][0]["run"]).lessons == [lesson.id]
    assert RULE.encode() not in everything_written(repo)


def test_an_agent_with_a_shell_and_no_task_ids_gets_the_usual_language(memory, log):
    def run(id, request, command, success):
        return row(id, request, [("bash", {"command": command}, "ok")], success)

    rows = [
        run("a", "Add the zod package to the web app", "npm install zod", False),
        run("b", "Please add the zod package to the app", "pnpm add zod", True),
        run("c", "Explain how logging works", "cat log.ts", True),
    ]
    terms = {"when": ["command:npm install"], "only": [], "breaks": ["npm install x"], "allows": ["pnpm add x"]}
    author = Author(check(rule="Use pnpm, not npm.", **terms))
    (lesson,) = learn(memory, log(rows), author).hypotheses
    assert (lesson.rule, str(lesson.when[0])) == ("Use pnpm, not npm.", "command:npm install")
    assert "coding agent" in author.prompts[0]
    assert "logging" not in str(author.asked)
    assert "No failed run has" in learn(memory, log(rows[::2], "unlike"), author).compared.why_not


def test_the_commands_say_that_it_is_a_hypothesis(memory, log):
    path = log(tasks(range(4)))
    assert "No attempts were compared. That takes a model" in cli("learn", path, "--labels", "success")
    (lesson,) = learn(memory, path, Author()).hypotheses
    for command in (["learn", path, "--labels", "success"], ["review"], ["show", lesson.id]):
        assert "a hypothesis, not yet borne out" in cli(*command)
    learned = cli_json("learn", path, "--labels", "success")
    standings = [
        each["hypothesis"] for each in (*learned["hypotheses"], *cli_json("review"), cli_json("show", lesson.id))
    ]
    assert standings == [lesson.hypothesis.to_json()] * 3


def test_pairs_leave_half_of_the_tasks_and_do_not_depend_on_the_order():
    chance = random.Random(1)
    for _ in range(60):
        has_ids = chance.random() < 0.5
        attempts = [
            Attempt(f"r{number}", f"t{chance.randrange(20)}", chance.random() < 0.5, has_ids, words, words)
            for number in range(chance.randrange(2, 50))
            if (words := frozenset(chance.sample("abcde", 3)))
        ]
        chosen = choose(attempts)
        seen = {task for pair in chosen for task in pair.tasks}
        assert all(pair.failed.failed and not pair.successful.failed for pair in chosen)
        assert len(chosen) <= 1 or 2 * len(seen) <= len({each.task for each in attempts})
        assert chosen == choose(chance.sample(attempts, len(attempts)))
