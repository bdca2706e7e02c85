"""The instruction and skill files that Codex reads."""

from hardwon.core.host_files import AGENTS_FILE, HostFiles, skills_in

FILES = HostFiles(
    signs=(".codex",),
    instructions=("AGENTS.override.md", AGENTS_FILE),
    skills=skills_in(".agents", ".codex"),
)
