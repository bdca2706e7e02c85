"""The instruction and skill files that Cursor reads."""

from hardwon.core.host_files import AGENTS_FILE, HostFiles, skills_in

FILES = HostFiles(
    signs=(".cursor",),
    instructions=(AGENTS_FILE,),
    skills=skills_in(".claude", ".agents", ".cursor"),
    extras=(".cursorrules",),
    reads_nested=True,
    rules=".cursor/rules/*.mdc",
    scope_key="globs",
    always_key="alwaysApply",
)
