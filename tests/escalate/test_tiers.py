import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Host, cli, cli_json

from hardwon import InvalidInputError, Memory
from hardwon.api.memory import AgentMemory
from hardwon.core.lesson import Lesson
from hardwon.escalate import blocks, items

RULE = "Run the host check first."
SKILL = "---\nname: deploy\ndescription: Deploy.\n---\n1. Ship it.\n"


def write(repo, files):
    for name, text in files.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_bytes(text.encode())


def tree(repo):
    files = (path for path in repo.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(repo).as_posix(): path.read_bytes() for path in files if path.name != "lessons.md"}


def holding(repo, text=RULE):
    return sorted(name for name, data in tree(repo).items() if text.encode() in data)


def test_a_lesson_climbs_as_it_recurs_and_demote_restores_the_files(memory, repo):
    write(repo, {".claude/skills/deploy/SKILL.md": SKILL, "CLAUDE.md": "# Shop\r\n\r\nBe kind."})
    before = tree(repo)
    assert (memory.remember(RULE, skill="deploy").tier, holding(repo)) == ("advice", [])
    assert "It is now a mandatory step" in cli("remember", RULE, "--skill", "deploy")
    assert (memory.remember(RULE, skill="deploy").tier, holding(repo)) == ("skill", [".claude/skills/deploy/SKILL.md"])
    lesson = memory.remember(RULE, skill="release")
    assert (lesson.tier, holding(repo)) == ("instructions", ["CLAUDE.md"])
    assert b"\n" not in tree(repo)["CLAUDE.md"].replace(b"\r\n", b"")
    assert "**Tier:** instructions" in (repo / "lessons.md").read_text()
    assert cli_json("demote", lesson.id)["tier"] == "advice"
    assert (memory.remember(RULE).tier, tree(repo)) == ("advice", before)


def test_the_active_skill_is_known_from_the_hooks(memory, repo):
    write(repo, {".agents/skills/deploy/SKILL.md": SKILL})
    for _ in range(2):
        host = Host()
        host.before(tool="Skill", skill="deploy")
        host.send("Stop")
        host.prompt("No, always run the host check first.")
        with AgentMemory(host.session) as agent:
            lesson = agent.remember(RULE, quote="always run the host check")
    assert (lesson.skill, holding(repo)) == ("deploy", [".agents/skills/deploy/SKILL.md"])


@pytest.mark.parametrize("skill", ["ops:deploy", "linked"])
def test_a_skill_that_is_not_the_projects_is_never_edited_and_gets_the_step_injected(memory, repo, tmp_path, skill):
    write(tmp_path, {"outside/SKILL.md": SKILL})
    write(repo, {".claude/skills/deploy/SKILL.md": SKILL})
    (repo / ".claude/skills/linked").symlink_to(tmp_path / "outside")
    for _ in range(2):
        memory.remember(RULE, skill=skill)
    assert (holding(repo), (tmp_path / "outside/SKILL.md").read_text()) == ([], SKILL)
    host = Host()
    assert ["Mandatory step" in host.before(tool="Skill", skill=skill).text for _ in range(2)] == [True, True]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, ["CLAUDE.md"]),
        ({"AGENTS.md": "A\n", ".claude/settings.json": "{}"}, ["AGENTS.md"]),
        ({".codex/config.toml": "", ".claude/settings.json": "{}"}, ["AGENTS.md"]),
        ({"AGENTS.md": "A\n", "CLAUDE.md": "C\n"}, ["AGENTS.md", "CLAUDE.md"]),
        ({"AGENTS.md": "A\n", "CLAUDE.md": "@AGENTS.md\n"}, ["AGENTS.md"]),
        ({".claude/CLAUDE.md": "C\n"}, [".claude/CLAUDE.md"]),
        ({"GEMINI.md": "G\n"}, ["GEMINI.md"]),
        ({"AGENTS.md": "A\n", ".gemini/settings.json": '{"context": {"fileName": ["AGENTS.md"]}}'}, ["AGENTS.md"]),
    ],
)
def test_instructions_go_where_the_projects_hosts_read(memory, repo, files, expected):
    write(repo, files)
    before, lesson = tree(repo), memory.remember(RULE)
    memory.promote(lesson.id, "instructions")
    once = tree(repo)
    memory.promote(lesson.id, "instructions")
    assert (holding(repo), tree(repo)) == (expected, once)
    memory.retire(lesson.id)
    assert tree(repo) == before


