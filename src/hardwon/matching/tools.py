"""The hosts' names for one and the same tool, so that a `tool:` trigger learned in one fires in the others."""

_ALIKE = (
    "bash shell run_shell_command exec_command",
    "read read_file",
    "write write_file",
    "edit replace apply_patch",
    "grep grep_search search_file_content",
    "websearch web_search google_web_search",
    "webfetch web_fetch",
    "agent task spawn_agent",
    "skill activate_skill",
    "todowrite write_todos update_plan",
)
_NAMES_OF = {name: names for names in map(str.split, _ALIKE) for name in names}
# These are a sort of the other tool, but a trigger that names one of them means that one alone.
_SORT_OF = {"multiedit": "edit", "notebookedit": "edit", "powershell": "bash"}


def spellings(tool: str) -> list[str]:
    """In lower case, its own first. An MCP tool's are with its server's name as each host joins them, and without."""
    name = tool.lower()
    if name.startswith("mcp__"):
        server, _, short = name.removeprefix("mcp__").partition("__")
        return [name, f"mcp_{server}_{short}", f"{server}_{short}", short]
    return [name, *_NAMES_OF.get(_SORT_OF.get(name, name), ())]
