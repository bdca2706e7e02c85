"""An agent loop with hardwon in it. The model is scripted; the shell commands are real.

The first run finds its own way round an error. The second hits the same error and is told the way at once.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from hardwon import Memory


def scripted_model(transcript):
    """The next command, or None when done. Left to itself it needs a look at the script to find the fix."""
    if not transcript:
        return "sh report.sh"
    if "sales are up" in transcript[-1]:
        return None
    return "REGION=eu sh report.sh" if "REGION=" in transcript[-1] else "cat report.sh"


def episode(memory, folder):
    transcript = []
    with memory.run("Print the sales report") as run:
        while command := scripted_model(transcript):
            call = {"command": command}
            advice = run.before("bash", call)
            if advice and (advice.paused or advice.denied):
                transcript.append(advice.text)
                continue
            done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)
            later = run.after("bash", call, done.stdout + done.stderr, ok=done.returncode == 0)
            transcript.append(done.stdout + done.stderr + "".join(each.text for each in (advice, later) if each))
            print(f"$ {command}\n{transcript[-1].strip()}")
        run.finish(success=True)
    return len(transcript)


with tempfile.TemporaryDirectory() as scratch, Memory(root=scratch) as project_memory:
    Path(scratch, "report.sh").write_text(
        '# usage: REGION=eu sh report.sh\n[ "$REGION" ] || { echo "error: no region given"; exit 1; }\ncat sales\n'
    )
    Path(scratch, "sales").write_text("sales are up\n")
    steps = []
    for name in ("First", "Second"):
        print(f"\n{name} run of the scripted agent")
        steps.append(episode(project_memory, scratch))
print(f"\nSteps: {steps[0]}, then {steps[1]}.")
sys.exit(0 if steps[1] < steps[0] else 1)
