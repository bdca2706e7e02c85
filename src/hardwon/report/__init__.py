"""`report`: one self-contained HTML page. `gather` reads the store into plain data, and `write` draws that."""

from hardwon.report.contents import gather
from hardwon.report.page import write

__all__ = ["gather", "write"]
