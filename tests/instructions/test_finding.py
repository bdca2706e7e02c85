import json
import os
import re
import shutil
from pathlib import Path

import pytest
from claude_harness import call, calls, converse, say
from support import commit, git

from hardwon.core.errors import InvalidInputError
from hardwon.hosts import HOST_FILES
from hardwon.instructions import finding, linters
from hardwon.instructions.disk import MAX_FILE_SIZE
from hardwon.instructions.loading import is_read_by
from hardwon.matching.globs import glob_fits

RULE = "- Use pnpm.\n"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def find(root, *named):
    return finding.find(str(root), HOST_FILES, named)


def scopes(root, *named):
    return {file.name: file.scope for file in find(root, *named).files}


def readers(root, name, path=""):
    return {host for host, files in HOST_FILES.items() if is_read_by(str(root), files, name, path)}


@pytest.mark.parametrize("has_git", [True, False])
def test_every_hosts_files_are_found_with_their_scope_and_the_roots_first(repo, has_git):
    expected = {
        "CLAUDE.md": (RULE, ()),
        ".claude/CLAUDE.md": (RULE, ()),
        "AGENTS.md": (RULE, ()),
        "CLAUDE.local.md": (RULE, ()),
        "AGENTS.override.md": (RULE, ()),
        "GEMINI.md": (RULE, ()),
        ".cursorrules": (RULE, ()),
        ".github/copilot-instructions.md": (RULE, ()),
        ".claude/rules/a/b.md": (
            '---\npaths:\n  - "src/**/*.{ts,tsx}"\n  - lib # old\n---\nA',
            ("src/**/*.{ts,tsx}", "lib"),
        ),
        ".cursor/rules/all.mdc": ("---\nglobs: *.py\nalwaysApply: true\n---\nA", ()),
        ".cursor/rules/ts.mdc": ("---\ndescription: Style: ours\nglobs: *.ts, *.tsx\n---\nA", ("*.ts", "*.tsx")),
        ".github/instructions/a.instructions.md": ("---\napplyTo: '**'\n---\nA", ()),
        ".github/instructions/b.instructions.md": ('---\napplyTo: "**/*.rb,lib/**"\n---\nA', ("**/*.rb", "lib/**")),
        "app/[id]/AGENTS.md": (RULE, ("app/[id]/**",)),
        "web/.claude/CLAUDE.md": (RULE, ("web/**",)),
        "web/.cursor/rules/a.mdc": ('---\nglobs: ["*.css", "ui/*.ts"]\n---\nA', ("web/**/*.css", "web/ui/*.ts")),
    }
    write(repo, {name: text for name, (text, _) in expected.items()})
    others = "node_modules/a/CLAUDE.md sub/CLAUDE.md sub/.git .claude/rules/hardwon-12345678.md lessons.md README.md"
    write(repo, dict.fromkeys([*others.split(), ".claude/skills/a/AGENTS.md"], RULE))
    if not has_git:
        shutil.rmtree(repo / ".git")

    assert list(scopes(repo).items()) == [(name, scope) for name, (_, scope) in expected.items()]
    assert [file.name for file in find(repo).files if file.is_personal] == ["CLAUDE.local.md"]
    assert glob_fits("app/[id]/page.tsx", scopes(repo)["app/[id]/AGENTS.md"][0])


def test_an_ignored_file_is_personal_and_an_ignored_folder_is_left_out(repo):
    write(repo, dict.fromkeys(["web/CLAUDE.md", "web/a.ts", "out/AGENTS.md", ".cursor/rules/a.mdc"], RULE))
    write(repo, {".gitignore": "CLAUDE.md\nout/\n.cursor\n"})
    found = {file.name: file.is_personal for file in find(repo).files}
    assert found == {".cursor/rules/a.mdc": True, "web/CLAUDE.md": True}


