"""A LangGraph graph built by hand, around a `ToolNode`."""

from langchain_core.runnables import RunnableLambda
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition

from drivers import langchain
from hardwon.frameworks.langchain import follow


class Driver(langchain.Driver):
    @staticmethod
    def build(model, tools, memory=None, checkpointer=None, **options):
        model, tool_node = follow(model.bind_tools(tools), tools, memory, **options)

        def think(state):
            return {"messages": [model.invoke(state["messages"])]}

        async def athink(state):
            return {"messages": [await model.ainvoke(state["messages"])]}

        graph = StateGraph(MessagesState).add_node("model", RunnableLambda(think, athink)).add_node(tool_node)
        graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
        return graph.compile(checkpointer)
