"""Which files a project's hosts really read."""

import os

from hardwon.core.lesson import Lesson

_SKILL_FOLDERS = (".claude", ".agents", ".codex", ".gemini", ".opencode", ".cursor")
_READ_AGENTS_FILE = (".codex", ".opencode", "opencode.json", ".cursor")
_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
# Each host's skill folders, and the instruction files of which it reads the first that exists.
_READ_BY = {
    "claude-code": ((".claude",), ()),
    "codex": ((".agents", ".codex"), ("AGENTS.override.md", "AGENTS.md")),
    "gemini": ((".agents", ".gemini"), ("GEMINI.md",)),
    "opencode": ((".claude", ".agents", ".opencode"), ("AGENTS.md", "CLAUDE.md")),
    "cursor": ((".claude", ".agents", ".cursor"), ("AGENTS.md",)),
}
INSTRUCTION_FILES = (*_CLAUDE_FILES, "AGENTS.md", "AGENTS.override.md", "GEMINI.md")


def skill_files(root: str, skill: str) -> list[str]:
    """The project's own copies. A plugin's skill, and one outside the repository, has none."""
    if not skill or any(mark in skill for mark in (":", "/", "\\", "..")):
        return []
    names = [f"{folder}/skills/{skill}/SKILL.md" for folder in _SKILL_FOLDERS] + [f".claude/commands/{skill}.md"]
    return _ours(root, [name for name in names if _has(root, name)])


def instruction_files(root: str, lesson: Lesson) -> list[str]:
    others = _has(root, "AGENTS.md") or any(_has(root, name) for name in _READ_AGENTS_FILE)
    gemini = _has(root, "GEMINI.md") or _has(root, ".gemini")
    claude = any(_has(root, name) for name in (".claude", "CLAUDE.md", "CLAUDE.local.md")) or not (others or gemini)
    by_path = bool(lesson.when) and all(trigger.kind == "path" for trigger in lesson.triggers)
    if by_path and claude and not others and not gemini:
        return _ours(root, [path_rule(lesson)])
    names = [claude_file(root, others)] * claude
    names += ["AGENTS.override.md" if _has(root, "AGENTS.override.md") else "AGENTS.md"] * others
    names += ["AGENTS.md" if _gemini_reads_agents_file(root) else "GEMINI.md"] * gemini
    return _ours(root, names)


def claude_file(root: str, others: bool = False) -> str:
    """Claude Code reads AGENTS.md only while it has no file of its own, so creating one would hide that."""
    for name in _CLAUDE_FILES:
        if _has(root, name):
            imports = {"@AGENTS.md", "@./AGENTS.md", "@../AGENTS.md"}.intersection(text_of(root, name).split())
            return "AGENTS.md" if imports else name
    return "AGENTS.md" if (others or _has(root, "AGENTS.md")) and not _has(root, "CLAUDE.local.md") else "CLAUDE.md"


def path_rule(lesson: Lesson) -> str:
    return f".claude/rules/hardwon-{lesson.id}.md"


def every_place(root: str, lesson: Lesson, skills: list[str]) -> list[str]:
    """Wherever an earlier promotion could have put it."""
    names = [*INSTRUCTION_FILES, path_rule(lesson), *(name for skill in skills for name in skill_files(root, skill))]
    return _ours(root, [name for name in names if _has(root, name)])


def is_loaded(lesson: Lesson, host: str, root: str, skill: str, path: str) -> bool:
    """Whether the host has this lesson, as it is worded now, in context from a file."""
    from hardwon.escalate.blocks import item

    folders, files = _READ_BY[host]
    if lesson.tier == "skill":
        names = [f"{folder}/skills/{skill}/SKILL.md" for folder in folders if skill]
        names += [f".claude/commands/{skill}.md"] * (host == "claude-code" and bool(skill))
    elif host == "claude-code":
        names = [claude_file(root), *[path_rule(lesson)] * bool(path)]
    else:
        names = [name for name in files if _has(root, name)][:1]
        names += ["AGENTS.md"] * (host == "gemini" and _gemini_reads_agents_file(root))
    return any(item(lesson) in text_of(root, name) for name in names)


def _gemini_reads_agents_file(root: str) -> bool:
    return "AGENTS.md" in text_of(root, ".gemini/settings.json")


def text_of(root: str, name: str) -> str:
    try:
        with open(os.path.join(root, name), encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def _has(root: str, name: str) -> bool:
    return os.path.exists(os.path.join(root, name))


def _ours(root: str, names: list[str]) -> list[str]:
    """Each real file once, and none that a link leads out of the project to."""
    found: dict[str, str] = {}
    for name in names:
        real = os.path.realpath(os.path.join(root, name))
        if real.startswith(root + os.sep):
            found.setdefault(real, name)
    return list(found.values())
