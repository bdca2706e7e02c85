"""LangChain and LangGraph.

agent = create_agent(model, tools, middleware=[HardwonMiddleware()])
model, tool_node = follow(model.bind_tools(tools), tools)  # for a graph built by hand
"""

from hardwon.frameworks.episode import needs_extra

with needs_extra("langchain"):
    from hardwon.frameworks.langchain.graph import follow
    from hardwon.frameworks.langchain.history import run_id
    from hardwon.frameworks.langchain.middleware import HardwonMiddleware

__all__ = ["HardwonMiddleware", "follow", "run_id"]
