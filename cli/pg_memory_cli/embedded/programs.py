"""Running other programs, as the caller or as the server's user."""

import os
import pwd
import subprocess
from pathlib import Path
from typing import Any

from pg_memory_cli.errors import CommandError

SERVER_USER = "pg_memory"


def run(*command: str | Path, **options: Any) -> str:
    """Run a program and return its output, which is shown only if it fails."""
    result = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", **options
    )
    if result.returncode:
        output = (result.stdout + result.stderr).strip().splitlines()
        raise CommandError("\n".join([f"{Path(command[0]).name} failed:", *output[-20:]]))
    return str(result.stdout)


def server_account() -> pwd.struct_passwd | None:
    """Return the account that root runs the server as. Anyone else runs it as themselves.

    It is not ``nobody``: every service that runs as that account could then connect.
    """
    if os.geteuid() != 0:
        return None
    try:
        return pwd.getpwnam(SERVER_USER)
    except KeyError:
        options = ["--system", "--user-group", "--home-dir=/nonexistent", "--shell=/bin/false"]
        # The look-up below decides: useradd also fails when a concurrent run got there first.
        result = subprocess.run(["/usr/sbin/useradd", *options, SERVER_USER], capture_output=True)
    try:
        return pwd.getpwnam(SERVER_USER)
    except KeyError:
        raise CommandError(
            f"could not create the system user {SERVER_USER}: {result.stderr.decode()}"
        ) from None


def as_server() -> dict[str, Any]:
    """Return the subprocess options that run a program as the server's user."""
    account = server_account()
    if account is None:
        return {}
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": [], "cwd": "/"}


def server_can_reach(folder: Path) -> bool:
    return subprocess.run(["test", "-x", folder], **as_server()).returncode == 0


def make_shared_folder(folder: Path) -> Path:
    """Create what is missing of a path, open to the server's user whatever the umask."""
    if not folder.is_dir():
        make_shared_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        if server_account():
            folder.chmod(0o755)
    return folder


def make_private_folder(folder: Path) -> Path:
    """Create a folder that belongs to the server's user and is closed to everyone else."""
    make_shared_folder(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)
    account = server_account()
    owner = account.pw_uid if account else os.geteuid()
    if folder.is_symlink() or folder.lstat().st_uid not in (owner, os.geteuid()):
        raise CommandError(f"{folder} belongs to another user")
    folder.chmod(0o700)
    if account:
        os.chown(folder, account.pw_uid, account.pw_gid)
    return folder
