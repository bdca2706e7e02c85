"""A throwaway PostgreSQL on loopback, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg

INSTALLED_BY_CI = Path("/opt/hardwon-postgres/bin")


def programs():
    """The folder of `initdb`, or None."""
    on_path = [Path(found).resolve().parent for found in [shutil.which("initdb")] if found]
    places = [INSTALLED_BY_CI, *on_path, *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)]
    return next((place for place in places if (place / "initdb").exists()), None)


class Server:
    def __init__(self, folder, options):
        self.folder, self.options = Path(folder), options
        # It refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(folder, self.user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")

    def start(self):
        options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1 -c max_connections=200 {self.options}"
        self._run("pg_ctl", "-w", "-l", self.folder / "log", "-o", options, "start")

    def stop(self, mode="fast"):
        """The mode `immediate` is a crash."""
        self._run("pg_ctl", "-w", "-m", mode, "stop")

    def url(self, database="postgres"):
        return f"postgresql://postgres:not-a-real-password@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {(name := f'test_{uuid.uuid4().hex}')}")
        return self.url(name)

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)


@contextmanager
def running(options="-c fsync=off"):
    with tempfile.TemporaryDirectory(prefix="hardwon-postgres-", dir="/tmp") as folder:
        server = Server(folder, options)
        server.start()
        try:
            yield server
        finally:
            if (server.folder / "data/postmaster.pid").exists():
                server.stop("immediate")
