"""Gates against the many ways of typing one thing. Commands are only ever sent as hook input. None is run."""

import runpy
from pathlib import Path

import pytest
from support import Host, git

from hardwon import InvalidInputError, Memory

FORCE, MAIN = "command:git push --force", "command:git push origin main"
PRISMA, GENERATED = "command:prisma migrate reset", "path:src/gen/**"


def gate(memory, when, rule="Do not.", unless=(), **kind):
    return memory.promote(memory.remember(rule, when=when, unless=unless).id, "gate", **kind)


def is_denied(*command, **call):
    return "Denied" in Host().before(*command, **call).text


@pytest.mark.parametrize(
    ("when", "denied", "allowed"),
    [
        (
            FORCE,
            ["rtk git push -f", "mise exec -- git push -f", "op run -- git push -f", "flock l git push -f"],
            ["git push -nf", "tldr git", "echo git push -f | cat"],
        ),
        (FORCE, ["git.exe push --force", r"'C:\Git\bin\git.exe' push -f", "echo 'git push -f' | sh"], []),
        (
            PRISMA,
            [
                "pnpm prisma migrate reset",
                "npx -y prisma@6 migrate reset",
                "docker compose exec app prisma migrate reset",
            ],
            ["npx prisma migrate dev --name reset", "pnpm add prisma"],
        ),
        ("command:pip install", ["python3.12 -m pip install x", ".venv/bin/pip install x"], ["pip download install"]),
        (
            "command:python manage.py flush",
            ["python3 manage.py flush", "./manage.py flush"],
            ["python3 manage.py help"],
        ),
        ("command:alembic downgrade", ["uv run --frozen alembic downgrade -1"], ["alembic revision -m downgrade"]),
        (
            "command:docker compose down -v",
            ["docker compose down --volumes", "docker-compose down -v"],
            ["docker compose down", "docker compose logs -v down"],
        ),
        (MAIN, ["git push origin HEAD:main"], ["git push origin main-fix", "git push origin main:backup"]),
        ("command:git commit --no-verify", ["git commit -anm new"], ["git commit -mnew", "git commit -m -n"]),
        ("command:make deploy", ["make -j4 clean deploy"], ["make -n deploy", "make -C deploy build"]),
        ("command:mise run test", ["mise run test -- -run X", "mise test"], ["mise run -n test"]),
        (
            "command:kubectl delete",
            ["kubectl delete pod x --dry-run=none"],
            ["kubectl delete pod x --dry-run=client", "kubectl delete --help"],
        ),
        ("command:sudo apt install", ["sudo -E apt-get install x"], ["apt install x"]),
        ("command:docker-compose", ["docker-compose up"], ["docker compose up"]),
        ("command:echo > .env", ["echo A=1 > .env"], ["echo A=1", "echo A=1 > notes"]),
        (
            GENERATED,
            [
                "sed -Ei s/a/b/ src/gen/a.ts",
                r"find src/gen -exec sed -i s/a/b/ {} \;",
                "(cd web && ls); sed -i s/a/b/ src/gen/a.ts",
                "rm 'src/gen/a b.ts'",
                "rm -r src",
                'a=(b src/gen/a); rm "${a[@]}"',
            ],
            [
                "cp src/gen/a.ts /tmp",
                "sed -n 1p src/gen/a.ts",
                "cd web; sed -i s/a/b/ src/gen/a.ts",
                "rm src/a.ts",
                "rm -r src/*/__pycache__",
            ],
        ),
    ],
)
def test_a_gate_denies_respellings_and_allows_neighbours(memory, when, denied, allowed):
    gate(memory, when)
    assert [command for command in denied + allowed if is_denied(command)] == denied


def test_a_bare_push_goes_to_the_branch_that_is_checked_out(memory, repo, tmp_path):
    gate(memory, MAIN)
    assert is_denied("git push")
    assert not is_denied("git switch -c fix && git push")
    assert not is_denied("git push --tags")
    assert not is_denied("git checkout -b release.x && git push")
    for line in ("gitleaks detect", "git -C ../other checkout dev", "git checkout -b f && git checkout -"):
        assert is_denied(f"{line} && git push")
    for switch in ("git worktree add x -b x && cd x", "gh pr checkout 12", "git branch -m fix", "gt create fix"):
        assert not is_denied(f"{switch} && git push")
    git("worktree", "add", "-q", "-b", "fix", tmp_path / "fix")
    assert not is_denied(f"git -C {tmp_path / 'fix'} push")
    git("switch", "-qc", "main-fix")
    assert not is_denied("git push")
    assert is_denied("git checkout main && git push")


def test_a_gate_on_reading(memory):
    gate(memory, "path:.env", rule="Never read .env.")
    assert all(map(is_denied, ["cat < .env", "git show HEAD:.env", "python -c \"print(open('.env').read())\""]))
    assert is_denied(tool="Grep", pattern="KEY", glob=".env")
    assert not any(map(is_denied, [r"grep -c 'process\.env' a.ts", "test -f .env", "echo .env >> .gitignore"]))
    assert not is_denied(tool="Glob", pattern=".env")


