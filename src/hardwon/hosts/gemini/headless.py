"""Gemini CLI as a model. It takes no schema.

It has no switch for the person's `GEMINI.md` or for saving the session. So it is given a home folder of its own,
which shares only the sign-in and the choice of model with the real one.
"""

import json
import re
import shutil
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from hardwon.core.errors import ModelError
from hardwon.hosts.event import object_at, text_at
from hardwon.hosts.gemini import HOST
from hardwon.hosts.printed import failure, objects_in
from hardwon.hosts.protocols import Call
from hardwon.hosts.wiring.settings import SettingsFile

CAVEAT = ""
ARGUMENTS: tuple[str, ...] = (
    "--output-format=json",
    "--extensions=none",
    "--allowed-mcp-server-names=hardwon-none",
    "--skip-trust",  # a release that is too old to be given another home folder refuses this, and so never starts
)
# The only `@path` that it can find is its own folder. Finding one makes it put a space before every `@` in the prompt.
_NAMES_ITS_FOLDER = r'(?<!\\)@(?="?\.[./]*+(?!\w))'
_SIGN_IN = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json", "installation_id")
_KEPT = ("security", "model", "modelConfigs", "privacy", "telemetry", "billing")
_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False},
    # With no tool at all it sends an empty list of them, which Google refuses. This one sees only the empty folder.
    "tools": {"core": ["list_directory"], "useRipgrep": False},
    "context": {"includeDirectoryTree": False, "memoryBoundaryMarkers": []},
}


def prepare(prompt: str, schema: dict[str, Any], scratch: Path) -> Call:
    real, own = Path(HOST.user_folder()), scratch / ".gemini"
    own.mkdir()
    theirs = SettingsFile(real / "settings.json", comments=True).object_at()
    settings = {key: theirs[key] for key in _KEPT if key in theirs} | _SETTINGS
    (own / "settings.json").write_text(json.dumps(settings), encoding="utf-8")
    (own / "system.md").write_text("Answer the request with the JSON that it asks for.", encoding="utf-8")
    for name in _SIGN_IN:
        _share(own / name, real / name)
    # With none here, it would look for one in the folders above, where anybody may write.
    if not _share(own / ".env", real / ".env") and not _share(own / ".env", real.parent / ".env"):
        (own / ".env").touch()
    variables = {
        "GEMINI_CLI_HOME": str(scratch),
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_SYSTEM_MD": str(own / "system.md"),
        "GEMINI_SANDBOX": "false",  # there are no tools to confine
        "GEMINI_CLI_IDE_WORKSPACE_PATH": "",  # an editor's folders would be open to `@path`
        "NO_BROWSER": "true",
        # After an error it saves the whole request there.
        **dict.fromkeys(("TMPDIR", "TEMP"), str(scratch)),
    }
    return Call(re.sub(_NAMES_ITS_FOLDER, r"\\@", prompt), [], variables)


def reply(done: CompletedProcess[str]) -> str:
    for report in (*objects_in(done.stdout), *objects_in(done.stderr)):
        if message := text_at(object_at(report, "error"), "message"):
            raise ModelError(message)
        if "response" in report:
            return text_at(report, "response")
    raise failure(done)


def _share(link: Path, file: Path) -> bool:
    """Link to a file if it exists, so that a renewed sign-in is kept."""
    if not file.is_file():
        return False
    try:
        link.symlink_to(file.absolute())
    except OSError:  # Windows allows links only to some accounts
        shutil.copy(file, link)
    return True
