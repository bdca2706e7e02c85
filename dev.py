"""Set up `.venv` and run one development task in it. Needs only Python 3.11+ and git.

python3 dev.py demo | test [PYTEST ARGS] | core [PYTEST ARGS] | lint | clients | bench NAME [ARGS]

`core` runs the tests that need no host, framework or model, in an environment of its own for each version of Python.
"""

import os
import shutil
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent
CLIENTS = ROOT / "tests/clients"
PYTEST = ("-m", "pytest", "-n", "auto", "--dist", "worksteal")
CORE_TESTS = """
    api/test_memory.py cli contract/test_contract.py core gates hosts/test_hook.py lessonfile/test_lessons_file.py
    matching mcp/test_server.py platforms recall state store/test_hook_imports.py store/test_migrations.py
    store/test_released_store.py transcripts/test_reading.py
""".split()
NEEDS_FRAMEWORKS = "tests/cli/test_cli.py::test_the_examples_check_their_own_story"


class Environment:
    def __init__(self, name: str) -> None:
        self.folder = ROOT / name
        self.python = self.folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    def succeeds(self, *args: str) -> bool:
        return subprocess.run([self.python, *args], cwd=ROOT).returncode == 0

    def run(self, *args: str) -> None:
        if status := subprocess.run([self.python, *args], cwd=ROOT).returncode:
            sys.exit(status)

    def install(self, target: str) -> None:
        """Install once for each state of pyproject.toml."""
        stamp = self.folder / f"installed{target}"
        project = (ROOT / "pyproject.toml").read_bytes()
        if stamp.exists() and stamp.read_bytes() == project:
            return
        print(f"Installing into {self.folder.name} ...", file=sys.stderr, flush=True)
        if not self.python.exists():
            venv.create(self.folder, with_pip=True, symlinks=os.name != "nt")
        pip = ("-m", "pip", "install", "--quiet", "--disable-pip-version-check")
        uv = ("-m", "uv", "pip", "install", "--quiet", "--python", str(self.python))
        # uv is many times as fast, but does not read pip's settings, which a private index or a proxy may need.
        if not (self.succeeds(*pip, "uv") and self.succeeds(*uv, "--editable", target)):
            self.run(*pip, "--editable", target)
        stamp.write_bytes(project)


def install_clients() -> None:
    """The hosts' programs, and the formatters. Without npm, their tests skip."""
    wanted, stamp = CLIENTS / "package.json", CLIENTS / "node_modules/installed"
    if (npm := shutil.which("npm")) and not (stamp.exists() and stamp.read_bytes() == wanted.read_bytes()):
        print("Installing the hosts' programs ...", file=sys.stderr, flush=True)
        options = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run([npm, "install", *options], cwd=CLIENTS, check=True)
        stamp.write_bytes(wanted.read_bytes())


def main() -> None:
    environment = Environment(".venv")
    install, run = environment.install, environment.run
    match sys.argv[1:]:
        case ["demo"]:
            install(".")
            run("examples/adopt_a_project.py")
            run("examples/correct_once.py")
        case ["clients"]:
            install_clients()
        case ["test", *args]:
            with ThreadPoolExecutor() as meanwhile:
                clients = meanwhile.submit(install_clients)
                install(".[dev]")
                clients.result()
            run(*PYTEST, *args)
        case ["core", *args]:
            core = Environment(f".venv-{sys.version_info.major}.{sys.version_info.minor}")
            core.install(".[test]")
            core.run(*PYTEST, *(f"tests/{name}" for name in CORE_TESTS), "--deselect", NEEDS_FRAMEWORKS, *args)
        case ["lint"]:
            install(".[dev]")
            run("-m", "ruff", "check", ".")
            run("-m", "ruff", "format", "--check", ".")
            run("-c", "from importlinter.cli import lint_imports_command as main; main()")
            run("-m", "mypy")
        case ["bench", name, *args]:
            install(".[dev]")
            # As in a default install. Otherwise a figure would depend on whether the embedder can be downloaded.
            os.environ.setdefault("HARDWON_SEMANTIC", "false")
            is_package = (ROOT / "benchmarks" / name).is_dir()
            run(*(["-m", f"benchmarks.{name}"] if is_package else [f"benchmarks/{name}.py"]), *args)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
