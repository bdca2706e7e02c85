"""For the OpenAI Agents SDK: `runner = HardwonRunner()`, and then use it wherever you used `Runner`."""

from hardwon.frameworks.episode import needs_extra

with needs_extra("openai-agents"):
    from hardwon.frameworks.openai_agents.resuming import questions
    from hardwon.frameworks.openai_agents.runner import HardwonRunner

__all__ = ["HardwonRunner", "questions"]
