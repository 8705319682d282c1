"""The entry point. It works without the command's extras, to say which one is missing."""

import sys

EXTRA_OF_MODULE = {
    "alembic": "cli",
    "rich": "cli",
    "sqlalchemy": "cli",
    "typer": "cli",
    "filelock": "embedded",
    "psutil": "embedded",
    "rattler": "embedded",
    "uv": "embedded",
    "mcp": "mcp",
}


def run() -> None:
    try:
        from pg_memory_cli.main import main

        main()
    except ModuleNotFoundError as error:
        extra = EXTRA_OF_MODULE.get((error.name or "").partition(".")[0])
        if extra is None:
            raise
        advice = ", or pg-memory[embedded] to have a server too" if extra == "cli" else ""
        sys.exit(f"error: this needs the `{extra}` extra: install pg-memory[{extra}]{advice}")


if __name__ == "__main__":
    run()
