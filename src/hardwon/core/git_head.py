"""Which branch is checked out, read without starting git."""

import os

from hardwon.core.project import first_line, own_git_dir


def checked_out_branch(folder: str) -> str:
    """Find the branch of the checkout around this folder. Empty outside git, or on a detached HEAD."""
    try:
        if not os.path.isdir(folder):
            return ""  # the line may be about to make it, as a worktree or a clone
        while not os.path.exists(os.path.join(folder, ".git")):
            if folder == os.path.dirname(folder):
                return ""
            folder = os.path.dirname(folder)
        head = first_line(os.path.join(own_git_dir(folder), "HEAD"))
    except (OSError, ValueError):
        return ""
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else ""
