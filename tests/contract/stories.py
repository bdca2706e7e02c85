"""Things that happen to a store, for the tests that every engine must pass."""

import json

from transcripts.samples import assistant, bash, jsonl, tool, user

NPM = ("bash", {"command": "npm install zod"})
ERROR = "error: STAGE is not set"


def recover(memory, run_id):
    with memory.run("Check it", id=run_id) as run:
        advice = run.after("bash", {"command": "sh check.sh"}, ERROR, ok=False)
        run.after("bash", {"command": "STAGE=dev sh check.sh"}, "fine", ok=True)
        run.finish(success=True)
    return advice


def chores(memory, name, count, succeeds):
    """`succeeds` is told whether the lesson was shown."""
    for number in range(count):
        with memory.run("Do the chore", id=f"{name} {number}") as run:
            run.finish(success=succeeds(run.opening() is not None))


def busy_week(memory, canary="walrus"):
    """Leaves something in nearly every table, and the canary wherever text is kept. Returns a gated lesson."""
    gated = memory.remember(f"Use pnpm for {canary}.", when="command:npm install", topic=canary, tags=[canary])
    memory.promote(gated.id, "gate", require="make ready")
    old = memory.remember(f"Deploy {canary} on Fridays.")
    memory.remember(f"Never deploy {canary} on Fridays.")
    memory.remember(f"Deploy {canary} on Mondays.", replaces=old.id)
    memory.remember(f"Sweep the {canary} first.", when="prompt:chore", reviewed=False)
    chores(memory, "chore", 3, bool)
    for number in range(3):
        recover(memory, f"recovery {number}")
    with memory.run(f"Feed the {canary}", id="feeding") as run:
        run.before(*NPM)
        run.after("bash", {"command": "make ready"}, "done", ok=True)
        for _ in range(4):
            run.after("bash", {"command": f"feed {canary}"}, f"error: the {canary} is not hungry", ok=False)
        run.said(f"No, never feed the {canary} before noon.")
    memory.outcome(gated.id, "helped", context=canary)
    return gated


def account(memory):
    """All that the API says of a store, less the times."""

    def timeless(value):
        if isinstance(value, dict):
            return {key: timeless(each) for key, each in value.items() if key not in ("at", "filed_at", "closed_at")}
        return list(map(timeless, value)) if isinstance(value, list) else value

    lessons = [lesson.to_json() | memory.evidence(lesson.id) for lesson in memory.list(all=True)]
    for seen in (seen for lesson in lessons for seen in lesson["seen"] if seen["run"].startswith("filed ")):
        seen["run"] = "filed"
    waiting, alarms = [each.to_json() for each in memory.review()], [each._asdict() for each in memory.alarms()]
    return timeless(json.loads(json.dumps([lessons, waiting, alarms, memory.status()])))


def write_backlog(path, runs):
    def run(number):
        steps = [user("Check it."), assistant("", bash("sh check.sh")), tool(ERROR)]
        steps += [assistant("", bash("STAGE=dev sh check.sh", "c2")), tool("fine", "c2"), assistant("Done.")]
        return {"id": f"log {number}", "messages": [*steps, user(f"No, never touch shelf {number % 3} again.")]}

    path.write_text(jsonl(map(run, range(runs))))
    return path
