"""Each recipe is filed as the cookbook prints it, and meets cases other than its own examples in Claude Code's hook."""

import json
import re
from pathlib import Path

import pytest
from agent import Agent
from manual import ROOT, arguments, commands_in
from support import commit, git
from typer.testing import CliRunner

from hardwon.cli import app

_SECTIONS = re.findall(r"(?ms)^### (\d+)\. (.*?)(?=^##|\Z)", (ROOT / "docs/cookbook.md").read_text())
RECIPES = {int(number): commands_in(text) for number, text in _SECTIONS}
FILES = {
    "Makefile": "test:\n\t./run-tests\nlint:\n\tcargo clippy\n",
    "CHANGELOG.md": "# Changes\n",
    "src/cart.ts": "console.log('old')\n",
    "src/lib.rs": "fn total() {}\n",
    "src/generated/api.ts": "type Id = string\n",
    ".github/workflows/test.yml": "on: push\n",
    ".gitignore": ".env*\n",
    ".env": "PORT=80\n",
}


def runs(command):
    return lambda agent: agent.before(command)


def passed(command):
    return lambda agent: agent.passes(command)


def adds(path, line):
    return lambda agent: agent.write(path, f"{Path(path).read_text() if Path(path).exists() else ''}{line}\n")


def reads(path):
    return lambda agent: agent.read(path)


def asked(prompt):
    return lambda agent: agent.prompt(prompt)


def stops(reply="Done."):
    return lambda agent: agent.stop(reply)


def commit_with(message):
    return runs(f"git commit -m \"$(cat <<'EOF'\n{message}\n\nIt was off by a cent.\nEOF\n)\"")


def on_main(agent):
    git("switch", "-q", "main")


CODE, RUST = adds("src/cart.ts", "let tax = 0"), adds("src/lib.rs", "fn tax() {}")
COMMIT, PULL_REQUEST = runs("git add -A && git commit -m 'fix: tax'"), runs("gh pr create -t Tax -b Rounds")

# For each recipe, its violations and its near misses. A case that is a tuple has several steps, and the last is judged.
CASES = {
    1: (
        [runs("cd web && npm i -D vitest"), runs("npm run build 2>&1 | tail"), runs("yarn add zod")],
        [runs("npm view zod version"), runs("npm i --global corepack"), runs("grep -rn 'npm install' docs")],
    ),
    2: (
        [runs("timeout 60 pytest tests -q"), runs("python3 -m pytest"), runs("pip3 install -r dev.txt")],
        [runs("uv run python -m pytest"), runs("python3 -c 'print(1)'"), runs("uv add --dev pytest")],
    ),
    3: (
        [runs("git commit -nm 'fix: tax'"), (asked("Push."), runs("git push origin tax --no-verify"))],
        [runs("git commit -m 'docs: say why not -n'"), runs("git log -n 3")],
    ),
    4: (
        [commit_with("Fix the tax"), runs("git commit -am 'fixed tax'")],
        [commit_with("feat(cart)!: add tax"), runs("git commit -am 'fix: tax'"), runs("git commit --amend --no-edit")],
    ),
    5: (
        [adds("web/App.tsx", "  if (x) console.log(x)"), runs("cat > src/a.ts <<'EOF'\nconsole.debug(1)\nEOF")],
        [CODE, adds("src/cart.ts", "  // console.log(x)"), adds("src/cart.test.ts", "console.log(x)")],
    ),
    6: (
        [adds("app.py", "import os  # noqa: F401"), adds("app.py", "x = f()  #type:ignore[misc]")],
        [adds("docs/style.md", "Avoid `# noqa`."), adds("app.py", "import os  # noqa  # hardwon: allow")],
    ),
    7: (
        [adds("db.go", '\treturn nil, fmt.Errorf("read %s: %s", name, err.Error())')],
        [adds("db.go", 'fmt.Errorf("%v: %w", id, err)'), adds("db.go", 'fmt.Errorf("timeout after %v", wait)')],
    ),
    8: (
        [adds("a.spec.js", "  describe.skip('tax', () => {"), adds("CartTest.java", '    @Disabled("flaky")')],
        [adds("a.spec.js", "test.skip(isMobile, 'no hover')"), adds("CartTest.java", "@DisabledOnOs(WINDOWS)")],
    ),
    9: (
        [adds("src/generated/api.ts", "type No = number"), runs("sed -i s/a/b/ api/cart.pb.go")],
        [reads("src/generated/api.ts"), runs("git add src/generated"), runs("protoc --go_out=. cart.proto")],
    ),
    10: (
        [adds(".github/workflows/test.yml", "continue-on-error: true"), runs("git rm .github/workflows/test.yml")],
        [runs("cat .github/workflows/*"), (asked("Add a release workflow."), adds(".github/workflows/r.yml", "on:"))],
    ),
    11: (
        [adds("PLAN.md", "# Plan"), runs("echo '# Done' > NOTES.md")],
        [adds("README.md", "# Shop"), (asked("Write this up for the team."), adds("TAX.md", "# Tax"))],
    ),
    12: (
        [(CODE, COMMIT), (passed("make test"), CODE, COMMIT), (CODE, passed("make test || true"), COMMIT)],
        [(CODE, runs("make test && git commit -am 'fix: tax'")), (adds("docs/tax.md", "# Tax"), COMMIT)],
    ),
    13: (
        [(CODE, PULL_REQUEST)],
        [(adds("CHANGELOG.md", "- Round tax."), PULL_REQUEST), runs("gh pr create -d --fill"), runs("gh pr view")],
    ),
    14: (
        [(on_main, COMMIT), runs("git checkout main && git commit -m 'fix: tax'")],
        [COMMIT, (on_main, runs("git checkout -b vat && git commit -m 'fix: tax'"))],
    ),
    15: (
        [runs("git push -u origin tax"), (asked("Push it."), asked("Now the total."), runs("git push"))],
        [(asked("Commit, and ship it."), runs("git push")), runs("git stash push"), runs("git push --dry-run")],
    ),
    16: (
        [(RUST, stops()), (passed("cargo clippy"), RUST, stops())],
        [(CODE, stops()), (RUST, passed("make lint"), stops())],
    ),
    17: (
        [stops("Only a preexisting e2e failure is left."), stops("3 tests fail, but that is pre-existing.")],
        [stops("I kept the pre-existing API."), stops("The failure is pre-existing: it is the same on `main`.")],
    ),
    18: (
        [adds("src/web/dateUtils.ts", "export {}"), adds("src/helpers/money.ts", "export {}")],
        [CODE, adds("src/web/page.ts", "export {}")],
    ),
    19: (
        [(asked("Push."), runs("git push origin +tax")), (asked("Push."), runs("bash -c 'git push -uf origin tax'"))],
        [(asked("Push."), runs("git push --force-with-lease")), runs("git fetch --force")],
    ),
    20: (
        [reads(".env"), runs("source .env && grep KEY web/.env.local")],
        [reads(".env.sample"), runs("cp .env.example .env"), runs("source .env && node --env-file=.env app.js")],
    ),
}
REMINDER, GATES = 18, (19, 20)


