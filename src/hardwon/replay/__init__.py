"""Did the cause hold? Go back to before the blamed step, and run the agent on with and without the lesson."""

from hardwon.replay.environment import Environment, EnvironmentReplay, Turn
from hardwon.replay.experiment import Replay, Replayer, StepResult
from hardwon.replay.repository import RepositoryReplay

__all__ = ["Environment", "EnvironmentReplay", "Replay", "Replayer", "RepositoryReplay", "StepResult", "Turn"]
