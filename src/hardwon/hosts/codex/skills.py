"""A person starts a skill by writing `$name` in a prompt. Hooks see only the prompt."""

import os
import re

from hardwon.hosts.codex import HOST

_MAX_MENTIONS = 20


def mentioned(prompt: str, folder: str) -> list[str]:
    """The skills that a prompt names.

    Only those that exist count, so that `$PATH` and `$5` start none. One picked from the menu comes as a link.
    """
    mentions = re.findall(r"(?<!\w)\$(\w[\w:-]*\w)(\]\([^)\n]{0,500}SKILL\.md\))?", prompt)[:_MAX_MENTIONS]
    return list(dict.fromkeys(name for name, link in mentions if link or _exists(name, folder)))


def _exists(name: str, folder: str) -> bool:
    if ":" in name:  # a plugin's, which is kept under its marketplace's name
        cache = os.path.join(HOST.user_folder(), "plugins", "cache")
        plugin = name.partition(":")[0]
        markets = os.listdir(cache) if os.path.isdir(cache) else []
        return any(os.path.isdir(os.path.join(cache, market, plugin)) for market in markets)
    places = [os.path.expanduser("~/.agents"), HOST.user_folder()]
    while folder:
        places += [os.path.join(folder, ".agents"), os.path.join(folder, ".codex")]
        parent = os.path.dirname(folder)
        if parent == folder:
            break
        folder = parent
    return any(os.path.isfile(os.path.join(place, "skills", name, "SKILL.md")) for place in places)
