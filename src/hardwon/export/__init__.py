"""Sanitized copies of lessons and skills, and the scan that finds what must not leave a project."""

from hardwon.export.checking import Leak, check
from hardwon.export.exporting import Exported, export
from hardwon.export.placeholders import Replacement
from hardwon.export.sources import LeftOut

__all__ = ["Exported", "Leak", "LeftOut", "Replacement", "check", "export"]
