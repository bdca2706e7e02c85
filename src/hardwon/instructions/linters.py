"""The project's linter, formatter and commit-hook configuration, from which a model tells what is enforced already."""

import json
import os
import re
import tomllib
from fnmatch import translate

from hardwon.instructions import disk
from hardwon.instructions.tree import Tree
from hardwon.sanitize.storable import redact_and_clip

MAX_LENGTH = 12_000
_MAX_FILES = 30
_MAX_DEPTH = 2  # a monorepo's `packages/web`
_CONFIGURATIONS = {
    "Python": "ruff.toml .ruff.toml .flake8 mypy.ini .mypy.ini .pylintrc pylintrc pyrightconfig.json .isort.cfg",
    "JavaScript": "eslint.config.* .eslintrc .eslintrc.* biome.json biome.jsonc .oxlintrc.json .oxlintrc.jsonc "
    "oxlint.config.* .oxfmtrc.json .prettierrc .prettierrc.* prettier.config.* tsconfig.json tsconfig.base.json "
    "deno.json deno.jsonc .stylelintrc .stylelintrc.* stylelint.config.*",
    "Go": ".golangci.* staticcheck.conf revive.toml",
    "Rust": "clippy.toml .clippy.toml rustfmt.toml .rustfmt.toml",
    "Ruby": ".rubocop.yml .standard.yml",
    "Swift": ".swiftlint.yml .swiftlint.yaml .swiftformat .swift-format",
    "JVM": "detekt.yml detekt.yaml detekt-config.yml .ktlint checkstyle.xml .scalafmt.conf .scalafix.conf",
    "C": ".clang-format .clang-tidy",
    "PHP": "phpstan.neon phpstan.neon.dist phpcs.xml phpcs.xml.dist .php-cs-fixer.dist.php pint.json",
    "others": ".editorconfig .markdownlint.* .markdownlintrc .markdownlint-cli2.* .yamllint .yamllint.* .shellcheckrc "
    "analysis_options.yaml .credo.exs .sqlfluff .hadolint.yaml",
    "commits": "commitlint.config.* .commitlintrc .commitlintrc.* .gitlint .pre-commit-config.yaml lefthook.yml "
    "lefthook.yaml .lefthook.yml .lintstagedrc .lintstagedrc.* lint-staged.config.* pre-commit commit-msg pre-push",
}
_PYTHON_TOOLS = "ruff mypy pylint black isort flake8 pyright basedpyright ty importlinter pycodestyle pydocstyle"
_NODE_TOOLS = "eslintConfig prettier stylelint commitlint lint-staged husky simple-git-hooks scripts.lint"
# For a file that has other jobs too, the paths of the tables that matter.
_TABLES = {
    "pyproject.toml": [f"tool.{tool}" for tool in _PYTHON_TOOLS.split()],
    "Cargo.toml": ["lints", "workspace.lints"],
    "package.json": _NODE_TOOLS.split(),
}
_WITH_SECTIONS = ("setup.cfg", "tox.ini")
_NAMES = re.compile("|".join(map(translate, [*" ".join(_CONFIGURATIONS.values()).split(), *_TABLES, *_WITH_SECTIONS])))


def configurations(root: str) -> dict[str, str]:
    """Give each configuration by its file's name from the root, redacted. Together they fit in `MAX_LENGTH`."""
    tree = Tree(os.path.realpath(root))
    found: dict[str, str] = {}
    for path in _paths(tree):
        real = os.path.realpath(path)
        is_renamed = os.path.basename(real) != os.path.basename(path)  # a link may lead to a file with secrets
        if tree.why_private(real) or (is_renamed and not _is_configuration(os.path.basename(real))):
            continue
        text = _relevant(os.path.basename(path), disk.content_or_nothing(real))
        if text and text not in found.values():
            found[disk.name_of(tree.root, path)] = text
        if len(found) == _MAX_FILES:
            break
    return _clipped(found)


def _paths(tree: Tree) -> list[str]:
    """List the files, those nearest to the root first."""
    folders = tree.folders(tree.root, _MAX_DEPTH)
    paths = [os.path.join(folder, name) for folder, names in folders for name in names if _is_configuration(name)]
    return sorted(paths, key=lambda path: (path.count(os.sep), path))


def _is_configuration(name: str) -> bool:
    return bool(_NAMES.match(name))


def _relevant(name: str, text: str) -> str:
    if name in _TABLES:
        return _tables(name, text)
    if name in _WITH_SECTIONS:
        tools = "|".join(_PYTHON_TOOLS.split())
        text = "".join(part for part in re.split(r"(?m)^(?=\[)", text) if re.match(rf"\[(tool:)?({tools})\b", part))
    # Only a comment that starts its line, since a glob such as `src/**/*.ts` looks like one.
    text = re.sub(r"(?ms)^[ \t]*(?:/\*.*?(?:\*/|\Z)|<!--.*?(?:-->|\Z))", "", text)
    lines = (line.rstrip() for line in text.splitlines())
    return "\n".join(line for line in lines if line and not line.lstrip().startswith(("#", "//", ";")))


def _tables(name: str, text: str) -> str:
    try:
        whole = json.loads(text) if name.endswith(".json") else tomllib.loads(text)
    except (ValueError, RecursionError):
        return ""
    lines = []
    for path in _TABLES[name]:
        value = whole
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if value is not None:
            lines.append(f"{path} = {json.dumps(value, ensure_ascii=False, default=str)}")
    return "\n".join(lines)


def _clipped(found: dict[str, str]) -> dict[str, str]:
    """Share out the room evenly. What a short file does not need goes to the longer ones."""
    room = MAX_LENGTH - sum(map(len, found))
    clipped = dict(found)
    for done, name in enumerate(sorted(found, key=lambda name: len(found[name]))):
        clipped[name] = redact_and_clip(found[name], room // (len(found) - done))
        room -= len(clipped[name])
    return clipped
