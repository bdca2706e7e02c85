"""Opens the project that the server was started for."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from mcp.server.mcpserver.exceptions import ToolError

from hardwon.api.memory import AgentMemory
from hardwon.core.errors import HardwonError
from hardwon.hosts import agents_run, every


@contextmanager
def memory_for_a_call() -> Iterator[AgentMemory]:
    """Open the memory for one call, so that the server outlives a store that is locked, moved or rebuilt."""
    try:
        with AgentMemory(agents_run() or "", _project_folder()) as memory:
            yield memory
    except HardwonError as error:
        raise ToolError(str(error)) from error


def _project_folder() -> str:
    """The current folder, unless a host that may start the server elsewhere has named the project's."""
    for host in every():
        if os.path.isdir(folder := os.environ.get(host.server_folder_variable, "")):
            return folder
    return "."
