"""smolagents, for a `ToolCallingAgent` or a `CodeAgent`.

agent = follow(CodeAgent(tools=tools, model=model))
"""

from hardwon.frameworks.episode import needs_extra

with needs_extra("smolagents"):
    from hardwon.frameworks.smolagents.agent import follow

__all__ = ["follow"]
