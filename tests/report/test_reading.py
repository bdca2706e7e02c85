"""What a person finds on the page, in Chromium: the first screen, the way to a lesson's runs, and the next step."""

import json
import lzma
import shlex
import shutil
import time

import pytest
from contract.stories import ERROR, NPM, recover, write_backlog
from support import cli

from hardwon import Memory
from hardwon.evidence.trend import compare
from hardwon.report import repeats
from hardwon.report.prose import as_html

DAY = 86_400
PHONE = {"width": 390, "height": 844}
PNPM = {"when": "command:npm install", "breaks": "npm install zod", "allows": "pnpm add zod"}
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
ROWS = "#lesson-list > tr:visible"


def write(content):
    return "Write", {"file_path": "src/cart.ts", "content": content}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """26 lessons that each fired in a run of their own, and then a check that is kept in 12 runs and broken in 28."""
    root = tmp_path_factory.mktemp("shop")
    with Memory(root=root, settings={"semantic": False, "user_lessons": False, "guard": "off"}) as memory:
        ids = {}
        for number in range(23):
            ids[number] = memory.remember(f"Leave gadget{number} alone.", when=f"command:gadget{number}").id
            memory.run(id=f"early {number}").before("bash", {"command": f"gadget{number} --token {TOKEN}"})
        examples = {"breaks": {"path": "a.ts", "adds": "x as any"}, "allows": {"path": "a.ts", "adds": "x as Cart"}}
        examples = {name: json.dumps(example) for name, example in examples.items()}
        rule = "**Never** cast to `any` in src/**/*.ts or lib/**/*.ts, [see](notes.md) <b>why</b>."
        ids["edit"] = memory.remember(rule, when="adds:as any", only="path:*.ts", unless="prompt:spike", **examples).id
        ids["error"] = memory.remember("Run the tests from the root.", when="error:No module named 'shop'").id
        ids["gate"] = memory.remember("No debugger.", when="adds:debugger").id
        memory.promote(ids["gate"], "gate")
        with memory.run(id="it's long") as run:
            for number in range(70):
                run.after("bash", {"command": f"./step {number}"}, "z" * number, ok=True)
            assert run.before(*write("const unrelated = 1\nconst cart = load() as any\n")).paused
            assert run.before(*write("const unrelated = 1\n\ndebugger\n")).denied
            run.after("bash", {"command": "pytest -q"}, "ModuleNotFoundError: No module named 'shop'", ok=False)
        ids["npm"] = memory.remember("Use pnpm.", **PNPM).id
        for number in range(12):
            assert memory.run(id=f"heeded {number}").before(*NPM).paused
        for number in range(28):
            run = memory.run(id=f"late {number}")
            assert run.before(*NPM).paused
            run.before(*NPM)
        memory.report(root / "report.html")
        memory.report(root / "asked.html", run="it's long")
    return root, ids


def opened(page, id):
    page.evaluate("id => location.hash = `lesson-${id}`", id)
    row = page.locator(f"#lesson-{id}")
    row.locator("details[open]").wait_for()
    return row


def test_a_phones_first_screen_has_the_broken_check_and_then_the_three_answers(visit, shop):
    page = visit(shop[0] / "report.html", viewport=PHONE)
    seen = page.locator("main > div a:has(> b)").evaluate_all(
        "all => all.filter(each => each.getBoundingClientRect().bottom <= innerHeight).map(each => each.innerText)"
    )
    broken, falling, prevented, cost = (" ".join(text.split()) for text in seen)
    assert broken == "A check was broken in 28 of 64 live runs."
    assert falling.startswith("Are repeats falling? No, they are rising 28 of 64 live runs repeated a mistake.")
    assert "95% interval" in falling
    assert prevented.startswith("What was prevented? A mistake in 13 runs")
    assert cost.startswith("What did it cost? 65 pauses in 64 runs")
    assert "tokens" in cost
    assert "at least" in cost
    page.locator(".broken .rule").click()
    page.locator(f"#lesson-{shop[1]['npm']} details[open]").wait_for()
    assert (
        page.locator(f"#lesson-{shop[1]['npm']} .firings .badge").all_inner_texts()
        == ["broken"] * 18 + ["prevented"] * 12
    )
    assert page.locator("#live-repeats li a.rule").count() == 28


