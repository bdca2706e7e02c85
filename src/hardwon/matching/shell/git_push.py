"""What `git push` does that its words do not say: refspecs, and the branch that is checked out."""

from hardwon.matching.shell.arguments import Arguments, Option

_USUAL_REMOTE = "origin"
_CURRENT_BRANCH = ("HEAD", "@", "$(git branch --show-current)", "$(git rev-parse --abbrev-ref HEAD)")


def operands(arguments: Arguments, branch: str) -> list[str]:
    """Spell the push out as `push`, the remote, and the remote's branches that it changes."""
    remote, *refspecs = arguments.own_operands or [_USUAL_REMOTE]
    if not refspecs and not arguments.has("--tags"):
        refspecs = ["HEAD"]
    targets = [refspec.removeprefix("+").rpartition(":")[2].removeprefix("refs/heads/") for refspec in refspecs]
    return ["push", remote, *(branch if target in _CURRENT_BRANCH else target for target in targets)]


def implied_options(arguments: Arguments) -> list[Option]:
    """`+main` forces, and `:main` deletes."""
    marks = {refspec[:1] for refspec in arguments.own_operands}
    return [Option(name) for mark, name in (("+", "--force"), (":", "--delete")) if mark in marks]
