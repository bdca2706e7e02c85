"""For Pydantic AI: `Agent(model, capabilities=[HardwonCapability()])`."""

from hardwon.frameworks.episode import needs_extra

with needs_extra("pydantic-ai"):
    from hardwon.frameworks.pydantic_ai.capability import HardwonCapability

__all__ = ["HardwonCapability"]
