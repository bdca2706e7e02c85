import mdformat
from hypothesis import given
from hypothesis import strategies as st

from hardwon.instructions.passages import passages_of
from hardwon.instructions.source import Source

WORDS = st.lists(st.sampled_from(["never", "use", "`npm i`", "**always**", "a_b", "x < 1", "tests."]), min_size=1)
BLOCKS = st.tuples(st.sampled_from(["", "* ", "1) ", "## ", "> "]), WORDS.map(" ".join)).map("".join)


@given(st.lists(BLOCKS, min_size=1, max_size=6), st.sampled_from([20, "no"]))
def test_a_formatter_changes_no_passage(blocks, wrap):
    text = "\n\n".join(blocks)
    formatted = mdformat.text(text, options={"wrap": wrap})
    assert [each.key() for each in passages_of(formatted)] == [each.key() for each in passages_of(text)]


@given(st.text("ab #|-`>\n*1.:", max_size=60))
def test_any_passage_is_found_again_by_its_source(text):
    for passage in passages_of(text):
        assert 1 <= passage.first <= passage.last <= text.count("\n") + 1
        assert Source.parse(str(Source.of("a:b.md", [passage]))).find_in(text)[0].words == passage.words


def test_a_lead_in_that_turns_a_rule_round_makes_it_new():
    always, never = (passages_of(f"{lead}:\n\n- Run the tests\n")[1] for lead in ("Always", "Never"))
    assert always.key() != never.key()


def test_rows_and_lines_of_code_are_passages_of_their_own():
    text = "| Do | Don't |\n|---|---|\n| a | b |\n\n```sh\nmake a\nmake b\n```\n"
    assert [each.first for each in passages_of(text)] == [1, 3, 6, 7]
