"""Notices that a running agent is going wrong, says so, and watches whether it recovers."""
