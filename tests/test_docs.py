"""Runs the SQL and Python blocks of each page, in order, on a database of the page's own.

A block that cannot run there has `<!-- not run -->` on the line before it.
"""

import re
import subprocess
from itertools import groupby
from pathlib import Path
from textwrap import dedent

import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(
    r"(?P<skip><!-- not run -->\s*)?^ *```(?P<language>\w*)[^\n]*\n(?P<code>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)


def runnable_blocks(page):
    """Each block's language, the number of lines before its code, and the code."""
    text = page.read_text()
    return [
        (block["language"], text.count("\n", 0, block.start("code")), dedent(block["code"]))
        for block in BLOCK.finditer(text)
        if block["language"] in ("sql", "python") and not block["skip"]
    ]


PAGES = [p for p in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if runnable_blocks(p)]


def joined(blocks):
    """One script in which every line has the number that it has on the page."""
    script = ""
    for _, line, code in blocks:
        script += "\n" * (line - script.count("\n")) + code
    return script


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_on_the_page_runs(page, server, dsn, tmp_path, monkeypatch):
    monkeypatch.setenv("PG_MEMORY_DSN", dsn)
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    monkeypatch.setenv("PGOPTIONS", "-c search_path=public,extensions")  # pgvector, on any route
    monkeypatch.chdir(tmp_path)
    psql = [server.binary("psql"), "-X", "-v", "ON_ERROR_STOP=1", "-f", "-", dsn]
    names = {"__name__": "__main__"}
    for language, blocks in groupby(runnable_blocks(page), key=lambda block: block[0]):
        if language == "python":
            exec(compile(joined(blocks), page, "exec"), names)
        else:
            result = subprocess.run(psql, input=joined(blocks), capture_output=True, text=True)
            assert result.returncode == 0, f"{page.name}: {result.stderr}"