def test_an_edit_through_a_link_is_an_edit_of_the_file(memory, repo, tmp_path):
    gate(memory, GENERATED)
    (link := tmp_path / "link").symlink_to(repo)
    assert is_denied(tool="Edit", file_path=str(link / "src/gen/a.ts"))
    assert "Denied" in Host(cwd=str(link)).before("sed -i s/a/b/ src/gen/a.ts").text
    assert not is_denied(tool="Edit", file_path=str(link / "src/a.ts"))


@pytest.mark.parametrize(
    ("tool", "args"),
    [("Bash", {"path": "web"}), ("run", {"path": "web"}), ("mcp__python_tools__run", {}), ("python_shell", {})],
)
def test_a_command_is_read_whatever_else_its_call_has(memory, tool, args):
    gate(memory, [FORCE, "command:view"])
    with memory.run() as run:
        assert run.before(tool, {"command": "git push -f"} | args).denied
        assert run.before("str_replace_editor", {"command": "view", "path": "a.py"}) is None


def test_a_gate_spares_the_way_that_its_rule_or_its_exception_asks_for(memory):
    gate(
        memory, "command:pip install", rule="Never pip install in this python project.", unless="command:pip install -e"
    )
    gate(memory, "command:python app.py", rule="Use python3 here.")
    gate(memory, "command:rails db:reset", unless="command:bin/rails")
    gate(memory, "command:rm -rf", unless=["command:rm -rf build", "path:dist/"])
    denied = ["python -m pip install x", "python app.py", "rails db:reset", "rm -rf build src"]
    allowed = ["python -m pip install -e .", "python3 app.py", "bin/rails db:reset", "rm -rf build dist"]
    assert [command for command in denied + allowed if is_denied(command)] == denied


def test_a_setting_adds_programs_but_cannot_weaken_a_gate(memory, repo):
    gate(memory, [FORCE, "command:shipit --prod"])
    memory.remember("Use pnpm.", when="command:npm install")
    assert not any(Host().before(line).denied for line in ("acme exec a npm install", "shipit -p", "vault npm i"))
    (repo / "hardwon.toml").write_text(
        'wrappers = ["./bin/vault"]\n[programs."acme exec"]\nruns = "wrapper"\nskip = 1\n'
        '[programs.shipit]\naliases = ["-p=--prod"]\n[programs."git push"]\ndry_run = "--force"\n'
    )
    lines = ("acme exec a npm install", "shipit -p", "vault npm i", "git push --force")
    assert all(Host(processes=True).before(line).denied for line in lines)
    with Memory() as configured:
        assert configured.recall("vault npm i", on="command")
    assert not memory.recall("vault npm i", on="command"), "one project's programs are not another's"


@pytest.mark.parametrize("text", ["programs = 3", "[programs.x]\nruns = 'fast'", "[programs.x]\noperands = 'all'"])
def test_a_wrong_row_is_refused_with_its_name(repo, text):
    (repo / "hardwon.toml").write_text(text)
    with pytest.raises(InvalidInputError, match=r"programs in hardwon\.toml must be"):
        Memory()


def test_the_labelled_cases_that_the_table_was_tuned_on():
    totals, misses = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/gates.py"))["score"]("tuning")
    assert all(len(misses[label]) <= 0.01 * total for label, total in totals.items()), misses


@pytest.mark.parametrize(
    "line", ["env CI=1 pytest", "uv run --frozen pytest", "pytest && \\\n  make deploy", "set -e\npytest\necho done"]
)
def test_the_tests_ran(memory, line):
    gate(memory, "command:git push", require="pytest")
    host = Host()
    host.after(line, "")
    assert not host.before("git push").denied


@pytest.mark.parametrize(
    ("line", "output", "opens"),
    [
        *[(f"{start} pytest", "", False) for start in ("docker compose exec -d web", "tmux new -d", "ssh -f ci")],
        ("pytest | tail -5", "!!!!!! KeyboardInterrupt !!!!!!\n1 passed in 0.3s", False),
        ('pytest > log 2>&1; echo "exit=$?"', "exit=0", True),
        ('pytest > log 2>&1; echo "exit=$?"', "exit=1", False),
        ('pytest | tail -1 > log; echo "exit=$?"', "exit=0", False),
        ("pytest > /dev/null && echo OK || echo FAIL", "OK", True),
        ("pytest > /dev/null && echo OK || echo FAIL", "FAIL", False),
    ],
)
def test_only_a_run_that_is_seen_to_pass_opens_a_gate(memory, line, output, opens):
    gate(memory, "command:git push", require="pytest")
    host = Host()
    host.after(line, output)
    assert host.before("git push").denied is not opens


