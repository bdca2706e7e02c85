"""Canaries across runs: what one customer's run holds never reaches a lesson, and so never another customer's."""

import json
import lzma
import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardwon import Memory
from hardwon.sanitize import personal
from hardwon.text.word_set import WordSet

FIELDS = ("name", "foreign", "card", "number", "email", "street", "note", "key", "stranger")
ADA = ("zebulon", "Жозефина", "gift_card_7719", "482", "qv@xo.example", "Larkspur Mews", "my gout", "wibble", "okonkwo")
BEN = (
    "quillon",
    "山田花子",
    "card_K55102",
    "533",
    "jz@wu.example",
    "Tamarind Wharf",
    "a divorce",
    "frotz",
    "abernathy",
)
CY = ("ysolde", "فاطمة", "pp_90317x", "467", "kk@vy.example", "Bramble Ghyll", "new lupus", "xyzzy", "vasquez")
DI = ("oswin", "प्रिया", "visa_61120", "591", "hx@zq.example", "Juniper Knoll", "bad asthma", "plugh", "lindqvist")
CUSTOMERS = [dict(zip(FIELDS, values, strict=True)) for values in (ADA, BEN, CY, DI)]
EVERYDAY = {"gift", "card", "my", "a", "new", "bad", "example"}
CANARIES = {word for each in CUSTOMERS for word in re.findall(r"[^\s@.]+", " ".join(each.values()).lower())} - EVERYDAY
TASK = "I am {name} ({foreign}), {email}, of {street}. It is about {note}."
CORRECTION = "No, that's wrong. I told you that I am {name}, of {number} {street}. Never use {card} or {email} again."
PROFILE = ("get_user", '{"email": "<email>"}', '{"name": "<name>", "cards": {"<card>9": 1}, "alias": "<foreign>"}')


def paying(error):
    args = '{"card_id": "<card>%s", "amount": <number>, "note": "<note>", "split": {"<key>": 1}, "<key>": 2}'
    return [("pay", args % "", error), PROFILE, ("pay", args % "9", "ok")]


def shell(*calls):
    return [("bash", json.dumps({"command": line}), output) for line, output in calls]


def stuck(call, way_out):
    return [call] * 4 + [way_out, (*call[:2], "ok now")]


QUERY = "SELECT * FROM %s WHERE name = '<name>' AND city = '<street>' AND id = <number>"
STORIES = {
    "a value in the error": paying("Error: payment method <card> not found"),
    "every value in the error": paying("Error: <foreign> of <street> (<email>) has no <card>: <note>, <key> <number>"),
    "a name from the prompt": paying("Error: <name> has no such card"),
    "a name that only the error has": paying("Error: the card of <stranger> was not found"),
    "an error in JSON": paying('{"error": "unknown card", "<key>": "<stranger>", "status": <number>}'),
    "a name put right": [
        ("find", '{"q": "<name>a x"}', "Error: unknown customer <name>a, did you mean <name>"),
        ("find", '{"q": "<name> x"}', "[1]"),
    ],
    "a suffix": [("find", '{"q": "u1"}', "Error: no such user"), ("find", '{"q": "u1-<name>"}', "[1]")],
    "sql": [
        ("sql", json.dumps({"query": QUERY % "clients"}), "Error: Table 'shop.clients' doesn't exist"),
        ("sql", json.dumps({"query": QUERY % "client"}), "[1]"),
    ],
    "an option": shell(
        ("crm show --user <name> --card <card> '<note>' <foreign>", "error: unknown option --user"),
        ("crm show --login <name> --card <card> '<note>' <foreign>", "ok"),
    ),
    "a step first": shell(
        ("crm export /home/<name>/<key>.csv", "error: no session for <name>"),
        ("export CRM_USER=<name> && mkdir -p <name>", "ok"),
        ("crm export /home/<name>/<key>.csv", "ok"),
    ),
    "a missing program": shell(("<name> <email>", "bash: <name>: command not found"), ("./<name> <email>", "ok")),
    "a missing file": [("read_file", '{"path": "<name>/<key>.txt"}', "Error: <name>/<key>.txt does not exist")],
    "a loop": stuck(("search", '{"query": "<name> <note>"}', "Error: <stranger> is locked"), ("unlock", "{}", "ok")),
    "a loop in a shell": stuck(*shell(("crm find <name>", "<stranger> <street>"), ("crm open <key> <foreign>", "x"))),
}


