import gc
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import postgres_server
import pytest
from hypothesis import HealthCheck, settings
from relay import Relay
from support import PATIENT, cli

from hardwon import Memory
from hardwon.core.settings import Settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=100,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"
RELEASED = "3499b9b"
STARTED_WITH = dict(os.environ)
os.environ |= PATIENT  # for fixtures that outlive a test


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The frameworks' imports make a million objects that stay for good. Looking through them for garbage is slow."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(scope="session")
def new_folder(tmp_path_factory):
    """Cheaper than pytest's, which lists all earlier folders to number the next."""
    parent = tmp_path_factory.mktemp("folders")
    return lambda name: Path(tempfile.mkdtemp(prefix=name, dir=parent))


@pytest.fixture(autouse=True)
def clean_environment(new_folder, monkeypatch):
    """No test sees the real home folder, git configuration or agent set-up, or runs inside this checkout."""
    home = new_folder("home")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for name in list(os.environ):
        if not name.startswith(("PYTEST", "PIP_", "SSL_", "SYSTEMROOT")):
            monkeypatch.delenv(name)
    for name, value in PATIENT.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", path)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("HARDWON_SEMANTIC", "false")  # the extra is installed, for the tests that turn it on
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
    monkeypatch.chdir(new_folder("cwd"))


@pytest.fixture
def impatient(monkeypatch):
    """For a test that holds the store's lock itself, so that waiting for it is only a delay."""
    monkeypatch.setattr("hardwon.store.sqlite.stretched", lambda seconds: min(seconds, 0.01))


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """A git repository with one commit, as the current folder."""
    root = tmp_path / "shop"
    root.mkdir()
    monkeypatch.chdir(root)
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    return root


@pytest.fixture
def memory(repo):
    with Memory() as opened:
        yield opened


@pytest.fixture(scope="session")
def shared():
    """Third-party runs, lessons files and captured payloads, which are kept beside the checkout and not in it."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the third-party data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def released_source(tmp_path_factory):
    """The first release's package, from this repository's history."""
    if sys.version_info >= (3, 15):
        pytest.skip("the first release cannot open its store on Python 3.15")
    archive = subprocess.run(["git", "archive", RELEASED, "src"], cwd=Path(__file__).parents[1], capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs commit {RELEASED}, which this checkout's history lacks")
    folder = tmp_path_factory.mktemp("released")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder / "src"


@pytest.fixture
def released(released_source):
    """Run the first release's command, as `support.cli` runs today's."""
    return lambda *arguments, **options: cli(*arguments, env={"PYTHONPATH": str(released_source)}, **options)


def serve_postgres(programs, needed):
    if not programs:
        if "CI" in STARTED_WITH:
            pytest.fail(f"CI must test against {needed}, and found none")
        pytest.skip(f"needs {needed}, which .ci/run installs")
    with postgres_server.running(programs=programs) as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    yield from serve_postgres(postgres_server.installed(), "PostgreSQL")


@pytest.fixture
def relay(postgres):
    relay = Relay(postgres.port)
    yield relay
    relay.cut()


@pytest.fixture(scope="session")
def postgres_with_pgvector(request):
    if postgres_server.installed(with_pgvector=True):
        yield request.getfixturevalue("postgres")
    else:
        yield from serve_postgres(None, "PostgreSQL with pgvector")


@pytest.fixture(scope="session")
def postgres_without_pgvector():
    yield from serve_postgres(postgres_server.installed(with_pgvector=False), "PostgreSQL without pgvector")


@pytest.fixture(scope="session")
def embedder_folder():
    """The default model, fetched with the environment that the tests were started in."""
    script = f"from hardwon.meaning.embedder import fetched; print(fetched({Settings().embedder!r}))"
    done = subprocess.run([sys.executable, "-c", script], env=STARTED_WITH, capture_output=True, text=True)
    if done.returncode:
        pytest.skip("needs the embedder from a model hub, which cannot be reached")
    return done.stdout.strip()


@pytest.fixture
def semantic(embedder_folder, monkeypatch):
    monkeypatch.setenv("HARDWON_SEMANTIC", "true")
    monkeypatch.setenv("HARDWON_EMBEDDER", embedder_folder)


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, tmp_path):
    """Where a store may be made, on each engine in turn."""
    if request.param == "sqlite":
        return str(tmp_path / "stores/store.db")
    return request.getfixturevalue("postgres").new_database()
