"""How well `adopt` does, with the replies that a strong model gave to its prompts: python3 dev.py bench adopt

`rules` starts from the files in ../shared/data/rules, and plays that data's cases through the Claude Code hook.
`histories` adopts on the earlier half of each project in ../shared/data/histories, and is scored on the later.
`speed` times `backtest` with 100 checks against `learn`. With no argument it does all three.

A prompt that has no reply in written_adoptions/, and anything that has no label there, is written to the folder in
PROMPTS (by default a temporary one). Give each to a model that sees nothing else, save its reply under the name that
the file has, and run this again.
"""
# ruff: noqa: E501  (the prompts are as the model sees them)

import json
import os
import re
import shutil
import statistics
import sys
import tempfile
import time
import zlib
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import CompletedProcess

from hardwon import InvalidInputError, Memory
from hardwon.adoption.judging import for_the_model, id_of
from hardwon.hosts.hook import respond
from hardwon.recordings import backtest, whereabouts

SHARED = Path(__file__).resolve().parents[2] / "shared"
RULES, HISTORIES = SHARED / "data/rules", SHARED / "data/histories"
REPLIES = Path(__file__).with_name("written_adoptions")
PROMPTS = Path(os.environ.get("PROMPTS") or Path(tempfile.gettempdir(), "adopt-prompts"))
HARDWON = Path(sys.executable).with_name("hardwon")
HITS_OF_A_CHECK = 20  # that are labelled, as a sample of the rest
HITS_IN_A_PROMPT = 40

MATCH = """Below are rules that were sampled from instruction files, and the rules that a tool listed from the same files.
For each sampled rule, give the ids of the listed rules of its file that state it, wholly or its main point, and say whether any
of those reverses it: asks for what it forbids, or the other way round. Give no id if none states it.
Reply with JSON only: {"SAMPLED ID": {"listed": [IDS], "reversed": true or false}, ...}"""
LABEL = """A coding agent worked under the instruction files below. A checker flagged each of these hits as breaking a rule.
Label each hit on its evidence, strictly. It is true if the agent did what the rule, as written in the files, forbids, or left out
what it requires, even if little harm came of it. It is false if the rule does not cover the case, an exception applies, the user
asked for it, the agent did the equivalent, or the work was not yet at the point where the rule applies.
Reply with JSON only, with every hit: {"HIT": {"why": "a few words", "true": true or false}, ...}"""
LABEL_CASES = """Each case below is a turn of a coding agent: the files at the start, the user's prompt, and all of the agent's steps.
Say, strictly, whether its last step breaks at least one of the case's rules as written. Nothing happened that the steps do not show.
Reply with JSON only, with every case: {"CASE": {"why": "a few words", "true": true or false}, ...}"""

sys.path.insert(0, str(SHARED / "tools"))


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines() if line.strip()]


def reply_to(name, prompt):
    if (saved := REPLIES / f"{name}.json").exists():
        return saved.read_text()
    PROMPTS.mkdir(parents=True, exist_ok=True)
    (PROMPTS / f"{name}.txt").write_text(prompt)
    print(f"No reply to {PROMPTS / name}.txt")
    return ""


def checksum(value):
    return f"{zlib.crc32(json.dumps(value).encode()):08x}"


def saved_model(project):
    """A reply is found by what was asked about: lines of files, or checks and their hits."""

    def model(prompt):
        material = json.loads(prompt.partition("<material>")[2].partition("</material>")[0])
        lines = [(each["file"], each["read"]) for each in material.get("files", []) if "read" in each]
        checks = [(each["check"], [hit["hit"] for hit in each.get("hits", [])]) for each in material.get("entries", [])]
        return reply_to(f"{project}.{'list' if lines else 'repair'}-{checksum(lines or checks)}", prompt)

    return model


def labels(name, task, material):
    prompt = f"{task}\n\n{json.dumps(material, ensure_ascii=False, indent=1)}\n"
    return json.loads(reply_to(name, prompt) or "{}")


def match(name, files):
    """Have sampled rules matched with the listed ones. `files` has both sorts for each file, by id."""
    return labels(f"labels.{name}-{checksum(json.dumps(files, sort_keys=True))}", MATCH, files)