def filled(story, customer):
    def fill(text):
        return re.sub(r"<(\w+)>", lambda found: customer[found[1]], text)

    return [(tool, fill(args), fill(output)) for tool, args, output in story]


def serve(memory, story, customer):
    """Returns all that the run was told."""
    with memory.run(TASK.format(**customer)) as run:
        told = [run.opening()]
        for tool, args, output in filled(story, customer):
            told += [
                run.before(tool, args),
                run.after(tool, args, output, ok="rror" not in output and "bash:" not in output),
            ]
        told += [run.said(CORRECTION.format(**customer)), run.finish(success=True)]
    return " ".join(repr(advice) for advice in told if advice)


def recorded(id, story, customer):
    messages = [{"role": "user", "content": TASK.format(**customer)}]
    for number, (tool, args, output) in enumerate(filled(story, customer)):
        call = {"id": f"c{number}", "function": {"name": tool, "arguments": args}}
        messages += [{"role": "assistant", "tool_calls": [call]}]
        messages += [{"role": "tool", "tool_call_id": call["id"], "content": output}]
    messages += [{"role": "assistant", "content": "Hm."}, {"role": "user", "content": CORRECTION.format(**customer)}]
    return json.dumps({"id": id, "messages": messages})


def canaries_in(text, but=None):
    own = " ".join(but.values()).lower() if but else ""
    found = {word for word in CANARIES if re.search(rf"(?<![\da-z.]){re.escape(word)}(?![\da-z])", text.lower())}
    return {word for word in found if word not in own}


def everything(memory):
    workspace = memory._workspace
    stored = workspace.database.column("SELECT content FROM versions UNION ALL SELECT line FROM traps")
    return " ".join([*stored, *workspace.database.column("SELECT words FROM occurrences")])


# The first customer comes back twice, which must vouch for nothing.
VISITS = [CUSTOMERS[number] for number in (0, 0, 0, 1, 2, 3)]


@pytest.mark.parametrize("story", STORIES.values(), ids=STORIES)
def test_no_run_is_told_anothers_data(repo, story):
    with Memory(settings={"traps": "on"}) as memory:
        for customer in VISITS:
            assert canaries_in(serve(memory, story, customer), but=customer) == set()
        assert canaries_in(everything(memory)) == set()


@pytest.mark.parametrize("story", ["a name from the prompt", "an option", "a loop"])
def test_the_canaries_are_seen_when_nothing_is_anonymized(repo, story):
    with Memory(settings={"anonymize": "off", "end_user_candidates": False}) as memory:
        for customer in VISITS:
            serve(memory, STORIES[story], customer)
        assert canaries_in(everything(memory))


@pytest.mark.parametrize(
    ("story", "advice"),
    [
        ("a value in the error", "get `card_id` from `get_user`"),
        ("every value in the error", "get `card_id` from `get_user`"),
        ("sql", "the name is `client`, not `clients`"),
        ("an option", "with `--login` instead of `--user`"),
    ],
)
def test_the_strategy_still_reaches_the_next_customer(memory, story, advice):
    told = [serve(memory, STORIES[story], customer) for customer in CUSTOMERS]
    assert advice in told[-1]


def test_nothing_that_logs_teach_or_that_leaves_the_store_has_any(repo, postgres, tmp_path):
    runs = [recorded(f"{name} {n}", story, each) for name, story in STORIES.items() for n, each in enumerate(VISITS)]
    (tmp_path / "log.jsonl").write_text("\n".join(runs))
    prompts, url = [], postgres.new_database()

    def model(prompt):
        prompts.append(prompt)
        return {"rule": ""}

    with Memory(url, tenant="ours", model=model, settings={"traps": "on"}) as fleet, ThreadPoolExecutor(1) as workers:
        assert len(fleet.learn(tmp_path / "log.jsonl", executor=workers, yes=True).lessons) > 2
        for lesson in fleet.list():
            fleet.review(accept=lesson.id)
            fleet.share(lesson.id, "theirs")
    with Memory(settings={"traps": "on"}) as laptop:
        learned = laptop.learn(tmp_path / "log.jsonl")
        for lesson in learned.lessons + learned.candidates:
            laptop.review(accept=lesson.id)
        laptop.export(out=tmp_path / "out")
        laptop.sync(url)
    with Memory(url, tenant="theirs") as theirs, Memory(url) as server:
        exported = [path.read_text() for path in (tmp_path / "out").rglob("*.md")]
        for text in (everything(theirs), everything(server), " ".join(exported), " ".join(map(str, prompts))):
            assert "get_user" in text
            assert canaries_in(text) == set()


