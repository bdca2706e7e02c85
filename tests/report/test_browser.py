"""The page in Chromium. `visit` also checks that nothing was fetched and that nothing went wrong."""

import shlex

import pytest
from contract.stories import busy_week, chores

from hardwon import Memory

HOSTILE = [
    '</script></style><script>document.title = "run"</script>',
    "<img src=missing.png onerror=alert(1)> `</code><b id=bold>` {{ 7 * 7 }} &amp;",
    "\"'><svg onload=alert(1)></svg><!-- [link](javascript:alert(1))",
    "Long " + "w" * 500,
]
TENANT = "<b id=bold>o'hara; $(echo x)"
ROWS = "#lesson-list > tr:visible"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    root = tmp_path_factory.mktemp("shop")
    with Memory(root=root, tenant=TENANT, settings={"holdout": 0.5, "semantic": False}) as memory:
        busy_week(memory)
        chores(memory, "more", 60, bool)
        for number in range(15):
            memory.remember(f"Label shelf{number} in the café.")
        for number, text in enumerate(HOSTILE):
            fields = {"topic": text[:60], "mistake": text, "cause": text, "tags": [text[:30]]}
            memory.remember(text, when=f"command:tool{number}", **fields)
            for again in range(3):
                with memory.run(id=f"{text[:400]} {again}") as run:
                    run.before("bash", {"command": f"tool{number}"})
                    run.after("bash", {"command": f"tool{number} {text}"}, f"error: cannot parse {text}", ok=False)
        memory.report(root / "report.html")
    return root / "report.html"


def column(page, name):
    return page.locator(f'{ROWS} [data-name="{name}"]').evaluate_all("cells => cells.map(cell => cell.dataset.value)")


def test_the_policy_forbids_the_network_and_any_other_script(visit, report):
    page = visit(report)
    assert page.trouble == []
    refused = page.evaluate(
        """async () => {
            const seen = [];
            const both = new Promise(done => addEventListener("securitypolicyviolation",
                event => seen.push(event.effectiveDirective) == 2 && done()));
            document.body.append(Object.assign(document.createElement("script"), {textContent: "window.ran = true"}));
            await fetch("data:,hello").catch(() => {});
            await both;
            return [seen.sort(), "ran" in window];
        }"""
    )
    assert refused == [["connect-src", "script-src-elem"], False]
    page.close()
    page.trouble.clear()


def test_search_reaches_rows_that_are_folded_away(visit, report):
    page = visit(report)
    assert page.locator(ROWS).count() == 12
    page.get_by_label("Search lessons").fill("CAFE shelf14")
    assert ["shelf14" in text for text in page.locator(ROWS).all_inner_texts()] == [True]
    page.get_by_label("Search lessons").fill("(no such .* thing")
    assert page.locator(ROWS).count() == 0
    assert page.locator("#lessons [role=status]").inner_text().startswith("Found 0 of")
    page.get_by_label("Search lessons").fill("")
    page.locator("#lessons .more").click()
    assert page.locator(ROWS).count() == page.locator("#lesson-list > tr").count() > 20


def test_sorting_is_by_number_and_puts_the_unmeasured_last(visit, report):
    page = visit(report)
    page.locator("#lessons .more").click()
    for descending in (True, False):
        page.locator("#lessons").get_by_role("button", name="Shown").click()
        shown = list(map(int, column(page, "Shown")))
        assert shown == sorted(shown, reverse=descending)
        assert max(shown) > 10
    for order in ("descending", "ascending"):
        page.locator("#lessons").get_by_role("button", name="Effect").click()
        assert page.locator("#lessons th[aria-sort]").get_attribute("aria-sort") == order
        effects = column(page, "Effect")
        assert (bool(effects[0]), effects[-1]) == (True, "")


def test_a_keyboard_is_enough(visit, report):
    page = visit(report, permissions=["clipboard-read", "clipboard-write"])
    press = page.keyboard.press
    press("Tab")
    assert page.locator(":focus").inner_text() == "Skip to the report"
    assert page.locator(":focus").bounding_box()["y"] >= 0
    press("/")
    page.keyboard.type("pnpm")
    press("Tab")
    press("Enter")
    assert page.locator("#lessons th[aria-sort=ascending]").inner_text() == "Lesson"
    for _ in range(8):
        press("Tab")
    press("Enter")
    assert "make ready" in page.locator(ROWS).inner_text()
    assert page.locator(":focus").evaluate("element => getComputedStyle(element).outlineStyle") == "solid"

    page.locator("#decisions a.rule").first.press("Enter")  # to a lesson that the search has hidden
    page.locator("#lessons details[open] summary:focus", has_text="Sweep").wait_for()
    page.locator("[data-copy]").first.press("Enter")
    page.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == page.locator(".command code").first.inner_text()


def test_it_follows_the_systems_theme_until_told_otherwise(visit, report):
    def is_dark(page):
        paper, ink = page.evaluate(
            "['backgroundColor', 'color'].map(name => +getComputedStyle(document.body)[name].match(/\\d+/)[0])"
        )
        assert abs(paper - ink) > 150
        return paper < ink

    assert not is_dark(visit(report, color_scheme="light"))
    page = visit(report, color_scheme="dark")
    assert is_dark(page)
    page.get_by_role("button", name="Dark").click()
    assert not is_dark(page)


@pytest.mark.parametrize("width", [375, 1000])
def test_nothing_scrolls_sideways_with_everything_open(visit, report, width):
    page = visit(report, viewport={"width": width, "height": 667})
    page.evaluate("document.querySelectorAll('.more').forEach(button => button.click())")
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("section").evaluate_all("all => all.filter(s => s.scrollWidth > s.clientWidth).length") == 0


def test_lesson_text_stays_text(visit, report):
    page = visit(report)
    for section in ("lessons", "blocked", "runs"):
        text = page.locator(f"#{section}").text_content()
        assert [each for each in HOSTILE[:3] if each not in text] == []
    assert "<img src" in page.locator("#mistakes").text_content()
    assert page.locator("img, #bold, [onload], [onerror], a:not([href^='#'])").count() == 0
    assert (page.locator("script").count(), page.locator("h1").inner_text()) == (1, TENANT)
    assert shlex.split(page.locator(".command code").first.inner_text())[:4] == [
        "hardwon",
        "--tenant",
        TENANT,
        "review",
    ]


def test_without_scripts_everything_is_shown(visit, report):
    page = visit(report, java_script_enabled=False)
    assert page.locator(ROWS).count() > 20
    assert page.locator("input:visible").count() == 0
