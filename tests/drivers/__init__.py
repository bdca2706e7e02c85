"""One way of talking to every host and framework, so that one story can be told to each. Only the model is scripted.

Each module here defines `Driver(project, home)`:

- `host`: the name that `hardwon init --host` takes, or None for a framework;
- `prepare()`: called after `init`, for what a person would do next, such as approving hooks;
- `converse(prompt, script, resume=False) -> Talk`: one turn, in which the model makes each move of the script in order.

The agent has a real shell in `project`, with this process's PATH. A framework's shell tool reports a non-zero exit as a
failure in the framework's own way. Only hosts are given `Remember`.
"""

from dataclasses import dataclass, field
from pathlib import Path

import pytest
from claude_harness import strings

CLIENTS = Path(__file__).resolve().parents[1] / "clients/node_modules"


@dataclass
class Shell:
    command: str


@dataclass
class Remember:
    """A call to the MCP tool."""

    arguments: dict = field(default_factory=dict)


@dataclass
class Say:
    text: str


@dataclass
class Talk:
    requests: list
    """As JSON types. `requests[n]` is what the model had read when it made move `n`."""

    def seen(self, index=None):
        """Every string in one request, or in all."""
        return "\n".join(strings(self.requests if index is None else self.requests[index]))


def client(pattern):
    """A file of a host's npm package."""
    if not (found := sorted(CLIENTS.glob(pattern))):
        pytest.skip("needs the hosts' programs, which `python3 dev.py test` installs with npm")
    return found[0]
