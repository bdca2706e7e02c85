"""The instruction and skill files that Gemini CLI reads."""

from hardwon.core.host_files import AGENTS_FILE, HostFiles, skills_in, text_of


def _choose(root: str, writing_agents_file: bool) -> list[str]:
    """Add AGENTS.md to the host's own file if the project's settings name it."""
    if AGENTS_FILE in text_of(root, ".gemini/settings.json"):
        return [AGENTS_FILE, "GEMINI.md"]
    return ["GEMINI.md"]


FILES = HostFiles(
    signs=(".gemini", "GEMINI.md"),
    instructions=("GEMINI.md", AGENTS_FILE),
    skills=skills_in(".agents", ".gemini"),
    choose=_choose,
    reads_nested=True,
    import_depth=5,
    has_literal_imports=True,
)
