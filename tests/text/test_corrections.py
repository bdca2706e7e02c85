import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardwon.text.corrections import is_correction, likelihood

CORRECTIONS = [
    "No, we use pnpm here.",
    "no we use pnpm",
    "Use pnpm, not npm",
    "use `pnpm` not `npm`",
    "Please use uv instead of pip.",
    "pnpm instead of npm",
    "never use pip here, use uv add",
    "You missed the null case",
    "Don’t touch the lockfile",
    "dont touch the lockfile",
    "**Never** force-push to main.",
    "Looks good. Also, always run the linter before you commit.",
    "From now on, write commit subjects in the imperative.",
    "Remember: staging is read-only.",
    "Add that to AGENTS.md",
    "I told you to leave the migrations alone",
    "Why did you delete the fixtures?",
    "Stop adding comments to every line",
    "I prefer early returns",
    "Helpers should live in utils/",
    "That's wrong. Deploys go through make release.",
    "不对，用 pnpm",
    "以后都用 pnpm",
    "nein, nimm pnpm statt npm",
    "Wir benutzen hier pnpm.",
    "No, usa pnpm en vez de npm",
    "Non, utilise pnpm au lieu de npm",
    "N’utilise pas npm ici",
    "Não, use pnpm em vez de npm",
    "npmではなくpnpmを使って",
    "npm 말고 pnpm 써",
    "Нет, используй pnpm вместо npm",
]

OTHER_TURNS = [
    "",
    "no dialog appeared",
    "no worries",
    "No, thanks",
    "perfect!",
    "Stop the dev server",
    "No problem, 続けて",
    "fix the README typo",
    "never mind",
    "Nevermind, I don't know either",
    "Don't worry about it",
    "Why is the build slow?",
    "Should we add a cache?",
    "Add zod to the web app",
    "Add a retry and make sure the tests pass",
    "Add a remember me checkbox",
    "kein Problem, mach weiter",
    "要不要加个测试？",
    'Change the banner to "Never share your code, always log out"',
    "Explain this:\n```\n# Do not edit. Never call this directly.\n```",
    "It printed:\nerror: do not use --force, use --force-with-lease instead",
    "> Don't use mocks, always use the real thing\nWho wrote that?",
]


@pytest.mark.parametrize("turn", CORRECTIONS)
def test_flags_corrections(turn):
    assert is_correction(turn)


@pytest.mark.parametrize("turn", OTHER_TURNS)
def test_leaves_other_turns(turn):
    assert not is_correction(turn)


def test_a_standing_rule_outranks_a_complaint():
    assert likelihood("From now on, handle null first") > likelihood("You missed the null case") > likelihood("Go on")


def test_reads_what_is_written_around_a_huge_paste():
    paste = "```\n" + "Never call this directly.\n" * 50_000 + "```\n"
    assert not is_correction(f"Have a look:\n{paste}Thanks")
    assert is_correction(f"Have a look:\n{paste}No, we use pnpm here.")
    assert is_correction(f"No, we use pnpm here.\n{paste}")


@given(st.text())
def test_likelihood_is_a_probability(text):
    assert 0 <= likelihood(text) <= 1


@given(st.sampled_from(CORRECTIONS), st.text(st.characters(exclude_characters="`"), max_size=200))
def test_fenced_text_does_not_change_the_score(turn, pasted):
    assert likelihood(f"{turn}\n```\n{pasted}\n```") == likelihood(turn)


def test_meets_its_targets_on_real_turns(shared):
    turns = [json.loads(line) for line in (shared / "data/corrections/turns.jsonl").read_bytes().splitlines()]
    random = [turn for turn in turns if not turn["enriched"]]

    def flagged(some):
        return sum(is_correction(turn["text"]) for turn in some) / len(some)

    assert flagged([turn for turn in turns if turn["label"] == "durable"]) >= 0.80
    assert flagged([turn for turn in random if turn["label"] == "none"]) <= 0.15
    assert flagged(random) <= 0.25
