"""Set up `.venv` and run one development task in it. Needs only Python 3.11+ and git.

python3 dev.py demo | test [PYTEST ARGS] | lint | bench NAME [ARGS]
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
CLIENTS = ROOT / "tests/clients"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run(*args: str) -> None:
    status = subprocess.run([PYTHON, *args], cwd=ROOT).returncode
    if status:
        sys.exit(status)


def install(target: str) -> None:
    """Install once for each state of pyproject.toml."""
    stamp = VENV / f"installed{target}"
    project = (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == project:
        return
    print("Installing into .venv ...", file=sys.stderr, flush=True)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    run("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", target)
    stamp.write_bytes(project)


def install_clients() -> None:
    """Codex, Gemini CLI and OpenCode. Without npm, their tests skip."""
    wanted, stamp = CLIENTS / "package.json", CLIENTS / "node_modules/installed"
    if (npm := shutil.which("npm")) and not (stamp.exists() and stamp.read_bytes() == wanted.read_bytes()):
        print("Installing the hosts' programs ...", file=sys.stderr, flush=True)
        options = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run([npm, "install", *options], cwd=CLIENTS, check=True)
        stamp.write_bytes(wanted.read_bytes())


def main() -> None:
    match sys.argv[1:]:
        case ["demo"]:
            install(".")
            run("examples/correct_once.py")
        case ["test", *args]:
            install(".[dev]")
            install_clients()
            run("-m", "pytest", "-n", "auto", *args)
        case ["lint"]:
            install(".[dev]")
            run("-m", "ruff", "check", ".")
            run("-m", "ruff", "format", "--check", ".")
            run("-c", "from importlinter.cli import lint_imports_command as main; main()")
            run("-m", "mypy")
        case ["bench", name, *args]:
            install(".[dev]")
            is_package = (ROOT / "benchmarks" / name).is_dir()
            run(*(["-m", f"benchmarks.{name}"] if is_package else [f"benchmarks/{name}.py"]), *args)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
