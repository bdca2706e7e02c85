"""Four weeks of an invented project, and its report. The agent and the clock are scripted; hardwon is real.

python examples/report_page.py [--out report.html] [--picture docs/report.png]

The picture needs Playwright and Chromium.
"""

import argparse
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from hardwon import Memory

DAYS = 28
# A command, its error, and what works instead.
TRAPS = [
    ("python manage.py migrate", "bash: python: command not found", "python3 manage.py migrate"),
    ("sh scripts/seed.sh", "error: DATABASE_URL is not set", "DATABASE_URL=sqlite:///dev.db sh scripts/seed.sh"),
    ("pytest tests/api", "ModuleNotFoundError: No module named 'shop'", "PYTHONPATH=src pytest tests/api"),
]
FILES = ["cart.py", "checkout.py", "prices.py", "stock.py", "orders.py"]


class Story:
    def __init__(self, memory):
        self.memory, self.dice, self.now = memory, random.Random(7), time.time() - DAYS * 86_400

    def clock(self):
        return self.now

    def teach(self):
        remember = self.memory.remember
        examples = {"breaks": "npm install zod", "allows": "pnpm add zod"}
        remember("Use `pnpm add` here, never `npm install`.", topic="Packages", when="command:npm install", **examples)
        push = remember("Never force-push to a shared branch.", topic="Git", when="command:git push --force")
        self.memory.promote(push.id, "gate")
        for _ in range(3):  # said a third time, it becomes a standing instruction
            remember("Keep prices in cents, as integers.", topic="Money", when="prompt:discount")
        remember("Run `make schema` after changing a model.", topic="Orders", when="prompt:order", reviewed=False)
        remember("Clear the cache before a timing test.", topic="Tests", when="prompt:slow", reviewed=False)

    def call(self, run, command, output="ok", ok=True):
        """Whether it was advised against, or told of a fix."""
        self.now += self.dice.uniform(4, 40)
        advice = run.before("bash", {"command": command})
        if advice and (advice.paused or advice.denied):
            return True
        return bool(run.after("bash", {"command": command}, output, ok=ok))

    def work(self, day):
        dice = self.dice
        task = dice.choice(["Add a field to an order"] * 5 + ["Fix the slow search", "Add a discount code"])
        with self.memory.run(task, id=f"{dice.getrandbits(48):012x}") as run:
            advised = run.opening() is not None
            self.call(run, f"cat src/shop/{dice.choice(FILES)}")
            for rank, (command, error, fix) in enumerate(TRAPS):
                if dice.random() < (0.5 - 0.1 * rank) * (1 - day / DAYS) ** 2 + 0.03:
                    if not self.call(run, command, error, ok=False):
                        self.call(run, "cat README.md")
                    self.call(run, fix)
            if dice.random() < 0.15:
                self.call(run, "npm install zod")
                self.call(run, "npm install zod" if dice.random() < 0.15 else "pnpm add zod")
            if dice.random() < 0.04:
                self.call(run, "git push --force")
            for _ in range(4 if dice.random() < 0.04 else 0):
                self.call(run, "grep -rn coupon src", "src/shop/cart.py:12: coupon = None")
            self.call(run, "git diff --stat")
            run.finish(success=dice.random() < ((0.9 if advised else 0.45) if "order" in task else 0.75))

    def play(self):
        start = self.now
        with mock.patch("time.time", self.clock):
            self.teach()
            for day in range(DAYS):
                self.now = start + (day + 0.8) * 86_400
                for _ in range(self.dice.randint(2, 4) if day % 7 > 4 else self.dice.randint(7, 11)):
                    self.now += 400
                    self.work(day)


def photograph(page, picture):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1240, "height": 900})
        tab.goto(page.resolve().as_uri())
        tab.screenshot(path=picture)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, help="where to keep the page")
    parser.add_argument("--picture", type=Path, help="where to save a screenshot of it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        project, page = Path(scratch, "invented-shop"), options.out or Path(scratch, "report.html")
        project.mkdir()
        with Memory(root=project, settings={"holdout": 0.5, "semantic": False, "user_lessons": False}) as memory:
            Story(memory).play()
            report = memory.report(out=page)
        if options.picture:
            photograph(page, options.picture)
    print(f"{report['totals']['live_runs']} scripted runs, {len(report['lessons'])} lessons.")
    sys.exit(0 if report["mistakes"] and report["blocked"] and report["decisions"] else 1)
