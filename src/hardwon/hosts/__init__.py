"""Coding agents that call hardwon through hooks and MCP."""
