"""What each module of a host's package must provide. Hooks do not import this."""

from pathlib import Path
from subprocess import CompletedProcess
from typing import Any, NamedTuple, Protocol

from hardwon.core.host_files import HostFiles
from hardwon.core.step import Advice, Tools
from hardwon.hosts.event import Event
from hardwon.hosts.wiring import Change, Check, Site


class Events(Protocol):
    """`events.py`. It is loaded on every tool call, so it must be quick to import."""

    TOOLS: Tools
    """The tools that every session has, to suggest when the agent calls one that does not exist."""

    def read(self, payload: dict[str, Any]) -> Event:
        """Translate a hook's payload, which may hold anything."""

    def reply(self, event: Event, advice: Advice) -> dict[str, Any]:
        """Translate advice into the hook's answer. An empty answer is not printed."""


class Installer(Protocol):
    """`install.py`. Settings that cannot be edited raise `InvalidInputError`, before anything is written."""

    def install(self, site: Site) -> list[Change]:
        """Add the hooks and the MCP server. Doing so again changes nothing."""

    def uninstall(self, site: Site) -> list[Change]:
        """Take out what `install` added, and keep all else."""


class Doctor(Protocol):
    """`doctor.py`."""

    def check(self, site: Site) -> list[Check]:
        """Return every finding, good or bad. Nothing is written to the site, and a broken set-up does not raise."""


class Instructions(Protocol):
    """`instructions.py`."""

    FILES: HostFiles


class Warm(Protocol):
    """`warm.py`, for a host that can hand its events to the MCP server instead of starting a process."""

    def project_folder(self) -> str:
        """Return the folder in which the host that runs this server was started."""

    def is_wired(self, site: Site) -> bool:
        """Whether the site's hooks call the server."""

    def payload(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Turn the arguments of a call to the server into what a hook process would have been sent."""

    def takes_over(self, site: Site, event: dict[str, Any]) -> bool:
        """Whether this process is to answer the event. If so, note that the session's hook commands need not run."""

    def hold(self, site: Site, session: str) -> None:
        """Keep the hook commands running for now, if they still are, since a subagent has started."""

    def unmark(self, site: Site, session: str) -> None:
        """Remove the session's note."""


class Call(NamedTuple):
    """What differs between one question to a headless host and the next."""

    stdin: str
    arguments: list[str]
    variables: dict[str, str]


class Headless(Protocol):
    """`headless.py`, for a host that can be the model. It must take `--model=NAME`."""

    CAVEAT: str
    """What cannot be switched off, for the person to read before they agree."""
    ARGUMENTS: tuple[str, ...]

    def prepare(self, prompt: str, schema: dict[str, Any], scratch: Path) -> Call:
        """Set one call up, so that the prompt stays text. The host runs in an empty folder inside `scratch`."""

    def reply(self, done: CompletedProcess[str]) -> str:
        """Return the model's reply, or raise `ModelError` with the host's reason."""


class Adapter(NamedTuple):
    """`ADAPTER` in `adapter.py`: all of a host's modules."""

    events: Events
    installer: Installer
    doctor: Doctor
    instructions: Instructions
    warm: Warm | None = None
    headless: Headless | None = None