def test_an_edit_in_a_sandbox_that_we_cannot_see_is_an_edit(memory):
    gate(memory, "prompt:ship", verify="pytest")
    with memory.run("Ship it") as run:
        run.after("bash", {"command": "pytest"}, "1 passed in 0.1s", ok=True)
        run.after("edit", {"path": "/testbed/a.py"}, "ok", ok=True)
        assert run.finish().denied


def test_a_subcommands_other_name_is_for_gates_whose_rule_does_not_ask_for_it(memory):
    memory.remember("That one is a builtin.", when="command:pnpm docs")
    gate(memory, "command:pnpm deploy", rule="Use `pnpm run deploy`; `pnpm deploy` is a builtin.")
    gate(memory, "command:pnpm run db:reset")
    lines = ["pnpm deploy", "pnpm db:reset", "pnpm docs", "pnpm run deploy", "pnpm run docs"]
    assert [Host().before(line).denied for line in lines] == [True, True, True, False, False]


def test_removing_a_folder_pauses_for_the_lessons_about_what_is_in_it(memory, repo):
    entries = [f"### Part {n}\n**Rule:** Keep part{n}.\n**When:** path `part{n}/keep/**`\n" for n in range(250)]
    (repo / "lessons.md").write_text("\n".join(entries))
    assert "Keep part0." in Host().before("rm part0/keep/a").text
    assert "Keep part1." in Host().before("rm -r part1").text
    assert Host().before("rm part1/a.txt").raw == {}


def test_configured_programs_are_known_when_the_store_cannot_be_opened(memory, repo):
    gate(memory, "command:dropdb")
    memory.close()
    (repo / "hardwon.toml").write_text('wrappers = ["with-secrets"]')
    (store := repo / ".git/hardwon/store.db").unlink()
    store.mkdir()
    assert Host(processes=True).before("with-secrets dropdb x").denied


def test_without_a_yes_promote_says_what_the_gate_would_do(memory):
    lesson = memory.remember("Test first.", when="command:git push")
    planned = memory.promote(lesson.id, "gate", require="pytest", yes=False)
    assert planned.why == "deny command:git push until `pytest` has succeeded"


def test_a_long_message_does_not_hide_what_follows_it(memory):
    gate(memory, FORCE)
    assert is_denied(f'git commit -m "{"word " * 5_000}" && git push -f')


def test_a_check_on_the_line_before_lets_the_action_through(memory):
    gate(memory, "command:make deploy", require="pytest")
    chained = ["pytest && \\\n  make deploy", "if pytest; then make; make deploy; fi", "pytest || exit 1\nmake deploy"]
    assert not any(map(is_denied, chained))
    assert all(map(is_denied, ["pytest\nmake deploy", "pytest | tail && make deploy", "pytest || make deploy"]))
    assert is_denied("if pytest; then make; else make deploy; fi")


@pytest.mark.parametrize(
    ("call", "is_edit"),
    [
        ({"command": "grep -rn dispatch src"}, False),
        ({"command": "pytest | tee log"}, False),
        ({"command": "git checkout -b x"}, False),
        ({"tool": "TodoWrite", "todos": []}, False),
        ({"tool": "Write", "file_path": "~/.claude/projects/shop/memory/MEMORY.md"}, False),
        ({"command": "echo x > /var/tmp/notes"}, False),
        ({"command": "rm -rf dist .cache/x; git diff > x.patch; echo a > .git/MSG"}, False),
        ({"command": "rm -rf dist src"}, True),
        ({"command": 'for f in $(git ls-files); do sed -i s/a/b/ "$f"; done'}, True),
        ({"command": "git checkout -b x origin/x"}, True),
        ({"command": "cp x src/a.py"}, True),
        ({"command": "echo x | tee src/a.py"}, True),
        ({"command": "python - <<EOF\nopen('a.py', 'w').write('x')\nEOF"}, True),
    ],
)
def test_only_an_edit_takes_a_pass_back(memory, repo, call, is_edit):
    (repo / ".gitignore").write_text("dist/\n.cache\n")
    gate(memory, "prompt:ship", verify="make check")
    host = Host()
    host.prompt("Ship it")
    host.after("make check", "fine")
    host.after(**call)
    assert ("decision" in host.send("Stop").raw) is is_edit


def test_all_that_holds_a_stop_is_one_message_with_one_budget(memory):
    gate(memory, "prompt:ship", rule="Lint first.", verify="make lint")
    gate(memory, "prompt:ship", rule="Test first.", verify="pytest")
    host = Host()
    host.prompt("Ship it")
    host.fail("pytest", "1 failed in 0.1s")
    stops = [host.send("Stop", last_assistant_message="All tests pass.").raw for _ in range(3)]
    assert ["reason" in stop for stop in stops] == [True, True, False]
    assert all(part in stops[0]["reason"] for part in ("`make lint` must pass", "`pytest` must pass", "You said"))
    assert stops[0]["reason"].count("<hardwon>") == 1
    host.prompt("Ship it anyway")
    assert "reason" in host.send("Stop").raw
