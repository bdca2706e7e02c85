"""The parts of the adapter for Gemini CLI, which mypy checks here against their protocols."""

from hardwon.hosts.gemini import doctor, events, headless, install, instructions
from hardwon.hosts.protocols import Adapter

ADAPTER = Adapter(events, install, doctor, instructions, headless=headless)
