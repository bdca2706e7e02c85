"""The clone's own `git hardwon`, through which a shared settings file reaches this machine's interpreter."""

from pathlib import Path

from hardwon.core import git
from hardwon.hosts.wiring import Change, commands

_KEY = f"alias.{commands.ALIAS}"


def add(root: Path) -> list[Change]:
    value = commands.alias_value()
    if _value(root) == value:
        return []
    git.output(root, "config", "--local", _KEY, value)
    return [Change(_file(root), "Tell the shared settings where hardwon is on this machine", f"+{_KEY}={value}\n")]


def remove(root: Path) -> list[Change]:
    if not (value := _value(root)).endswith(" ".join(commands.MODULE)):
        return []
    git.output(root, "config", "--local", "--unset", _KEY)
    return [Change(_file(root), "Remove the alias", f"-{_KEY}={value}\n")]


def copy(root: Path, to: Path) -> None:
    if value := _value(root):
        git.output(to, "config", "--local", _KEY, value)


def _value(root: Path) -> str:
    return git.output(root, "config", "--local", "--get", _KEY).removesuffix("\n")


def _file(root: Path) -> Path:
    return root / git.output(root, "rev-parse", "--git-path", "config").removesuffix("\n")
