"""An OpenAI Agents SDK agent with a shell."""

import subprocess
import uuid

from agents import Agent, RunConfig, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

from drivers import Say, Shell, Talk
from hardwon.frameworks.openai_agents import HardwonRunner


def call(tool, arguments):
    return function_call(tool, arguments, call_id=f"call_{uuid.uuid4().hex}")


def scripted(script):
    """A model that makes each move. A move may also be an output item, or an exception to raise."""

    def step(move):
        match move:
            case Shell(command):
                return [call("shell", {"command": command})]
            case Say(text):
                return [assistant_message(text)]
        return move if isinstance(move, Exception) else [move]

    return ScriptedModel(map(step, script))


def talk_of(model):
    return Talk([request.input for request in model.calls])


def shell_in(project, **options):
    @function_tool(**options)
    def shell(command: str) -> str:
        done = subprocess.run(command, shell=True, cwd=project, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stdout + done.stderr)
        return done.stdout + done.stderr

    return shell


class Driver:
    host = None

    def __init__(self, project, home):
        self.agent = Agent("Worker", tools=[shell_in(project)])
        self.runner = HardwonRunner()
        self.history = []

    def prepare(self):
        pass

    def converse(self, prompt, script, resume=False):
        model = scripted(script)
        input = [*self.history, {"role": "user", "content": prompt}] if resume else prompt
        result = self.runner.run_sync(self.agent, input, run_config=RunConfig(model=model, tracing_disabled=True))
        self.history = result.to_input_list()
        return talk_of(model)