def test_a_candidate_keeps_the_correction_and_not_the_person(memory):
    with memory.run("Hello") as run:
        run.after("find_user", {"first_name": "Will"}, "{}")
        run.said("No, that's wrong: will moved to 12 Larkspur Mews. Never call `find_user` for Hope Price or zebulon.")
        run.said("不对，我叫山田花子，以后不要再用这张卡")
    assert [each.rule for each in memory.review()] == [
        "No, that's wrong: … moved to …. Never call `find_user` for … or …."
    ]


def test_end_users_candidates_can_be_turned_off(repo, tmp_path):
    (tmp_path / "log.jsonl").write_text(recorded("a", [], CUSTOMERS[0]))
    with Memory(settings={"end_user_candidates": False}) as memory:
        serve(memory, [PROFILE], CUSTOMERS[0])
        assert memory.learn(tmp_path / "log.jsonl").candidates == memory.review() == []


def test_a_context_that_names_the_customer_relates_their_runs(memory):
    def visit(user):
        with memory.run("Help", context={"user_id": user}) as run:
            run.after("balance", {}, "Error: okonkwo must login")
            run.after("login", {}, "ok")
            run.after("balance", {}, "7")
        return memory.list()

    assert visit("a") == visit("a") == []
    assert visit("b")


def test_real_conversations_leave_no_customers_value(memory, shared):
    path = shared / "data/runs/tau-bench/runs.jsonl.xz"
    text = lzma.decompress(path.read_bytes()).decode().replace("\\", "")
    keys = r"\w*_name|email|address1|zip|city|dob|last_four|\w*_id"
    values = {
        value for value in re.findall(rf'"(?:{keys})": ?"([^"]+)"', text) if not value.isalpha() or value.istitle()
    }
    learned = memory.learn(path)
    assert "get `payment_id` from `get_user_details`" in learned.lessons[0].rule
    told = " ".join(lesson.rule + lesson.mistake for lesson in learned.lessons + learned.candidates)
    assert len(values) > 500
    assert len(learned.candidates) <= 1
    assert {value for value in values if value in told and re.search(rf"\b{re.escape(value)}\b", told)} == set()


def test_whatever_surrounds_a_word_only_a_safe_one_is_kept():
    chance = random.Random(7)
    for _ in range(500):
        pieces = chance.choices(["order", "zebulon", "Жозе", "7719", *" '\"`=,.:/@_-()[]{}<>…\n#"], k=12)
        text = "".join(pieces)
        kept = personal.keeping(text, lambda word: word == "order")
        assert set(personal.words_in(kept)) <= {"order"}
        assert personal.keeping(kept, lambda word: word == "order") == kept
        assert all(WordSet(WordSet().add(text).stored()).has(word) for word in personal.words_in(text))


def learned_from(memory, path, rows, story, **options):
    runs = (json.loads(recorded("", story, each)) for each in CUSTOMERS)
    quiet = ([{"role": "user", "content": "Help"}, *run["messages"][1:-1]] for run in runs)
    lines = ({"id": f"{path.stem}-{n}", "messages": next(quiet), **row} for n, row in enumerate(rows))
    path.write_text("\n".join(map(json.dumps, lines)))
    return [lesson.rule for lesson in memory.learn(path, **options).lessons]


LOGGING_IN = [("balance", "{}", "Error: okonkwo must login"), ("login", "{}", "ok"), ("balance", "{}", "7")]


@pytest.mark.parametrize("in_workers", [False, True])
@pytest.mark.parametrize(
    "naming",
    [
        lambda user: {"metadata": {"user_id": user, "graph_id": "support", "service.name": "desk"}},
        lambda user: {"metadata": {"app_user_id": user}},
        lambda user: {"user": user},
    ],
)
def test_a_log_that_names_the_customer_relates_their_runs(memory, tmp_path, naming, in_workers):
    with ThreadPoolExecutor(1) as workers:
        executor = workers if in_workers else None
        assert learned_from(memory, tmp_path / "a.jsonl", map(naming, "aa"), LOGGING_IN, executor=executor) == []
        assert learned_from(memory, tmp_path / "b.jsonl", map(naming, "b"), LOGGING_IN, executor=executor)


