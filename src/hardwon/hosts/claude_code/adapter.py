"""The parts of the adapter for Claude Code, which mypy checks here against their protocols."""

from hardwon.hosts.claude_code import doctor, events, headless, install, instructions, warm
from hardwon.hosts.protocols import Adapter

ADAPTER = Adapter(events, install, doctor, instructions, warm, headless)