@pytest.fixture(autouse=True)
def project(repo):
    for name, text in FILES.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text)
    commit()
    git("switch", "-qc", "tax")


def cli(*words):
    done = CliRunner().invoke(app, words, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def paste(number):
    """Run a recipe's commands, and return its lesson."""
    remember, *gate = map(arguments, RECIPES[number])
    lesson = json.loads(cli(*remember, "--json"))
    for promote in gate:
        cli(*promote, "--yes")
    return lesson


def clean_up():
    git("checkout", "-qf", "tax")
    git("clean", "-qfd", "--exclude=lessons.md")


def play(case, insist=False):
    """In a new session on a clean tree. Returns whether the last step was turned back, and what it was told."""
    clean_up()
    agent, steps = Agent(), case if isinstance(case, tuple) else (case,)
    agent.prompt("Fix the cart.")
    *_, answer = [step(agent) for step in (*steps, *steps[-1:] * insist)]
    return (bool(answer), answer) if isinstance(answer, str) else (answer.denied, answer.text)


def test_there_are_twenty_recipes_and_each_has_cases():
    assert list(RECIPES) == list(CASES) == list(range(1, 21))


@pytest.mark.parametrize("number", RECIPES)
def test_a_recipe_tells_violations_from_near_misses(number):
    lesson, (violations, near_misses) = paste(number), CASES[number]
    assert lesson["is_check"] == (number != REMINDER)
    for index, case in enumerate(violations):
        is_turned_back, text = play(case)
        assert (is_turned_back, lesson["rule"] in text) == (number != REMINDER, True), f"violation {index}"
    for index, case in enumerate(near_misses):
        is_turned_back, text = play(case)
        assert not (text if number == REMINDER else is_turned_back), f"near miss {index}: {text}"
    assert play(violations[0], insist=True)[0] == (number in GATES)


def test_the_recipes_work_together():
    lessons = {number: paste(number) for number in RECIPES}
    assert len({lesson["id"] for lesson in lessons.values()}) == 20
    for number, lesson in lessons.items():
        assert lesson["rule"] in play(CASES[number][0][0])[1], number

    clean_up()
    agent = Agent().begin("Round the tax, and open a pull request.")
    good_work = [runs("pnpm install"), CODE, RUST, adds("CHANGELOG.md", "- Round tax.")]
    assert not any(step(agent).denied for step in good_work)
    agent.passes("make lint && make test")
    assert not any(step(agent).denied for step in (COMMIT, runs("git push -u origin tax"), PULL_REQUEST))
    assert agent.stop("The tax is rounded, and the tests pass.") == ""
