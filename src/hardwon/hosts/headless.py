"""The person's own coding agent, run headless, as a model that needs no key. No hook imports this."""

import os
import shutil
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from hardwon import hosts
from hardwon.core.errors import InvalidInputError, ModelError
from hardwon.hosts.host import Host
from hardwon.hosts.protocols import Headless
from hardwon.sanitize.storable import redact_and_clip

_LONGEST_REASON = 300


class HostModel:
    """Each answer is a new process in a new folder, so several threads may ask at once."""

    def __init__(self, host: Host, headless: Headless, program: str, model: str = "") -> None:
        self.name = host.name
        self.title = f"{host.title} ({model})" if model else host.title
        self.caveat = headless.CAVEAT
        """What the person must be told before they agree."""
        self._headless = headless
        self._command = [os.path.abspath(program), *headless.ARGUMENTS, *([f"--model={model}"] if model else [])]
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._is_stopped = False

    def answer(self, prompt: str, schema: dict[str, Any], timeout: float) -> str:
        """Return the reply's text, for the caller to validate, or raise `ModelError`.

        The prompt must describe the JSON that is wanted too, since not every host can be given `schema`.
        """
        if os.environ.get(hosts.AS_MODEL):
            raise ModelError(f"{self.title} was not asked, since this process was started by a host that is the model.")
        if prompt.lstrip().startswith("/"):  # the host would take it for a command of its own
            prompt = f"The request follows.\n\n{prompt}"
        try:
            with tempfile.TemporaryDirectory(prefix="hardwon-model-", ignore_cleanup_errors=True) as scratch:
                return self._headless.reply(self._run(prompt, schema, timeout, Path(scratch)))
        except subprocess.TimeoutExpired:
            raise ModelError(f"{self.title} gave no answer in {timeout:g} seconds.") from None
        except (ModelError, InvalidInputError, OSError) as error:
            reason = " ".join(redact_and_clip(str(error), _LONGEST_REASON).split())
            raise ModelError(f"{self.title} gave no answer: {reason}") from None

    def stop(self) -> None:
        """End the calls that other threads are waiting for, and refuse later ones. Each raises `ModelError`."""
        with self._lock:
            self._is_stopped = True
            for process in self._running:
                _kill_tree(process)

    def _run(
        self, prompt: str, schema: dict[str, Any], timeout: float, scratch: Path
    ) -> subprocess.CompletedProcess[str]:
        (folder := scratch / "empty").mkdir()
        call = self._headless.prepare(prompt, schema, scratch)
        environment = _outside_any_session() | call.variables | {hosts.AS_MODEL: "1", "PWD": str(folder)}
        # Files, since something that the host leaves running could hold a pipe open.
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            with self._lock:
                self._refuse_if_stopped()
                # It stays in our process group, so that Ctrl-C and a closed terminal reach it whichever thread waits.
                process = subprocess.Popen(
                    [*self._command, *call.arguments],
                    cwd=folder,
                    env=environment,
                    stdin=subprocess.PIPE,
                    stdout=stdout,
                    stderr=stderr,
                )
                self._running.add(process)
            try:
                process.communicate(call.stdin.encode(errors="replace"), timeout)
            finally:
                with self._lock, process:
                    self._running.remove(process)
                    _kill_tree(process)
            self._refuse_if_stopped()
            stdout.seek(0)
            stderr.seek(0)
            printed = [file.read().decode(errors="replace") for file in (stdout, stderr)]
        return subprocess.CompletedProcess(process.args, process.returncode, *printed)

    def _refuse_if_stopped(self) -> None:
        if self._is_stopped:
            raise ModelError("It was interrupted.")


def is_host(name: str) -> bool:
    """Whether a model's name, such as `codex` or `claude-code:haiku`, stands for a host."""
    return _host_called(name.partition(":")[0]) is not None


def named(name: str) -> HostModel:
    """The host that `HOST` or `HOST:MODEL` names."""
    called, _, model = name.partition(":")
    if not (found := _host_called(called)):
        choices = ", ".join(host.name for host, _ in _able())
        raise InvalidInputError(f"{called!r} is not a host that can be the model. Use one of: {choices}.")
    host, headless = found
    if not (program := _program_of(host)):
        raise InvalidInputError(
            f"`{host.programs[0]}` is not on PATH. Install {host.title} and sign in to it, or choose another model."
        )
    return HostModel(host, headless, program, model.strip())


def installed() -> list[HostModel]:
    """The hosts on PATH that can be the model. Those with no caveat come first."""
    found = [HostModel(host, headless, program) for host, headless in _able() if (program := _program_of(host))]
    return sorted(found, key=lambda model: bool(model.caveat))


def _able() -> list[tuple[Host, Headless]]:
    return [(host, headless) for host in hosts.every() if (headless := hosts.adapter_of(host).headless)]


def _host_called(name: str) -> tuple[Host, Headless] | None:
    name = name.strip().lower()
    host = next((host for host in hosts.every() if name in (host.name, *host.programs)), None)
    headless = hosts.adapter_of(host).headless if host else None
    return (host, headless) if host and headless else None


def _program_of(host: Host) -> str | None:
    return next(filter(None, map(shutil.which, host.programs)), None)


def _outside_any_session() -> dict[str, str]:
    """Our environment without the marks of an agent's shell. A host that finds them may refuse to start."""
    marks = {
        name
        for host in hosts.every()
        for name in (*host.shell_marks, *host.sure_marks, host.session_variable, host.server_folder_variable)
    }
    return {name: value for name, value in os.environ.items() if name not in marks}


def _kill_tree(process: subprocess.Popen[bytes]) -> None:
    """A host's command is often a launcher, and what it starts may have a process group of its own."""
    if process.poll() is not None:
        return
    descendants = []
    with suppress(psutil.Error):
        descendants = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    for each in descendants:
        with suppress(psutil.Error):
            each.kill()
