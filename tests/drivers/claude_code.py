import claude_harness
from claude_harness import call, say

from drivers import Remember, Say, Shell, Talk


class Driver:
    host = "claude-code"

    def __init__(self, project, home):
        self.project, self.home = project, home

    def prepare(self):
        pass

    def converse(self, prompt, script, resume=False):
        replies = [_reply(move) for move in script]
        return Talk(claude_harness.converse(self.project, self.home, prompt, replies, resume=resume).requests)


def _reply(move):
    match move:
        case Shell(command):
            return call("Bash", command=command)
        case Remember(arguments):
            return call("mcp__hardwon__remember", **arguments)
        case Say(text):
            return say(text)
