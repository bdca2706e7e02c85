"""Commands that report outcomes, test lessons and sum up."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, confirm

from hardwon.api.memory import AgentMemory
from hardwon.cli.lessons import Id
from hardwon.cli.output import Json, console, errors, open_memory, print_fields, print_json, progress_bar
from hardwon.core.errors import InvalidInputError
from hardwon.core.project import Project
from hardwon.curate.claims import by_variant
from hardwon.text.words import clip, counted


def outcome(
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="[ID] VERDICT",
            help="ID helped|misled for a lesson; with --run, success|failure or a score from 0 to 1.",
        ),
    ] = None,
    context: Annotated[
        str, Option(help="The situation that it happened in, or the command, error or files behind a result.")
    ] = "",
    run: Annotated[str, Option(help="The run that it happened in.")] = "",
    junit: Annotated[Path | None, Option(metavar="FILE", help="A test report, for --run or the latest run.")] = None,
    as_json: Json = False,
) -> None:
    """Report what came of a lesson, or of a run."""
    words = words or []
    if len(words) > 2:
        raise InvalidInputError("Give a lesson's id and one verdict. Put a description in --context.")
    id = words[0] if len(words) == 2 else ""
    verdict = words[-1] if words else ""
    with open_memory() as memory:
        changed = memory.outcome(id, verdict, context=context, run=run, junit=junit)
    if as_json:
        print_json([{"id": each.lesson, "verdict": each.verdict, "source": each.source} for each in changed])
        return
    for each in changed:
        console.print(f"{each.lesson} {each.verdict}")
    if not changed:
        console.print("Nothing new: it was reported before, or no lesson that was shown fired on what is behind it.")


def verify(
    id: Id,
    agent: Annotated[str, Option(metavar="COMMAND", help="Runs your agent. The prompt is on its stdin.")],
    check: Annotated[str, Option(metavar="COMMAND", help="Exits 0 if the task was done.")],
    task: Annotated[str, Option(help="What the agent is asked to do.")] = "",
    at: Annotated[str, Option(metavar="COMMIT", help="Where to start. By default, where the lesson was filed.")] = "",
    pairs: Annotated[int, Option(min=1, help="Runs with the lesson, and as many without.")] = 6,
    search: Annotated[int, Option(min=0, help="Earlier commits to try if that one shows nothing.")] = 0,
    jobs: Annotated[int, Option(min=1, help="Runs at a time.")] = 1,
    timeout: Annotated[float, Option(min=1, help="Seconds for each command.")] = 600,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    as_json: Json = False,
) -> None:
    """Replay a task with and without a lesson, to see whether it is what makes the difference."""
    from hardwon.replay import RepositoryReplay
    from hardwon.replay.experiment import places_to_try
    from hardwon.replay.repository import commit_at

    root = Project.around(".").root
    with open_memory() as memory:
        if isinstance(memory, AgentMemory):
            raise InvalidInputError(
                "Replays cost money and run commands, so only a person starts one, in their own terminal."
            )
        lesson = memory.show(id)
        revision = at or commit_at(root, memory.evidence(id)["history"][0]["at"])
        replayer = RepositoryReplay(root, agent, check, task, revision, timeout)
        places = places_to_try(replayer, pairs, search)
        plan = {
            "Lesson": f"{lesson.id}  {clip(lesson.rule, 200)}",
            "From": ", then ".join(places) + ", each run in a throwaway worktree",
            "Task": task,
            "Agent": agent,
            "Check": check,
            "Runs": f"up to {2 * pairs * len(places)}, half of them without the lesson. They are not sandboxed",
        }
        print_fields(plan, errors)
        if not yes and not confirm("Run them?", err=True):
            raise Exit(1)
        with ThreadPoolExecutor(jobs) as executor, progress_bar("Replaying") as progress:
            replay = memory.verify(id, replayer, pairs=pairs, search=search, executor=executor, progress=progress)
        status = memory.show(id).status
    if as_json:
        print_json({"id": lesson.id, "status": status} | replay.to_json())
        return
    console.print(replay.summary, style="bold")
    if status != lesson.status:
        console.print(f"The lesson is retired. Undo: hardwon restore {lesson.id}")


def status(as_json: Json = False) -> None:
    """One screen: repeats, what lessons did and cost, and what needs a decision."""
    with open_memory() as memory:
        found = memory.status()
    if as_json:
        print_json(found)
        return
    if "rules" in found:
        _print_rules_for_all(found)
        return
    worst = [f"{each['repeats']}x {each['id']}  {_short(each['rule'])}" for each in found["most_repeated"]]
    per_run = f", about {found['tokens'] // found['runs']} a run" if found["runs"] else ""
    repeated = f"{found['repeated']:,} of {counted(found['runs'], 'run')} made a mistake that was known from before"
    holdout = found["holdout"]
    untested = "on, with no trials yet" if holdout["share"] else "off, so no lesson's effect is measured"
    print_fields(
        {
            f"Last {found['days']} days": counted(found["runs"], "live run"),
            "Lessons": f"{found['lessons']:,} active",
            "Broken": _in_runs(found["broken"], "the agent did what a check forbids"),
            "Repeated": repeated if found["runs"] else "",
            "Came back": "\n".join(worst),
            "Prevented": _in_runs(found["prevented"], "a check or a gate kept the agent from a mistake"),
            "Went ahead": _in_runs(found["went_ahead"], "the agent went on after a pause that may have been needless"),
            "Not checked": "\n".join(
                f"{each['id']} in {counted(each['runs'], 'run')}: {each['reason']}"
                for each in found["unchecked_because"][:3]
            ),
            "Not known": _in_runs(found["unfollowed"], "an earlier release did not record what came of a pause"),
            "Shown": f"{counted(found['shown'], 'time')}, with {counted(found['paused'], 'pause')}",
            "Outcomes": _tally(found["outcomes"]),
            "Repairs": _tally(found["repairs"]),
            "Tokens added": f"{found['tokens']:,}{per_run}",
            "Holdout": untested if holdout["verdict"] == "untested" else holdout["summary"],
            "By variant": "\n".join(by_variant([each | {"holdout": each} for each in holdout.get("variants", [])])),
            "To decide": "\n".join(_decisions(found["decisions"])) or "nothing",
        }
    )


def _print_rules_for_all(found: dict[str, Any]) -> None:
    console.print(f"{counted(len(found['rules']), 'rule')} for {counted(found['tenants'], 'tenant')}.")
    for rule in found["rules"]:
        runs = {name.replace("_", " "): rule[name] for name in ("prevented", "broken", "went_ahead", "unchecked")}
        did = f"shown {counted(rule['shown'], 'time')} in {counted(rule['tenants'], 'tenant')}"
        console.print(f"{rule['id']}  {_short(rule['rule'])}")
        console.print(" " * 10 + did + (f"; runs: {_tally(runs)}" if any(runs.values()) else ""), style="dim")


def _in_runs(count: int, what: str) -> str:
    return f"in {counted(count, 'run')}, {what}" if count else ""


def _short(text: str) -> str:
    return clip(" ".join(text.split()), 50)


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items() if count)


def _decisions(decisions: dict[str, Any]) -> list[str]:
    lines = [f"{each['id']}  {clip(each['why'].partition('. ')[0], 100)}" for each in decisions["flagged"][:3]]
    waiting = {"flagged": len(decisions["flagged"])} | {name: decisions[name] for name in ("unreviewed", "candidates")}
    if any(waiting.values()):
        named = [f"{waiting[name]:,} {name}" for name in ("flagged", "unreviewed") if waiting[name]]
        named += [counted(waiting["candidates"], "candidate")] if waiting["candidates"] else []
        lines.append(f"{', '.join(named)}: hardwon review")
    if decisions["stale"]:
        lines.append(f"{decisions['stale']} stale: hardwon list --stale")
    return lines