def test_every_lesson_leads_to_what_it_fired_on_though_its_run_is_not_on_the_page(visit, shop):
    root, ids = shop
    page = visit(root / "report.html")
    found = dict(
        page.locator("#lesson-list > tr").evaluate_all(
            "all => all.map(row => [row.id.slice(7), row.querySelector('.firings').textContent])"
        )
    )
    for number in range(23):
        assert f"gadget{number} --token [REDACTED" in found[ids[number]]
        assert f"hardwon report --run 'early {number}'" in found[ids[number]]
    assert "src/cart.ts:2 adds `const cart = load() as any`" in opened(page, ids["edit"]).inner_text()
    assert "src/cart.ts:3 adds `debugger`" in found[ids["gate"]]
    assert "pytest -qModuleNotFoundError: No module named 'shop'" in found[ids["error"]]
    assert [text for text in (TOKEN, "unrelated") if text in page.content()] == []
    assert shlex.split(page.locator(f"#lesson-{ids['edit']} .way").inner_text())[1:] == ["report", "--run", "it's long"]

    page = visit(root / "asked.html")
    page.get_by_label("Search runs").fill("late")
    opened(page, ids["edit"]).get_by_role("link", name="it's long").click()
    assert "load() as any" in page.locator(".timeline li.is-paused:focus").inner_text()
    assert page.locator("#run-1 .is-call").count() == 71


def test_search_looks_at_a_lessons_own_text(visit, shop):
    page = visit(shop[0] / "report.html")
    for words, name in (("test", "error"), ("spike", "edit"), ("npm install", "npm"), (shop[1][7], 7)):
        page.get_by_label("Search lessons").fill(words)
        assert page.locator(ROWS).evaluate_all("all => all.map(row => row.id)") == [f"lesson-{shop[1][name]}"]


def test_a_lesson_shows_its_exceptions_and_examples_and_only_the_markdown_that_is_meant(visit, shop):
    row = opened(visit(shop[0] / "report.html"), shop[1]["edit"])
    rule = row.locator(".rule")
    assert rule.inner_text() == "Never cast to any in src/**/*.ts or lib/**/*.ts, [see](notes.md) <b>why</b>."
    assert [rule.locator(tag).all_inner_texts() for tag in ("strong", "code", "a, b")] == [["Never"], ["any"], []]
    terms = dict(zip(row.locator("dt").all_inner_texts(), row.locator("dd").all_inner_texts(), strict=True))
    assert (terms["Only"], terms["Unless"]) == ("path:*.ts", "prompt:spike")
    assert [json.loads(terms[name])["adds"] for name in ("Breaks it", "Allowed")] == ["x as any", "x as Cart"]


@pytest.mark.parametrize("text", ["__init__.py", "2*3*4", "**/a and b/**", "*.py or *.js", r"C:\*a", "![a](b.png)"])
def test_marks_that_are_not_emphasis_stay_as_typed(text):
    assert as_html(text) == text


def test_the_theme_survives_a_reload_and_focus_follows_show_all(visit, shop):
    page = visit(shop[0] / "report.html", color_scheme="light")
    page.get_by_role("button", name="Dark").click()
    page.reload()
    assert page.evaluate("getComputedStyle(document.documentElement).colorScheme") == "dark"
    page.locator("#lessons .more").press("Enter")
    assert page.locator(ROWS).nth(12).locator("summary:focus").count() == 1
    page.locator("#lessons .more").press("Enter")
    assert 0 <= page.locator("#lessons .more:focus").bounding_box()["y"] < page.viewport_size["height"]


def test_a_pruned_run_says_so_and_keeps_no_call(visit, repo, tmp_path, monkeypatch):
    now = time.time()
    with Memory() as memory:
        lesson = memory.remember("Use pnpm.", **PNPM)
        for days, package in ((40, "zanzibar"), (0, "walrus")):
            monkeypatch.setattr(time, "time", lambda days=days: now - days * DAY)
            with memory.run("Add it", id=f"{days} days ago") as run:
                run.before("bash", {"command": f"npm install {package}"})
        assert "zanzibar" not in json.dumps(memory.report(tmp_path / "page.html"))
    kept, pruned = opened(visit(tmp_path / "page.html"), lesson.id).locator(".firings li").all_inner_texts()
    assert ("npm install walrus" in kept, "pruned" in kept) == (True, False)
    assert "This run has been pruned" in pruned


def test_a_lesson_with_many_runs_shows_each_kind_and_names_the_command_for_the_rest(visit, memory, tmp_path):
    lesson = memory.remember("Use pnpm.", **PNPM)
    for number in range(33):
        run = memory.run()
        for _ in range(2 if number else 1):
            run.before(*NPM)
    memory.report(tmp_path / "page.html")
    row = opened(visit(tmp_path / "page.html"), lesson.id)
    assert row.locator(".firings .badge").all_inner_texts() == ["broken"] * 29 + ["prevented"]
    cli(*shlex.split(row.locator(".note .way").inner_text())[1:], "--out", tmp_path / "all.html")
    assert visit(tmp_path / "all.html").locator(f"#lesson-{lesson.id} .firings li:visible").count() == 33