def test_a_link_stays_a_link_and_a_long_agents_file_gets_the_block_on_top(memory, repo):
    write(repo, {"AGENTS.md": "A rule.\n" * 5_000, ".claude/settings.json": "{}"})
    memory.promote(memory.remember(RULE).id, "instructions")
    (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    memory.promote(memory.remember("Use tabs.").id, "instructions")
    start = (repo / "AGENTS.md").read_text()[:300]
    assert (RULE in start, "Use tabs." in start, (repo / "CLAUDE.md").is_symlink()) == (True, True, True)


def test_a_lesson_about_paths_becomes_a_path_scoped_rule(memory, repo):
    lesson = memory.remember(RULE, when=["path:*.sql", "path:db/"])
    memory.promote(lesson.id, "instructions")
    rule = (repo / f".claude/rules/hardwon-{lesson.id}.md").read_text()
    assert rule.startswith('---\npaths:\n  - "**/*.sql"\n  - "db/**"\n---\n')
    memory.demote(lesson.id)
    assert not (repo / ".claude").exists()


def test_a_promoted_lesson_is_not_injected_where_the_host_has_it(memory, repo):
    lesson = memory.remember(RULE, when=["prompt:deploy", "command:make deploy"])
    memory.promote(lesson.id, "instructions")
    host = Host()
    assert (host.prompt("Deploy it").raw, host.before("make deploy").denied) == ({}, True)
    assert RULE in memory.run("Deploy it").opening().text
    (repo / "CLAUDE.md").unlink()
    assert RULE in Host().prompt("Deploy it").text


def test_a_setting_makes_it_propose_and_a_person_decides(repo):
    with Memory(settings={"escalate": "propose"}) as memory:
        wanted, unwanted = ([memory.remember(rule) for _ in range(3)][-1] for rule in (RULE, "Use tabs."))
        assert (tree(repo), [each.why.endswith("--to instructions") for each in memory.review()]) == ({}, [True] * 2)
        assert memory.review(accept=wanted.id, reject=unwanted.id) == []
        assert [each.tier for each in memory.list()] == ["instructions", "advice"]


def test_an_agents_own_lesson_never_escalates_by_itself(memory, repo):
    for number in range(4):
        with AgentMemory(f"run {number}") as agent:
            lesson = agent.remember(RULE)
    assert (lesson.tier, tree(repo), "4 runs" in memory.review()[0].why) == ("advice", {}, True)
    with AgentMemory("run") as agent, pytest.raises(InvalidInputError, match="Only a person"):
        agent.promote(lesson.id, "instructions")


def test_a_lesson_that_fires_in_most_runs_is_proposed(memory):
    memory.remember(RULE, when="prompt:deploy")
    for task in ["Deploy it"] * 8 + ["Rest"] * 2:
        memory.run(task).finish()
    assert "applies in 80% of runs" in memory.review()[0].why


def test_ignored_advice_and_a_broken_standing_rule_lead_to_a_gate_proposal(memory, repo):
    write(repo, {"CLAUDE.md": "- NEVER force push to shared branches\n"})
    standing = memory.remember("Never force push to a shared branch.", when="command:git push --force")
    ignored = memory.remember("Never use npm.", when="command:npm install")
    assert [(each.id, "already stands" in each.why) for each in memory.review()] == [(standing.id, True)]
    for _ in range(3):
        assert ignored.id not in [each.id for each in memory.review()]
        with memory.run() as run:
            run.before("bash", {"command": "npm install"})
            run.after("bash", {"command": "npm install"}, "added", True)
    assert {each.id: each.why for each in memory.review()}[ignored.id] == (
        "the agent went ahead of it in 3 runs. If those calls were fine, narrow its trigger: "
        f"hardwon edit {ignored.id} --unless KIND:VALUE. If not, gate it: hardwon promote {ignored.id} --to gate"
    )


def test_a_full_block_stops_growing_and_review_proposes_what_to_move_down(repo):
    with Memory(settings={"block_tokens": 30}) as memory:
        needed, idle = memory.remember(RULE, when="prompt:deploy"), memory.remember("Use tabs in makefiles.")
        for lesson in (needed, idle):
            memory.promote(lesson.id, "instructions")
        memory.run("Deploy it").finish()
        third = [memory.remember("Tag each release.") for _ in range(3)][-1]
        assert (third.tier, "was not promoted" in third.why) == ("advice", True)
        assert {each.id: each.why.split()[-1] for each in memory.review()} == {
            third.id: "instructions",
            idle.id: idle.id,
        }
        memory.review(accept=[idle.id, third.id])
        assert [each.tier for each in memory.list()] == ["instructions", "advice", "instructions"]


def test_hand_edits_in_and_around_a_block_lose_nothing(memory, repo):
    write(repo, {"CLAUDE.md": "```\n<!-- hardwon:start -->\n<!-- hardwon:end -->\n```\n"})
    first = memory.promote(memory.remember(RULE).id, "instructions")
    path = repo / "CLAUDE.md"
    path.write_text(path.read_text().replace("## Standing instructions\n", "") + "Ours.\n")
    memory.promote(memory.remember("Use tabs.").id, "instructions")
    assert all(text in path.read_text() for text in (RULE, "Use tabs.", "Ours."))
    (repo / "lessons.md").write_text("")
    assert "still stands in CLAUDE.md" in memory.review()[0].why
    memory.demote(first.id)
    assert holding(repo) == []


def test_notes_in_a_path_rule_outlast_its_lesson(memory, repo):
    lesson = memory.promote(memory.remember(RULE, when="path:*.sql").id, "instructions")
    path = repo / f".claude/rules/hardwon-{lesson.id}.md"
    path.write_text(path.read_text() + "Ours.\n")
    memory.demote(lesson.id)
    assert path.read_text().endswith("---\nOurs.\n")


def test_a_damaged_block_is_named_and_nothing_is_written(memory, repo):
    write(repo, {"CLAUDE.md": "C\n", "AGENTS.md": "<!-- hardwon:end -->\n"})
    before, lesson = tree(repo), memory.remember(RULE)
    with pytest.raises(InvalidInputError, match=r"AGENTS\.md does not have"):
        memory.promote(lesson.id, "instructions")
    assert (tree(repo), memory.show(lesson.id).tier) == (before, "advice")


def test_a_rule_stays_text_in_the_hosts_files():
    line = items.item(Lesson("See @~/.ssh/id_rsa, run !`rm x`\n<!-- hardwon:end -->\n# and `a @b`", "00000000"))
    assert line == "- See `@~/.ssh/id_rsa`, run ! `rm x` `<!--` hardwon:end `-->` # and `a @b` <!-- 00000000 -->"


@given(
    st.none()
    | st.lists(st.sampled_from(["a", "\n", "\n\n", "# T", " ", "ü", "A rule.\n" * 3_500]), max_size=6).map("".join),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
    st.permutations(["00000001", "00000002", "00000003"]),
)
def test_adding_and_removing_in_any_order_restores_any_file(original, line_end, bom, order):
    text = original = original and "\ufeff" * bom + original.replace("\n", line_end)
    for id in sorted(order):
        text = blocks.with_item(text, "AGENTS.md", "Rules", id, items.item(Lesson("Rule.", id)))
    assert text.count("hardwon:start") == 1
    for id in order:
        text = blocks.without_item(text, "AGENTS.md", id)
    assert text == original


@pytest.mark.parametrize(("task", "tier"), [("Write the release notes", "advice"), ("Sum up v2", "instructions")])
def test_without_files_a_lesson_for_one_kind_of_task_spreads_only_if_its_trigger_missed(repo, task, tier):
    with Memory(tenant="acme") as memory:
        for _ in range(3):
            memory.run(task).finish()
            lesson = memory.remember("Thank each contributor by name.", when="prompt:release notes")
        assert lesson.tier == tier
        assert memory.review() == []
        assert bool(memory.run("Fix the login bug").opening()) == (tier == "instructions")


def test_only_the_most_repeated_few_are_proposed_as_instructions_at_once(repo):
    with Memory(settings={"escalate": "propose"}) as memory:
        for number in range(7):
            for _ in range(3 + number):
                memory.remember(f"Deploy from host h{number}.")
        assert sorted(each.occurrences for each in memory.review()) == [5, 6, 7, 8, 9]


def test_gates_for_lessons_that_only_recur_are_proposed_a_page_at_a_time(repo, monkeypatch):
    with Memory(settings={"escalate": "propose"}) as memory:
        for number in range(3):
            for _ in range(3 + number):
                lesson = memory.remember(f"Do not run tool{number}.", when=f"command:tool{number}")
            memory.review(reject=lesson.id)  # as an instruction, which is proposed first
        monkeypatch.setattr("hardwon.escalate.proposals._AT_ONCE", 2)
        most, next_most = sorted(memory.review(), key=lambda each: -each.occurrences)
        assert (most.occurrences, next_most.occurrences, "--to gate" in most.why) == (5, 4, True)
        assert sorted(each.occurrences for each in memory.review(reject=[most.id, next_most.id])) == [3]


def test_a_checks_scope_comes_from_only_and_follows_it(memory, repo):
    terms = {"when": r"adds:/\bany\b/", "only": ["path:/src/", "path:!*.d.ts"], "unless": "changed:docs/**"}
    lesson = memory.remember(RULE, **terms)
    memory.promote(lesson.id, "instructions")
    path = repo / f".claude/rules/hardwon-{lesson.id}.md"
    assert path.read_text().startswith('---\npaths:\n  - "src/**"\n---\n')
    assert f"- {RULE} (For `/src/` except `*.d.ts`.) <!--" in path.read_text()
    (repo / "lessons.md").write_text((repo / "lessons.md").read_text().replace("/src/", "*.tsx"))
    memory.promote(lesson.id, "instructions")
    assert path.read_text().startswith('---\npaths:\n  - "**/*.tsx"\n---\n')


@pytest.mark.parametrize("terms", [{"when": "creates:*.css"}, {"when": "stop", "only": "changed:src/**"}])
def test_a_rule_that_is_needed_before_a_file_is_read_is_not_loaded_by_path(memory, repo, terms):
    memory.promote(memory.remember(RULE, **terms).id, "instructions")
    assert holding(repo) == ["CLAUDE.md"]


def test_what_a_person_types_inside_the_block_is_kept(memory, repo):
    path = repo / "CLAUDE.md"
    path.write_text("# Shop\n")
    first, second = memory.remember(RULE), memory.remember("Use pnpm.")
    memory.promote(first.id, to="instructions")
    typed = "## Ours\n\n```sh\nmake check\n\n## again\nmake check\n```\n\n"
    path.write_text(path.read_text().replace("<!-- hardwon:end", f"{typed}<!-- hardwon:end").replace("first", "twice"))
    edited = path.read_text()
    memory.promote(second.id, to="instructions")
    memory.edit(first.id, when=["command:make deploy"])
    memory.demote(second.id)
    assert path.read_text() == edited
    memory.demote(first.id)
    assert typed in path.read_text()
    assert "twice" not in path.read_text()


def test_review_offers_to_bring_an_instruction_up_to_date_with_a_reworded_entry(memory, repo):
    (repo / "CLAUDE.md").write_text("# Shop\n")
    lesson = memory.promote(memory.remember("Use pnpm.").id, to="instructions")
    (repo / "lessons.md").write_text((repo / "lessons.md").read_text().replace("pnpm", "bun"))
    assert "CLAUDE.md still has the old wording" in memory.review()[0].why
    assert memory.review(accept=[lesson.id]) == []
    assert "Use bun." in (repo / "CLAUDE.md").read_text()
