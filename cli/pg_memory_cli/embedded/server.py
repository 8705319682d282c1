"""One PostgreSQL cluster in one folder, reachable only through a socket that its owner can open."""

import hashlib
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

import psutil
import psycopg
from filelock import FileLock

import pg_memory_engine
from pg_memory_cli.embedded import programs
from pg_memory_cli.embedded.runtime import Runtime
from pg_memory_cli.errors import CommandError

DATABASE = "memory"
SUPERUSER = "postgres"
PORT = 5432
SETTINGS_FILE = "pg_memory.conf"
ENGINE = Path(pg_memory_engine.__file__).parent
# libpq's variables would misdirect pg_cron's connections, and Python's would misdirect PL/Python.
CALLERS_OWN = re.compile(r"PG[A-Z]+|PYTHON.*|VIRTUAL_ENV|CONDA_.*|LC_.*|LANG.*|XDG_.*|HF_HOME")


def cache_folder() -> Path:
    """Return where to keep downloads that cannot be kept in a home."""
    if os.geteuid() == 0:
        return Path("/var/cache/pg_memory")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pg_memory"


class Server:
    """``settings`` and ``environment`` are added to the defaults at the next start."""

    def __init__(self, home: Path, runtime: Runtime | None = None) -> None:
        self.home = home
        self.data = home / "data"
        # Present once the cells were scheduled. It names the socket folder that the jobs use.
        self.scheduled = home / "scheduled"
        self.log = home / "server.log"
        self.settings: dict[str, str] = {}
        self.environment: dict[str, str] = {}
        self._runtime = runtime

    # Where things are

    @cached_property
    def _name(self) -> str:
        return hashlib.sha256(os.fsencode(self.home)).hexdigest()[:16]

    @property
    def _mark(self) -> str:
        """The argument by which this home's postmaster is told from any other process."""
        return f"--cluster_name=pg_memory-{self._name}"

    @cached_property
    def _reachable(self) -> bool:
        return programs.server_can_reach(programs.make_shared_folder(self.home))

    def _suits(self, longest: int) -> bool:
        """Tell whether the home's path is open to the server, short, and safe in a makefile."""
        return self._reachable and bool(
            re.fullmatch(rf"[\w./+-]{{1,{longest}}}", str(self.home), re.A)
        )

    @cached_property
    def downloads(self) -> Path:
        """The folder for what can be installed again: runtime, engine and models."""
        return self.home if self._suits(longest=150) else cache_folder() / self._name

    @cached_property
    def runtime(self) -> Runtime:
        shared = os.environ.get("PG_MEMORY_RUNTIME")
        return self._runtime or Runtime(Path(shared or self.downloads / "runtime").absolute())

    @cached_property
    def socket_folder(self) -> Path:
        # A socket's path is limited to 107 bytes.
        return (
            self.home / "run" if self._suits(longest=85) else Path(f"/tmp/pg_memory-{self._name}")
        )

    def dsn(self, database: str = DATABASE, user: str = SUPERUSER) -> str:
        # The socket's folder is a parameter: Go's drivers refuse one in the host's place.
        where = f"host={quote(str(self.socket_folder))}&port={PORT}"
        return f"postgresql://{quote(user, safe='')}@/{quote(database, safe='')}?{where}"

    def lock(self) -> FileLock:
        return FileLock(programs.make_shared_folder(self.home) / ".lock")

    # Lifecycle

    def postmaster(self) -> psutil.Process | None:
        """Return the running server. A pid file may outlive a reboot, or be a copy of another's."""
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            pid = int((self.data / "postmaster.pid").read_text().partition("\n")[0])
            process = psutil.Process(pid)
            if self._mark in process.cmdline():
                return process
        return None

    def create(self) -> None:
        """Create the cluster unless it exists. It is renamed into place only when whole."""
        if self.data.exists():
            return
        self.scheduled.unlink(missing_ok=True)
        draft = self.home / "data.new"
        shutil.rmtree(draft, ignore_errors=True)
        with self._opened(programs.make_private_folder(draft)) as (path, descriptors):
            programs.run(
                *(self.runtime.binary("initdb"), "--pgdata", path, "--username", SUPERUSER),
                *("--encoding=UTF8", "--locale=C", "--data-checksums"),
                *("--locale-provider=builtin", "--builtin-locale=C.UTF-8"),
                *("--auth-local=trust", "--auth-host=scram-sha-256"),
                *(["--no-sync"] if self.settings.get("fsync") == "off" else []),
                env=self._environment(),
                pass_fds=descriptors,
                **programs.as_server(),
            )
        with (draft / "postgresql.conf").open("a") as file:
            file.write(f"include '{SETTINGS_FILE}'\n")
        draft.rename(self.data)

    def start(self) -> None:
        """Start the server unless it runs, and wait until it accepts connections."""
        if self.postmaster():
            return
        programs.make_private_folder(self.socket_folder)
        programs.make_private_folder(self.downloads / "models")
        self._write_settings()
        self.log.touch(mode=0o600)
        with self._opened(self.data) as (path, descriptors), self.log.open("ab") as log:
            result = subprocess.run(
                [
                    self.runtime.binary("pg_ctl"),
                    "start",
                    "-D",
                    path,
                    "-o",
                    self._mark,
                    "-s",
                    "-t",
                    "600",
                ],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self._environment(),
                pass_fds=descriptors,
                **programs.as_server(),
            )
        if result.returncode:
            tail = programs.run("tail", "--lines=10", self.log)
            raise CommandError(f"the server did not start. The end of {self.log}:\n{tail}")
        (self.home / "dsn").write_text(self.dsn())

    def ensure_database(self) -> None:
        with psycopg.connect(self.dsn("postgres"), autocommit=True) as db:
            if not db.execute("SELECT FROM pg_database WHERE datname = %s", [DATABASE]).rowcount:
                db.execute(f"CREATE DATABASE {DATABASE}")

    def stop(self, immediate: bool = False) -> bool:
        """Stop the server, and tell whether it ran. ``immediate`` leaves it to crash recovery."""
        postmaster = self.postmaster()
        if postmaster is None:
            return False
        postmaster.send_signal(signal.SIGQUIT if immediate else signal.SIGINT)
        deadline = time.monotonic() + 120
        while self.postmaster():
            if time.monotonic() > deadline:
                raise CommandError(f"the server is still shutting down: see {self.log}")
            time.sleep(0.02)
        with suppress(OSError):
            self.socket_folder.rmdir()
        return True

    def restart(self) -> None:
        self.stop()
        self.start()

    def copy_engine(self, source: Path = ENGINE) -> bool:
        """Give the server a copy of the engine that it can read, and tell whether it changed."""
        files = sorted(p for p in source.rglob("*") if p.is_file() and p.suffix != ".pyc")
        contents = {path.relative_to(source): path.read_bytes() for path in files}
        digest = hashlib.sha256(repr(contents).encode()).hexdigest()
        folder = self.downloads / "engine"
        record = folder / "digest"
        if record.exists() and record.read_text() == digest:
            return False
        shutil.rmtree(folder, ignore_errors=True)
        for name, content in contents.items():
            copy = folder / source.name / name
            programs.make_shared_folder(copy.parent)
            copy.write_bytes(content)
            copy.chmod(0o644)
        subprocess.run(
            [self.runtime.binary("python"), "-Im", "compileall", "-qq", folder], umask=0o022
        )
        record.write_text(digest)
        return True

    # How the server runs

    @contextmanager
    def _opened(self, folder: Path) -> Iterator[tuple[str, list[int]]]:
        """Yield a path to a folder that works for the server's user, and descriptors to pass on.

        Under a folder that only root may enter, the server is handed an open descriptor, so the
        data stays in the home and nobody's permissions need to be loosened.
        """
        if self._suits(longest=500):
            yield str(folder), []
            return
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            yield f"/proc/self/fd/{descriptor}", [descriptor]
        finally:
            os.close(descriptor)

    def _environment(self) -> Mapping[str, str]:
        inherited = {k: v for k, v in os.environ.items() if not CALLERS_OWN.fullmatch(k)}
        models = str(self.downloads / "models")
        return {
            "PG_MEMORY_MODELS": models,
            **inherited,
            "HOME": models,
            "TMPDIR": "/tmp",
            "LANG": "C.UTF-8",
            "PYTHONHOME": str(self.runtime.prefix),
            "PYTHONPATH": str(self.downloads / "engine"),
            "PYTHONNOUSERSITE": "1",
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "TOKENIZERS_PARALLELISM": "false",
            **self.environment,
        }

    def _write_settings(self) -> None:
        megabytes = psutil.virtual_memory().total >> 20
        settings = {
            "listen_addresses": "",
            "port": str(PORT),
            "unix_socket_directories": str(self.socket_folder),
            "shared_buffers": f"{min(max(megabytes // 8, 128), 4096)}MB",
            "maintenance_work_mem": f"{min(max(megabytes // 32, 64), 1024)}MB",
            "work_mem": "16MB",
            "max_wal_size": "2GB",
            "random_page_cost": "1.1",
            "jit": "off",
            "client_connection_check_interval": "1s",
            "shared_preload_libraries": "pg_cron" if self.runtime.has_cron else "",
            "cron.database_name": DATABASE,
            "cron.host": str(self.socket_folder),
            "cron.log_statement": "off",
            # Statements, their parameters and error details hold what people said.
            "log_min_error_statement": "panic",
            "log_parameter_max_length": "0",
            "log_error_verbosity": "terse",
            "log_checkpoints": "off",
            **self.settings,
        }
        lines = ["# Written at every start. Use ALTER SYSTEM to override a setting."]
        lines += [f"{name} = '{value}'" for name, value in settings.items()]
        # Created anew, so that root follows no link that the server's user may have put there.
        (self.data / SETTINGS_FILE).unlink(missing_ok=True)
        with (self.data / SETTINGS_FILE).open("x") as file:
            os.fchmod(file.fileno(), 0o644)
            file.write("\n".join(lines) + "\n")
