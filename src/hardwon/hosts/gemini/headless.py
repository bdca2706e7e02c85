"""Gemini CLI as a model. It takes no schema.

It has no switch for the person's `GEMINI.md` or for saving the session. So it is given a home folder of its own,
which shares only the sign-in and the choice of model with the real one.
"""

import json
import shutil
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from hardwon.core.errors import ModelError
from hardwon.hosts.event import object_at, text_at
from hardwon.hosts.gemini import HOST
from hardwon.hosts.printed import failure, objects_in
from hardwon.hosts.wiring.settings import SettingsFile

CAVEAT = ""
ARGUMENTS: tuple[str, ...] = ("--output-format=json", "--extensions=none", "--allowed-mcp-server-names=hardwon-none")
_SIGN_IN = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json", "installation_id")
_KEPT = ("security", "model", "modelConfigs", "privacy", "telemetry", "billing")
_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False},
    "tools": {"core": [], "useRipgrep": False},
    "context": {"includeDirectoryTree": False, "memoryBoundaryMarkers": []},
}


def prepare(scratch: Path, schema: dict[str, Any]) -> tuple[list[str], dict[str, str]]:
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
    return [], {
        "GEMINI_CLI_HOME": str(scratch),
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_SYSTEM_MD": str(own / "system.md"),
        "GEMINI_SANDBOX": "false",  # there are no tools to confine
        "GEMINI_CLI_IDE_WORKSPACE_PATH": "",  # an editor's folders would be open to `@path`
        "NO_BROWSER": "true",
        # After an error it saves the whole request there.
        **dict.fromkeys(("TMPDIR", "TEMP"), str(scratch)),
    }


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
