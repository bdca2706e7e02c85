"""Varied lessons and steps, for benchmarks of size."""

import random

PROGRAMS = "git npm pnpm docker kubectl make cargo go uv pip terraform helm psql aws gcloud".split()
EVERYDAY = (
    "add update check build test deploy config file server client request cache user token branch error retry page "
    "migration schema index queue worker timeout header cookie session login form route handler query export"
).split()
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_naming = random.Random(0)
NAMES = ["".join(_naming.choices(_SYLLABLES, k=_naming.randint(3, 4))) for _ in range(8_000)]


def name(rng):
    """With a long-tailed frequency."""
    return NAMES[int(len(NAMES) * rng.random() ** 3)]


def lesson(rng):
    """Its topic, its rule and, six times in ten, a trigger's kind and value."""
    rare = [name(rng) for _ in range(4)]
    words = [*rng.sample(EVERYDAY, 6), *rare, rng.choice(PROGRAMS)]
    rng.shuffle(words)
    triggers = [
        *[("command", f"{rng.choice(PROGRAMS)} {rng.choice(EVERYDAY)} {rare[0]}")] * 3,
        ("path", f"src/{rare[0]}/**/*.py"),
        *[("error", f"{rare[0].title()}Error: cannot {rng.choice(EVERYDAY)} {rare[1]}")] * 2,
        *[None] * 4,
    ]
    return rare[0], " ".join(words) + ".", rng.choice(triggers)


def lessons_file(rng, count):
    entries = ["# Lessons\n\n<!-- hardwon: benchmark -->\n"]
    for number in range(count):
        topic, rule, trigger = lesson(rng)
        when = "**When:** {} `{}`\n".format(*trigger) if trigger else ""
        entries.append(f"## [2026-01-01] — {topic} <!-- {number:08x} -->\n**Rule:** {rule}\n{when}")
    entries.append("## npm\n**Rule:** Use pnpm here.\n**When:** command `npm install`\n")
    return "\n".join(entries)


def prompt(rng):
    return "Please {} the {} {} for {} and then {} it".format(*rng.sample(EVERYDAY, 3), name(rng), rng.choice(EVERYDAY))


def call(rng):
    """A tool, its arguments, its output, and whether it worked. One in eight fails."""
    if rng.random() < 0.3:
        return "edit", {"file_path": f"src/{name(rng)}/{rng.choice(EVERYDAY)}.py"}, "Edited.", True
    command = {"command": f"{rng.choice(PROGRAMS)} {rng.choice(EVERYDAY)} {name(rng)}"}
    if rng.random() < 0.18:
        return "bash", command, f"{name(rng).title()}Error: cannot {rng.choice(EVERYDAY)} {name(rng)}", False
    return "bash", command, "\n".join(prompt(rng) for _ in range(5)), True
