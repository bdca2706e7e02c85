import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardwon.text.category import infer_category

PATTERNS = [
    "Run the host check before any deploy claim",
    "Always add a changelog entry",
    "Use pnpm, never npm",
    "Use pnpm instead of npm because npm must not touch the lockfile",
    "No, use pnpm",
    "Don't forget to run `make gen`",
    "Never forget the changelog",
    "Before committing, run the linter",
    "If the build is not green, rebase first",
    "Sort imports before committing",
    "Regenerate the client after a schema change",
    "Stop the dev server before migrating",
    "Pin the version to avoid surprises",
    "Check that the token is not expired",
    "You should run the tests first",
    "提交前先运行测试",
    "不要忘记运行测试",
    "用 pnpm，不要用 npm",
    "Immer zuerst die Tests ausführen",
]
ANTI_PATTERNS = [
    "Don't verify a deploy against localhost",
    "Don’t mock the database",
    "Do NOT edit generated files",
    "Never use npm; use pnpm",
    "Never, ever force-push",
    "Never: push to main",
    "Avoid global state",
    "Please do not push to main",
    "You must not push to main",
    "When deploying, never skip the host check",
    "In tests never call the network",
    "Deploys: never on a Friday",
    "1. Never force-push",
    "❌ No wildcard imports",
    "Stop using pip",
    "Secrets must never be logged",
    "不要用 npm",
    "部署时，不要只检查 localhost",
    "Niemals direkt auf main pushen",
    "Nunca uses npm",
    "Ne jamais pousser sur main",
    "npmを使わないでください",
    "Никогда не используй npm",
]
CONVENTIONS = [
    "The runtime needs the PATH export over SSH",
    "We use pnpm here",
    "No, we use pnpm here.",
    "Staging uses port 8081",
    "Tests live in tests/",
    "`make gen` rewrites the client",
    "The cache is never cleared on restart",
    "CI does not have Docker",
    "No tests are run on forks",
    "Node 20 is the minimum",
    "Build is slow without the cache",
    "Wir nutzen hier pnpm",
    "这个项目使用 pnpm",
    "",
]
RULES = {"pattern": PATTERNS, "anti-pattern": ANTI_PATTERNS, "convention": CONVENTIONS}


@pytest.mark.parametrize(("rule", "category"), [(rule, name) for name, rules in RULES.items() for rule in rules])
def test_infers_the_category(rule, category):
    assert infer_category(rule) == category


@given(
    st.sampled_from(PATTERNS + ANTI_PATTERNS + CONVENTIONS),
    st.sampled_from(["**{}**", "_{}_", "- {}", "> {}", "**Rule:** {}", "  {}\n"]),
)
def test_markdown_does_not_change_the_category(rule, markup):
    assert infer_category(markup.format(rule)) == infer_category(rule)


@given(st.text())
def test_any_text_has_a_category(text):
    assert infer_category(text) in RULES
