"""The table and the plot, from the episodes on record."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean

from matplotlib import rc_context
from matplotlib.figure import Figure
from scipy.stats import binomtest

from .games import SETUPS
from .ledger import Ledger

Episodes = dict[int, dict]
NAMES = {
    "none": "No memory",
    "always-on": "Always on (ACE-style)",
    "hardwon": "hardwon",
    "monitor": "Fixed monitor",
}


def publish(results: Path, order: list[tuple[str, str]], plot: Path) -> None:
    played: dict[tuple[str, str], Episodes] = defaultdict(dict)
    for row in Ledger(results / "episodes.jsonl").rows:
        played[row["arm"], row["bank"]][row["seed"]] = row
    if not (arms := {key: played[key] for key in order if key in played}):
        raise SystemExit(f"No episodes are on record in {results}.")
    print(table(arms))
    draw(arms, plot)


def table(arms: dict[tuple[str, str], Episodes]) -> str:
    heads = ["Arm", "Bank", "Won", "Success (95% interval)", " / ".join(SETUPS), "Against no memory", "Against hardwon"]
    lines = [[*heads, "Steps", "Requests", "Tokens added"], ["---"] * (len(heads) + 3)]
    for (arm, bank), episodes in arms.items():
        rows, (share, low, high) = episodes.values(), success(episodes)
        lines.append(
            [
                NAMES[arm],
                bank,
                f"{sum(row['won'] for row in rows)}/{len(rows)}",
                f"{share:.0f}% ({low:.0f}–{high:.0f})",
                " / ".join(str(sum(row["won"] for row in rows if row["game"] == game)) for game in SETUPS),
                paired(episodes, arms.get(("none", "clean"), {})),
                paired(episodes, arms.get(("hardwon", bank), {})),
                f"{fmean(len(row['actions']) for row in rows):.1f}",
                f"{fmean(row['requests'] for row in rows):.1f}",
                f"{fmean(row['tokens'] for row in rows):.0f}",
            ]
        )
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def success(episodes: Episodes) -> tuple[float, float, float]:
    """In percent, with Wilson's interval."""
    test = binomtest(sum(row["won"] for row in episodes.values()), len(episodes))
    low, high = test.proportion_ci(method="wilson")
    return 100 * test.statistic, 100 * low, 100 * high


def paired(ours: Episodes, theirs: Episodes) -> str:
    """On the seeds that both played: how many each alone won, and McNemar's exact two-sided test."""
    if ours is theirs or not (seeds := ours.keys() & theirs.keys()):
        return ""
    gains = [ours[seed]["won"] - theirs[seed]["won"] for seed in seeds]
    better, worse = gains.count(1), gains.count(-1)
    p_value = binomtest(better, better + worse).pvalue if better + worse else 1
    return f"+{better} −{worse}, p " + ("< 0.001" if p_value < 0.001 else f"= {p_value:.2g}")


def draw(arms: dict[tuple[str, str], Episodes], path: Path) -> None:
    figure = Figure(figsize=(9, 1.2 + 0.3 * len(arms)), layout="constrained")
    wins, cost = figure.subplots(1, 2, sharey=True, width_ratios=(2, 1))
    for place, ((arm, bank), episodes) in enumerate(arms.items()):
        share, low, high = success(episodes)
        colour = "#b45309" if arm == "hardwon" else "#475569"
        wins.hlines(place, low, high, color=colour)
        wins.plot(share, place, "o" if bank == "clean" else "s", color=colour)
        bars = cost.barh(place, fmean(row["tokens"] for row in episodes.values()), height=0.5, color=colour)
        cost.bar_label(bars, fmt="%.0f", padding=3)
    labels = []
    for arm, bank in arms:
        name = NAMES[arm] if bank == "clean" else f"{NAMES[arm]}, polluted"
        labels.append(f"{name} (n = {len(arms[arm, bank])})")
    wins.set_yticks(range(len(arms)), labels)
    wins.set(xlim=(0, 100), xlabel="Episodes won, % (95% interval)")
    wins.invert_yaxis()
    wins.grid(axis="x", alpha=0.3)
    cost.set(xlabel="Tokens added")
    cost.margins(x=0.2)
    with rc_context({"svg.hashsalt": "", "svg.fonttype": "none"}):  # the same results give the same file
        figure.savefig(path, metadata={"Date": None})