def test_each_decision_has_a_no_that_settles_it(visit, memory, tmp_path):
    lesson = memory.remember("Use pnpm.", **PNPM)
    for number in range(3):
        run = memory.run()
        assert [bool(run.before(*NPM)) for _ in range(2)] == [True, False]
        recover(memory, f"recovery {number}")
    memory.report(tmp_path / "page.html")
    noes = visit(tmp_path / "page.html").locator(".decisions .command:last-child")
    assert noes.locator("b").all_inner_texts() == ["No, and do not ask again", "No, retire it"]
    for command in noes.locator("code").all_inner_texts():
        cli(*shlex.split(command)[1:])
    assert "gate" not in [each["move"] for each in memory.report()["decisions"]]
    assert [(each.id, each.gate) for each in memory.list()] == [(lesson.id, "")]


def test_an_empty_page_gives_the_next_step_for_the_projects_state(visit, memory, repo, tmp_path):
    path = tmp_path / "page.html"
    memory.report(path)
    page = visit(path)

    def step():
        memory.report(path)
        page.reload()
        return page.locator("#next-step .command code").all_inner_texts()

    assert step() == ["hardwon init"]
    assert "0 of 0" not in page.inner_text("main")
    cli("init", "--host", "claude-code")
    assert step() == ['hardwon remember "RULE"']
    (repo / "CLAUDE.md").write_text("- Never use npm.\n")
    assert step() == ["hardwon adopt"]
    memory.remember("Use pnpm.", **PNPM)
    assert step() == ["hardwon doctor"]
    memory.run().before(*NPM)
    assert step() == []
    with Memory(tenant="acme") as tenant:
        assert tenant.report()["next_step"] == "run"


def test_an_error_leads_to_its_runs_and_live_and_recorded_ones_stay_apart(visit, memory, tmp_path):
    memory.learn(write_backlog(tmp_path / "runs.jsonl", 3))
    recover(memory, "live")
    (lesson,) = memory.report(tmp_path / "page.html")["lessons"]
    page = visit(tmp_path / "page.html")
    assert [row.locator(".firings li", has_text=ERROR).count() for row in page.locator("#mistake-list > tr").all()] == [
        1,
        3,
    ]
    assert page.locator(f'#lesson-{lesson["id"]} [data-name="Came up"]').inner_text().split() == ["1", "3", "recorded"]


def test_a_rise_in_live_runs_is_not_hidden_by_a_fall_since_before_hardwon():
    rose, fell = compare([False] * 20, [True] * 20), compare([True] * 40, [False] * 20 + [True] * 20)
    live, recorded = {"recorded": False, "trend": rose}, {"recorded": True, "trend": fell}
    assert repeats.direction([live, recorded], fell) == {"basis": "live"} | rose
    few = live | {"trend": compare([], [])}
    assert repeats.direction([few, recorded], compare([], []))["verdict"] == "too little"


def test_the_report_of_a_real_history_agrees_with_a_plain_count_of_its_logs(shared, memory, visit, tmp_path):
    if not (sessions := sorted((shared / "data/histories/chkit/sessions").glob("*.xz"))[:24]):
        pytest.skip("needs the histories in ../shared/data")
    error, hit = "Cannot find module '@chkit/core'", set()
    (tmp_path / "logs").mkdir()
    for path in sessions:
        shutil.copy(path, tmp_path / "logs")
        lines = lzma.decompress(path.read_bytes()).decode().split("\n")
        if any(error in line and '"tool_result"' in line for line in lines):
            hit.add(path.name.removesuffix(".jsonl.xz").partition("-")[2])
    memory.learn(tmp_path / "logs")
    report = memory.report(tmp_path / "page.html")
    (mistake,) = [each for each in report["mistakes"] if each["error"] == "@chkit/core is missing"]
    assert ({run["run"] for run in mistake["latest"]}, mistake["runs"]) == (hit, len(hit))
    page = visit(tmp_path / "page.html")
    repeated = page.locator("#recorded-repeats li").count()
    assert f"{repeated} of 24 recorded runs repeated a mistake." in page.locator(".answer").first.inner_text()
    assert page.locator("#recorded-repeats li", has_text=mistake["error"]).count() == len(hit) - 1
    assert page.locator(".answer b").all_inner_texts() == ["Too little to tell", "Nothing yet", "Nothing yet"]
    assert opened(page, mistake["lesson"]).locator(".firings li", has_text=error).count() == len(hit)
