import pytest
from scripted_author import INSTRUCTIONS
from support import git


@pytest.fixture
def instructions(repo):
    """A CLAUDE.md with four rules, committed before any session."""
    (path := repo / "CLAUDE.md").write_text(INSTRUCTIONS)
    git("add", "-A")
    git("commit", "-qm", "Rules", "--date=2026-01-01T00:00:00Z")
    return path
