"""The instruction and skill files that Claude Code reads."""

from hardwon.core.host_files import AGENTS_FILE, HostFiles, exists, skills_in, text_of

_OWN_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
_PERSONAL_FILE = "CLAUDE.local.md"
_AGENTS_FILES = (AGENTS_FILE, f".claude/{AGENTS_FILE}")
_IMPORTS_OF_AGENTS_FILE = {"@AGENTS.md", "@./AGENTS.md", "@../AGENTS.md"}


def _choose(root: str, writing_agents_file: bool) -> list[str]:
    """Pick the one file. The host reads AGENTS.md only while it has none of its own, so making one would hide that."""
    for name in _OWN_FILES:
        if exists(root, name):
            imports_it = _IMPORTS_OF_AGENTS_FILE.intersection(text_of(root, name).split())
            return [AGENTS_FILE if imports_it else name]
    if (writing_agents_file or exists(root, AGENTS_FILE)) and not exists(root, _PERSONAL_FILE):
        return [AGENTS_FILE]
    return ["CLAUDE.md"]


def _loads(root: str, folder: str) -> list[str]:
    """A file of its own, in the folder or at the root, hides the folder's AGENTS.md."""
    own = [*_OWN_FILES, _PERSONAL_FILE]
    return own if any(exists(each, name) for each in (root, folder) for name in own) else list(_AGENTS_FILES)


def _memory(root: str) -> tuple[str, str]:
    from hardwon.hosts.claude_code.memory import folder_of

    return folder_of(root)


FILES = HostFiles(
    signs=(".claude", "CLAUDE.md", _PERSONAL_FILE),
    instructions=(*_OWN_FILES, AGENTS_FILE),
    skills=(*skills_in(".claude"), ".claude/commands/{skill}.md"),
    choose=_choose,
    path_rule=".claude/rules/hardwon-{id}.md",
    extras=(_PERSONAL_FILE, *_AGENTS_FILES[1:]),
    personal=(_PERSONAL_FILE, ".claude/settings.local.json"),
    loads=_loads,
    reads_nested=True,
    import_depth=4,
    rules=".claude/rules/*.md",
    scope_key="paths",
    memory=_memory,
)