def test_each_real_file_comes_once_with_the_scope_of_all_that_import_it(repo):
    write(repo, {"AGENTS.md": "@lessons.md @GEMINI.md", "GEMINI.md": "@AGENTS.md", "lessons.md": RULE, "x.md": RULE})
    write(repo, {"a/CLAUDE.md": "Ask @alice. See @../x.md.", "b/CLAUDE.md": "@../x.md @gone.md"})
    (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    assert scopes(repo) == {
        "AGENTS.md": (),
        "GEMINI.md": (),
        "a/CLAUDE.md": ("a/**",),
        "x.md": ("a/**", "b/**"),
        "b/CLAUDE.md": ("b/**",),
    }
    assert find(repo).problems == ["b/CLAUDE.md imports b/gone.md, which does not exist."]


def test_a_clone_cannot_choose_which_of_the_persons_files_are_read(repo):
    home = Path.home()
    write(home, {"diary.md": "private", "notes/a.md": "private"})
    write(repo, {".gitignore": "mine/\n", ".env": "private", "package.json": "private", "mine/a.md": "private"})
    write(repo, {"CLAUDE.md": "@~/diary.md @.env @package.json @mine/a.md @.git/HEAD @link.md"})
    write(repo, {"CLAUDE.local.md": "@~/diary.md", ".claude/settings.local.json": '{"autoMemoryDirectory": "~/notes"}'})
    for name, target in {"link.md": home / "diary.md", "AGENTS.md": home / "diary.md", "GEMINI.md": ".env"}.items():
        (repo / name).symlink_to(target)
    (repo / ".claude/rules").symlink_to(home / "notes")
    commit()

    found = find(repo)

    assert [file.name for file in found.files] == ["CLAUDE.md", "CLAUDE.local.md"]
    assert len(found.problems) == 11
    assert "CLAUDE.md imports mine/a.md, which is ignored by git." in found.problems
    assert "AGENTS.md is a link to ~/diary.md, which is outside the project." in found.problems
    assert finding.read(str(repo), HOST_FILES, "AGENTS.md") is None
    with pytest.raises(InvalidInputError, match="not a text document"):
        find(repo, "GEMINI.md")

    git("rm", "-q", "--cached", "CLAUDE.local.md", ".claude/settings.local.json")
    personal = [file.name for file in find(repo).files if file.is_personal]
    assert personal == ["CLAUDE.local.md", "~/diary.md", "memory:a.md"]
    assert finding.read(str(repo), HOST_FILES, "~/diary.md") == "private"


def test_worktrees_share_the_memory_and_its_index_adds_only_what_it_says_itself(repo):
    folder = Path.home() / ".claude/projects" / re.sub(r"\W|_", "-", str(repo)) / "memory"
    write(folder, {"MEMORY.md": "- [Pnpm](pnpm.md) — why\n- Run ruff.", "pnpm.md": "---\nname: pnpm\n---\nUse pnpm."})
    git("worktree", "add", "-q", "../other")
    other = repo.parent / "other"
    assert find(other).files == [
        ("memory:MEMORY.md", "\n- Run ruff.", (), True),
        ("memory:pnpm.md", "\n\n\nUse pnpm.", (), True),
    ]
    assert finding.read(str(other), HOST_FILES, "memory:MEMORY.md") == "\n- Run ruff."
    assert readers(other, "memory:pnpm.md") == {"claude-code"}
    write(Path.home(), {".claude/settings.json": '{"autoMemoryEnabled": false}'})
    assert not find(other).files


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_cleaning_keeps_each_line_at_its_number(newline):
    pairs = [
        *[(line, "") for line in ("\ufeff---", "paths: src", "---")],
        ("One <!-- aside --> rule `<!-- kept -->`", "One  rule `<!-- kept -->`"),
        ("Two <!-- long", "Two"),
        ("```", ""),
        ("--> three", " three"),
        *[(line, line) for line in ("```html", "<!-- an example -->", "```")],
        *[(line, "") for line in ("<!-- hardwon:start -->", "- Ours", "<!-- hardwon:end -->")],
        *[(line, line) for line in ("Never closed <!--", "Last")],
    ]
    assert finding.cleaned(newline.join(raw for raw, _ in pairs)).split("\n") == [clean for _, clean in pairs]
    assert finding.cleaned("---\nNote: use pnpm.\n---") == "---\nNote: use pnpm.\n---"


def test_named_files_and_folders_are_read_alone(repo, monkeypatch):
    write(repo, {"CLAUDE.md": RULE, "web/AGENTS.md": RULE, "web/style.cfg": "@more.md", "web/more.md": RULE})
    write(repo, {".cursor/rules/a.mdc": "---\nglobs: *.ts\n---\nA", "lessons.md": RULE})
    monkeypatch.chdir(repo / "web")
    assert scopes(repo, "style.cfg") == {"web/style.cfg": (), "web/more.md": ()}
    assert scopes(repo, ".") == scopes(repo, "AGENTS.md") == {"web/AGENTS.md": ("web/**",)}
    assert scopes(repo, "../.cursor") == scopes(repo, "../.cursor/rules/a.mdc") == {".cursor/rules/a.mdc": ("*.ts",)}
    for typed, cause in {"gone.md": "no such file", "../lessons.md": "is the lessons file"}.items():
        with pytest.raises(InvalidInputError, match=cause):
            find(repo, typed)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (RULE.encode("utf-16"), "UTF-16"),
        ("a\ncafé".encode("cp1252"), r"not UTF-8 \(line 2\)"),
        (b"a" * (MAX_FILE_SIZE + 1), "over the 1 MB"),
        (None, "not a file"),
    ],
    ids=["utf-16", "cp1252", "large", "pipe"],
)
def test_a_file_that_cannot_be_read_is_skipped_with_the_cause_or_refused_if_named(repo, content, cause):
    write(repo, {"CLAUDE.md": content}) if content else os.mkfifo(repo / "CLAUDE.md")
    [problem] = find(repo).problems
    assert re.search(cause, problem)
    assert finding.read(str(repo), HOST_FILES, "CLAUDE.md") is None
    with pytest.raises(InvalidInputError, match=cause):
        find(repo, "CLAUDE.md")