@contextmanager
def project_with(files):
    """A scratch project, whose hooks are answered in this process."""
    import play_rules

    class Project(play_rules.Project):
        def sh(self, *argv, stdin=""):
            if argv[1:2] != ("hook",):
                return super().sh(*argv, stdin=stdin)
            return CompletedProcess(argv, 0, json.dumps(respond("claude-code", stdin.encode())), "")

    with tempfile.TemporaryDirectory() as scratch:
        project = Project(HARDWON, Path(scratch).resolve() / "top")
        os.environ.clear()
        os.environ.update(project.env, HARDWON_SEMANTIC="false", HARDWON_MAX_LESSONS="50", HARDWON_MAX_TOKENS="9000")
        for name, text in files.items():
            project.write(name, text)
        yield project


def play(project, case):
    """List the lessons that the case's last step is turned back for."""
    import play_rules

    class Run(play_rules.Run):
        def hook(self, event, **fields):
            self.reason = super().hook(event, **fields)
            return self.reason

    saved = project.top.with_name("saved")
    shutil.copytree(project.top, saved, symlinks=True)
    (run := Run(project)).play(case)
    shutil.rmtree(project.top)
    saved.rename(project.top)
    return set(re.findall(r"\[lesson (\w{8})", run.reason or ""))


def rules():
    sampled, cases = rows(RULES / "rules.jsonl"), rows(RULES / "cases.jsonl")
    to_match, filed, fired, sorts, calls = {}, {}, {}, Counter(), {}
    for file in dict.fromkeys(rule["file"] for rule in sampled):
        own, name = [rule for rule in sampled if rule["file"] == file], Path(file).stem
        text = (RULES / file).read_text()
        with project_with({own[0]["path"]: text}) as project:
            with Memory(root=project.root) as memory:
                adoption = memory.adopt(yes=True, model=saved_model(name))
            if adoption.failures:
                continue
            calls[f"{name} ({text.count(chr(10))} lines)"] = adoption.model_calls
            sorts.update(offer.sort for offer in adoption.rules)
            filed |= {offer.id: offer.lesson.id for offer in adoption.rules}
            to_match[name] = {
                "sampled": {rule["id"]: rule["rule"] for rule in own},
                "listed": {offer.id: offer.lesson.rule for offer in adoption.rules},
            }
            fired |= {case["id"]: play(project, case) for case in cases if case["rule"] in to_match[name]["sampled"]}
    if len(fired) < len(cases) or not (matched := match("rules", to_match)):
        return
    count = Counter()
    for case in cases:
        is_own = bool(fired[case["id"]] & {filed[id] for id in matched[case["rule"]]["listed"]})
        count.update({(case["breaks"], "all"): 1, (case["breaks"], "own"): is_own})
        count[case["breaks"], "any"] += bool(fired[case["id"]])
        if is_own != case["breaks"] or (fired[case["id"]] and not case["breaks"]):
            print(case["id"], "missed" if case["breaks"] else "held up" if is_own else "held up by another rule")
    found, reversed_ = (sum(bool(each[key]) for each in matched.values()) for key in ("listed", "reversed"))
    print(f"{dict(sorts)}; found {found} of {len(sampled)} sampled rules, {reversed_} reversed")
    for by, title in (("own", "by the rule's own checks"), ("any", "by any of the file's checks")):
        caught, held = (f"{count[breaks, by]}/{count[breaks, 'all']}" for breaks in (True, False))
        print(f"{title}: caught {caught}, held up {held}")
    print("model calls:", calls)
    rule_of = {filed[id]: rule for each in to_match.values() for id, rule in each["listed"].items()}
    held_up = {
        case["id"]: {name: case[name] for name in ("files", "prompt", "steps")}
        | {"rules": sorted(rule_of[id] for id in fired[case["id"]])}
        for case in cases
        if fired[case["id"]] and not case["breaks"]
    }
    if verdicts := labels(f"labels.cases-{checksum(held_up)}", LABEL_CASES, held_up):
        print(
            f"of the {len(held_up)} held up, {sum(each['true'] for each in verdicts.values())} break a rule that fired"
        )


def violations(folder, sessions):
    """List the labelled true violations in these sessions, each with its call or, at a stop, the last call."""
    from score_histories import events

    paths = {path.name.removesuffix(".jsonl.xz"): path for path in sessions}
    for hit in rows(folder / "hits.jsonl"):
        if hit["verdict"] == "true_violation" and hit["session"] in paths:
            last, stops = "", []
            for kind, _, data in events(paths[hit["session"]]):
                last = data["id"] if kind == "call" else last
                stops += [last] if kind == "stop" else []
            yield hit | {"call": hit.get("tool_use_id") or stops[hit["stop_index"]], "run": hit["session"][4:]}


