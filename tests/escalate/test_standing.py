from support import Host

RULES = [
    f"Mind rule number {word}." for word in "one two three four five six seven eight nine ten eleven twelve".split()
]


def standing(memory, rule=RULES[0]):
    return memory.promote(memory.remember(rule).id, "instructions")


def test_a_python_agent_is_told_once_in_each_run_and_a_host_that_read_the_file_is_not(memory, repo):
    (repo / "CLAUDE.md").write_text("# Shop\n")
    for rule in RULES:
        standing(memory, rule)
    for _ in range(2):
        with memory.run("Book a flight") as run:
            told = run.opening().text
            assert [rule for rule in RULES if rule not in told] == []
            assert (run.said("To Oslo"), run.before("search", {"to": "OSL"})) == (None, None)
    (repo / "CLAUDE.md").write_text((repo / "CLAUDE.md").read_text().replace("number one", "the first"))
    assert "Mind rule" not in Host().prompt("Book a flight").text


def test_a_run_with_no_task_is_told_with_its_first_call(memory):
    standing(memory)
    with memory.run() as run:
        advice = run.before("search", {"to": "OSL"})
        assert (RULES[0] in advice.text, advice.paused) == (True, False)
        assert run.before("search", {"to": "BGO"}) is None


def test_a_project_of_python_agents_gets_no_instruction_file_and_a_host_that_comes_later_is_told(memory, repo):
    with memory.run("Book a flight") as run:
        run.finish()
    assert "given when a run starts" in standing(memory).why
    assert sorted(path.name for path in repo.iterdir()) == [".git", "lessons.md"]
    assert RULES[0] in Host().prompt("Fix the build").text
    assert "in CLAUDE.md" in standing(memory, RULES[1]).why


def test_a_python_agent_gets_every_step_of_a_skill_although_its_file_has_them(memory, repo):
    skill = repo / ".claude/skills/refund/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("1. Refund.\n")
    for rule in RULES[:5]:
        memory.promote(memory.remember(rule, skill="refund").id, "skill")
    assert RULES[4] in skill.read_text()
    with memory.run("Help") as run:
        assert {lesson.rule for lesson in run.skill("refund").lessons} == set(RULES[:5])
