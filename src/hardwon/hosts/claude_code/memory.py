"""Where Claude Code keeps what it knows of a project."""

import json
import os
import re
import unicodedata
from contextlib import suppress
from typing import Any

from hardwon.core.host_files import text_of
from hardwon.core.project import common_git_dir
from hardwon.hosts.claude_code import HOST

_MAX_NAME_CHARS = 200  # the host cuts a longer name here and adds a hash of the path
_PROJECT_SETTINGS = (HOST.hook_file, ".claude/settings.json")


def folder_name(path: str) -> str:
    """Name a project's folder under `projects`, or the start of that."""
    # The host counts in UTF-16, where a character past the basic plane is two.
    return re.sub("[^a-zA-Z0-9]", lambda match: "--" if match[0] > "\uffff" else "-", path)[:_MAX_NAME_CHARS]


def folder_of(root: str) -> tuple[str, str]:
    """Give the project's memory folder, and the project's settings file that chose it, if one did."""
    layers = [(name, _settings(root, name)) for name in _PROJECT_SETTINGS]
    layers.append(("", _settings(HOST.user_folder(), HOST.user_hook_file)))
    if not next((each["autoMemoryEnabled"] for _, each in layers if "autoMemoryEnabled" in each), True):
        return "", ""
    for name, settings in layers:
        chosen = settings.get("autoMemoryDirectory")
        if isinstance(chosen, str) and "\0" not in chosen and os.path.isabs(chosen := os.path.expanduser(chosen)):
            return os.path.normpath(chosen), name
    return os.path.join(_project_folder(root), "memory"), ""


def _project_folder(root: str) -> str:
    """Worktrees share the main checkout's."""
    main, last = os.path.split(common_git_dir(root))
    name = folder_name(unicodedata.normalize("NFC", main if last == ".git" else root))
    projects = os.path.join(HOST.user_folder(), "projects")
    if len(name) == _MAX_NAME_CHARS:
        with suppress(OSError, ValueError):  # of two that start alike, either may be another project's
            [name] = [each for each in os.listdir(projects) if each.startswith(name)]
    return os.path.join(projects, name)


def _settings(folder: str, name: str) -> dict[str, Any]:
    try:
        settings = json.loads(text_of(folder, name)) if os.path.isfile(os.path.join(folder, name)) else {}
    except (ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}