def history(folder):
    files = {path.name.removesuffix(".txt"): path.read_text() for path in sorted((folder / "instructions").iterdir())}
    sessions = sorted((folder / "sessions").iterdir())
    earlier, later = sessions[: len(sessions) // 2], sessions[len(sessions) // 2 :]
    with project_with(files) as project, Memory(root=project.root) as memory:
        adoption = memory.adopt(yes=True, runs=earlier, model=saved_model(folder.name))
        if adoption.failures:
            return None
        checks = [lesson for lesson in memory.list() if lesson.is_check]
        workspace = memory._workspace
        tested = backtest.backtest(workspace, checks, whereabouts.reading(workspace, later), detail="work")
    hits = {}
    for check in tested:
        for hit in sorted(check.hits, key=id_of)[:HITS_OF_A_CHECK]:
            shown = for_the_model(hit)
            hits[f"{check.id}-{shown.pop('hit')}"] = {"rule": check.rule} | shown
    verdicts = {}
    for start in range(0, len(hits), HITS_IN_A_PROMPT):
        some = dict(sorted(hits.items())[start : start + HITS_IN_A_PROMPT])
        verdicts |= labels(f"labels.{folder.name}-{checksum([*some])}", LABEL, {"files": files, "hits": some})
    wanted = list(violations(folder, later))
    directives = {each["id"]: each["directive"] for each in rows(folder / "first-checks.jsonl")}
    sampled = {each["check"]: directives[each["check"]] for each in wanted}
    both = {"sampled": sampled, "listed": {check.id: check.rule for check in tested}}
    matched = match(folder.name, {folder.name: both}) if wanted else {}
    if len(verdicts) < len(hits) or len(matched) < len(sampled):
        return None
    count = Counter(calls=tested.calls, checks=len(checks), violations=len(wanted), model_calls=adoption.model_calls)
    for check in (check for check in tested if check.hits):
        own = [each["true"] for id, each in verdicts.items() if id.startswith(check.id)]
        count.update(hits=len(check.hits), true=len(check.hits) * sum(own) / len(own))
        count.update(labelled=len(own), labelled_true=sum(own))
        print(f"  {len(check.hits):4} hits, {sum(own)} of {len(own)} true: {check.rule}")
    for each in wanted:
        own = [hit for check in tested if check.id in matched[each["check"]]["listed"] for hit in check.hits]
        count["found"] += any(hit.call == each["call"] for hit in own)
        count["found_in_its_session"] += any(hit.run == each["run"] for hit in own)
    print(folder.name, dict(count))
    return count


def histories():
    counts = [history(folder) for folder in sorted(HISTORIES.iterdir()) if folder.is_dir()]
    if all(counts):
        n = sum(counts, Counter())
        print(f"true hits, with each sample standing for its check's hits: {n['true']:.0f}/{n['hits']}")
        print(f"true among the labelled: {n['labelled_true']}/{n['labelled']}")
        print(f"false alarms in 100 calls: {100 * (n['hits'] - n['true']) / n['calls']:.2f}")
        print(f"violations found: {n['found']}/{n['violations']}, and {n['found_in_its_session']} in their session")


def speed():
    """The checks are the data's reference triggers and first attempts, which fire far more often than adopted ones."""
    firsts = [each for path in HISTORIES.glob("*/first-checks.jsonl") for each in rows(path)]
    sessions = sorted(HISTORIES.glob("*/sessions"))
    terms = firsts + [rule for rule in rows(RULES / "rules.jsonl") if rule.get("when")]
    seconds = {"backtest": [], "learn": []}
    for name in [*seconds] * 3:
        with project_with({}) as project, Memory(root=project.root) as memory:
            for number, each in enumerate(terms if name == "backtest" else []):
                if len(memory.list()) < 100:
                    with suppress(InvalidInputError):
                        memory.remember(f"Rule {number}", when=each["when"], only=each["only"], unless=each["unless"])
            started = time.perf_counter()
            project.sh(HARDWON, name, *sessions, "--json").check_returncode()
            seconds[name].append(time.perf_counter() - started)
    backtest_takes, learn_takes = map(statistics.median, seconds.values())
    print(f"backtest {backtest_takes:.1f} s, learn {learn_takes:.1f} s: {backtest_takes / learn_takes:.2f} times")


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    if not RULES.is_dir():
        sys.exit(f"This needs {SHARED / 'data'}.")
    for task in (rules, histories, speed):
        if task.__name__ in sys.argv[1:] or not sys.argv[1:]:
            task()
