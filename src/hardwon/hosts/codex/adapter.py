"""The parts of the adapter for Codex, which mypy checks here against their protocols."""

from hardwon.hosts.codex import doctor, events, headless, install, instructions
from hardwon.hosts.protocols import Adapter

ADAPTER = Adapter(events, install, doctor, instructions, headless=headless)