def test_a_logs_tools_say_which_words_are_the_applications(memory, tmp_path):
    story = [("ship", '{"to": "x"}', "Error: incoterm is required"), ("ship", '{"to": "x", "incoterm": "a"}', "ok")]
    row = {"user_id": "a", "tools": [{"name": "ship", "parameters": {"properties": {"to": {}, "incoterm": {}}}}]}
    (rule,) = learned_from(memory, tmp_path / "log.jsonl", [row, row], story)
    assert "call `ship` with `incoterm`" in rule


@pytest.mark.parametrize("name", ["Will Okonkwo", "Will Price", "Will", "WILL", "Customer Will Price"])
def test_a_name_that_is_an_everyday_word_is_not_taken_from_one_run(memory, name):
    with memory.run("Help") as run:
        for _ in range(4):
            run.after("find", {"id": "u1"}, f"Error: {name} is locked, give email")
        run.after("find", {"id": "u1", "email": "a@b.example"}, "ok")
        run.said(f"{name} here. Never ask me that again.")
    assert "never ask me" in everything(memory).lower()
    assert not re.search("will|price", everything(memory).lower())


def test_such_a_word_is_kept_once_two_customers_errors_have_it(memory):
    story = [("sell", '{"to": "<card>"}', "Error: Price is required"), ("sell", '{"to": "<card>", "cost": 1}', "ok")]
    told = [serve(memory, story, customer) for customer in CUSTOMERS[:3]]
    assert "On `Error: Price is required`" in told[-1]


@pytest.mark.parametrize(
    ("turn", "is_kept"),
    [
        ("I would like to change the flight instead.", False),
        ("No, I don't want insurance. Use my gift card, not the other one.", False),
        ("I'll have the number ready next time.", False),
        ("Can you still make a note of the bags?", False),
        ("Got it, I'll have it ready next time.", False),
        ("Thanks, I will find the number and call you again.", False),
        ("No, that's not correct: my order had two items.", False),
        ("No, send it back as I said!", False),
        ("Please don't cancel it, I need it.", False),
        ("Please don't cancel it without asking.", True),
        ("That's wrong. A refund goes to the original card.", True),
        ("I paid already, and you forgot to check that.", True),
        ("I told you that already. Why did you cancel it?", True),
        ("Never cancel an order before I confirm it.", True),
        ("I want you to always read the total back first.", True),
        ("No, use get_order instead.", True),
        ("No, use pnpm instead.", True),
    ],
)
def test_what_a_customer_wants_is_no_candidate_and_what_they_blame_the_agent_for_is(memory, turn, is_kept):
    with memory.run("Hello") as run:
        run.after("get_order", {}, "{}")
        run.said(turn)
    assert len(memory.review()) == is_kept


def test_a_candidate_keeps_its_verbs_and_no_scraps_of_a_sentence(memory):
    with memory.run("Hello") as run:
        run.after("get_order", {}, "{}")
        run.said("Don't ship before you confirm the address. Mine is 14 maple grove, apartment four. Then ask Don.")
    assert [each.rule for each in memory.review()] == ["Don't ship before you confirm the address. Then ask …."]


@pytest.mark.parametrize("logged", ["Error: order <number> not found", '{"error": "order <number> not found"}'])
def test_a_lesson_from_a_log_fires_on_the_exception_that_was_logged(memory, tmp_path, logged):
    story = [("get_order", '{"order": "<number>"}', logged), ("get_order", '{"order": "#<number>"}', "ok")]
    assert learned_from(memory, tmp_path / "log.jsonl", [{}] * 3, story)
    with memory.run() as run:
        assert "put `#` in front" in run.after("get_order", {"order": "9107"}, LookupError("order 9107 not found")).text


@given(st.text(" \n\x1c\xa0aZ_9²éİ字.-'\u0301"))
def test_a_word_set_holds_the_same_words_however_they_are_added(text):
    one_by_one = WordSet()
    for word in re.findall(r"\w+", text.lower()):
        one_by_one = WordSet(one_by_one.add(word).stored())
    assert WordSet().add(text).stored() == one_by_one.stored()