def test_each_host_reads_its_own_files(repo):
    write(repo, dict.fromkeys(["AGENTS.md", "web/AGENTS.md", "docs/a.md", "docs/b.md", ".cursorrules"], RULE))
    write(repo, {".cursor/rules/on.mdc": "---\nglobs: *.ts\n---\nA", ".cursor/rules/off.mdc": "---\nglobs:\n---\nA"})
    assert readers(repo, "AGENTS.md") == {"claude-code", "codex", "opencode", "cursor"}
    assert readers(repo, "web/AGENTS.md") == {"claude-code", "opencode", "cursor"}
    assert readers(repo, ".cursorrules") == readers(repo, ".cursor/rules/on.mdc") == {"cursor"}
    assert readers(repo, ".cursor/rules/off.mdc") == readers(repo, "GEMINI.md") == set()
    write(repo, {"CLAUDE.md": RULE, "AGENTS.override.md": RULE, "web/GEMINI.md": "@../docs/b.md or @../CLAUDE.md."})
    (repo / "GEMINI.md").symlink_to("docs/a.md")
    assert readers(repo, "AGENTS.md") == {"opencode", "cursor"}
    assert readers(repo, "docs/a.md") == readers(repo, "docs/b.md", "web/a.ts") == {"gemini"}
    assert readers(repo, "CLAUDE.md", "web/a.ts") == {"claude-code"}
    assert readers(repo, "docs/b.md", "api/a.py") == set()


def test_what_the_real_claude_code_loads_is_what_it_is_said_to_read(repo):
    imports = "@d1.md, @dot.md. (@paren.md) **@bold.md** @a\\ b.md @part.md#x `@span.md` <!-- @aside.md -->"
    files = {"CLAUDE.md": f"{imports}\n\n    @indented.md\n\n```\n@fenced.md\n```\n- A\n\n    @listed.md\n- @README"}
    files |= {f"d{depth}.md": f"@d{depth + 1}.md" for depth in range(1, 6)}
    files |= dict.fromkeys(
        [f"{name}.md" for name in "dot paren bold part span aside indented fenced listed".split()], ""
    )
    files |= dict.fromkeys(["a b.md", "README", "AGENTS.md", "GEMINI.md", ".claude/CLAUDE.md", "web/AGENTS.md"], "")
    files |= dict.fromkeys(["api/CLAUDE.local.md", "api/.claude/CLAUDE.md", "api/.claude/rules/a/b.md"], "")
    write(repo, {name: f"{text}\n\nFrom <{name}>" for name, text in files.items()} | {"api/a": "1", "web/a": "1"})

    reads = calls(*(call("Read", file_path=str(repo / name)) for name in ("api/a", "web/a")))
    talk = converse(repo, Path.home(), "Look", [reads, say("Done.")], allowed_tools="Read")

    loaded = set(re.findall("From <(.*?)>", talk.seen()))
    assert {name for name in files if "claude-code" in readers(repo, name)} == loaded
    assert set(scopes(repo)) == loaded | {"AGENTS.md", "GEMINI.md", "web/AGENTS.md"}


def test_linters_are_shown_without_what_else_their_files_hold(repo):
    write(Path.home(), {"ruff.toml": "private = 1"})
    files = {
        "pyproject.toml": '[project]\nname = "shop"\n[tool.ruff.lint]\nselect = ["T20"]  # no print\n',
        "setup.cfg": "[metadata]\nname = shop\n[flake8]\n; why\nmax-line-length = 99\n",
        "Cargo.toml": "[broken",
        "apps/web/package.json": json.dumps({"name": "shop", "prettier": {"semi": False}}),
        "apps/web/tsconfig.json": '\ufeff/* why\n so */\r\n// more\r\n{"include": ["src/**/*.ts"]}',
        "node_modules/a/.eslintrc": "{}",
    }
    write(repo, files)
    (repo / "ruff.toml").symlink_to(Path.home() / "ruff.toml")
    assert linters.configurations(str(repo)) == {
        "pyproject.toml": 'tool.ruff = {"lint": {"select": ["T20"]}}',
        "setup.cfg": "[flake8]\nmax-line-length = 99",
        "apps/web/package.json": 'prettier = {"semi": false}',
        "apps/web/tsconfig.json": '{"include": ["src/**/*.ts"]}',
    }
    write(repo, {".rubocop.yml": "Style: on\n" * 9000, ".golangci.yml": "linters: all\n" * 9000})
    shown = linters.configurations(str(repo))
    assert 11_000 < sum(map(len, [*shown, *shown.values()])) <= linters.MAX_LENGTH
    assert shown["setup.cfg"].endswith("99")
