"""The instruction and skill files that OpenCode reads."""

from hardwon.core.host_files import AGENTS_FILE, HostFiles, skills_in

FILES = HostFiles(
    signs=(".opencode", "opencode.json"),
    instructions=(AGENTS_FILE, "CLAUDE.md"),
    skills=skills_in(".claude", ".agents", ".opencode"),
    reads_nested=True,
)
