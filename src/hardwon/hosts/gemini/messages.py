"""Gemini CLI's own wording, which its hooks and its transcripts share. A hook imports this on every tool call."""

from hardwon.core.step import Step
from hardwon.recall.wording import without_ours
from hardwon.text.words import fingerprint

SHELL = "run_shell_command"
_OUR_TOOLS = "mcp_hardwon_"
_CONTEXT_OPENING, _CONTEXT_CLOSING = "<hook_context>", "</hook_context>"
_UNTRUSTED_OPENING, _UNTRUSTED_CLOSING = "<untrusted_context", "\n</untrusted_context>"
_REFERENCED_FILES = "--- Content from referenced files ---"
_MACHINE_PROMPTS = (
    "<session_context>",
    "<state_snapshot>",
    "[System: ",
    "System: ",
    "I ran the following shell command:\n",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
)
_CARRY_ON = "Please continue."
_UNFINISHED = ("Command is running in background.", "Command moved to background", "Command was cancelled by user")
_TIMED_OUT = "Command was automatically cancelled"
# The lines that may follow a command's output, last first.
_TRAILERS = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code")


def tool_name(name: str) -> str:
    return "mcp__hardwon__" + name.removeprefix(_OUR_TOOLS) if name.startswith(_OUR_TOOLS) else name


def persons_words(prompt: str) -> str:
    """What a person typed in this prompt. Empty if the host made all of it, or it is our reason for holding a stop."""
    words = prompt.strip()
    while words.startswith(_CONTEXT_OPENING):
        words = words.partition(_CONTEXT_CLOSING)[2].lstrip()
    words = without_ours(words.partition(_REFERENCED_FILES)[0]).strip()
    return "" if words == _CARRY_ON or words.startswith(_MACHINE_PROMPTS) else words


def text_of(content: object) -> str:
    return "\n".join(texts(content))


def texts(content: object) -> list[str]:
    """The texts in content that is a string, a part or a list of parts. Images and thoughts are left out."""
    parts = content if isinstance(content, list) else [content]
    found = (part.get("text") if isinstance(part, dict) and not part.get("thought") else part for part in parts)
    return [text for text in found if isinstance(text, str)]


def result_steps(action: Step, content: object) -> list[Step]:
    """The result of a call that the host reports no error for, and the skill that it started."""
    text = "\n".join(_unwrapped(text) for text in texts(content)).strip("\n")
    result = action._replace(kind="result", text=text, ok=True)
    if action.tool == "activate_skill" and isinstance(name := action.args.get("name"), str):
        return [result, Step("skill", name, agent=action.agent)]
    return [_shell_result(result) if action.tool == SHELL else result]


def _unwrapped(text: str) -> str:
    if text.endswith(_CONTEXT_CLOSING) and _CONTEXT_OPENING in text:
        text = text.rpartition(_CONTEXT_OPENING)[0].removesuffix("\n\n")
    if text.startswith(_UNTRUSTED_OPENING):
        text = text.partition("\n")[2]
    return text.removesuffix(_UNTRUSTED_CLOSING)


def _shell_result(result: Step) -> Step:
    """Read a command's outcome from the lines after its output. One that fails is no error to the host."""
    output = result.text
    if output.startswith(_UNFINISHED):
        return result._replace(ok=None, ran=False)
    if output.startswith(_TIMED_OUT):
        return result._replace(ok=False)
    facts = {}
    for label in _TRAILERS:
        before, _, line = output.rpartition("\n")
        if line.startswith(f"{label}: "):
            facts[label] = line.removeprefix(f"{label}: ")
            output = before
    if not facts and not output.startswith("Output: "):
        return result._replace(ok=None)  # a setting has had a model summarize it
    output = output.removeprefix("Output: ")
    code = facts.get("Exit Code", "0")
    exit_code = int(code) if len(code) <= 11 and code.removeprefix("-").isdecimal() else 0
    killed = "Signal" in facts
    group = facts.get("Process Group PGID")
    return result._replace(
        text="" if output == "(empty)" else output,
        ok=not (exit_code or killed),
        exit_code=exit_code or (None if killed else 0),
        # Hooks get no call id, but the process group names the call in both a hook and the transcript.
        # The command is part of it because a session that is resumed in a container counts its processes afresh.
        call=f"{group}:{fingerprint(result.command)}" if group else result.call,
    )
