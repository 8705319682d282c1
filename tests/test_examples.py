"""The programs in examples/, run as a user would, against a scripted chat endpoint."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pymem_shim import Memory
from tests.support.model_server import ModelServer

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture
def llm(monkeypatch):
    with ModelServer() as endpoint:
        endpoint.script("Noted.")
        monkeypatch.setenv("OPENAI_BASE_URL", endpoint.base_url())
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        yield endpoint


def last_system_prompt(llm):
    return llm.requests[-1].body["messages"][0]["content"]


@pytest.fixture
def run(dsn):
    def run(*command, **options):
        environment = {**os.environ, "PG_MEMORY_DSN": dsn}
        result = subprocess.run(command, capture_output=True, text=True, env=environment, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def test_the_chat_agent_remembers_earlier_sessions_and_this_one(run, llm, db):
    Memory(db).stage("ana", "last-week", "user", "My queen bee is called Matilda.")
    lines = "I bought a smoker.\n\nWhat is my queen bee called?\n"
    assert run(sys.executable, EXAMPLES / "chat_agent.py", "ana", input=lines) == "Noted.\n" * 2
    assert "Matilda" in last_system_prompt(llm)
    assert "smoker" in last_system_prompt(llm)


def test_the_research_agent_reads_only_one_companys_filings(run, llm, db, tmp_path):
    memory = Memory(db)
    memory.add_document("research-desk", "other", "Revenue fell by half.", {"ticker": "ZETA"})
    filing = tmp_path / "q3.txt"
    filing.write_text("Revenue rose 12% on demand for anvils.")
    command = [sys.executable, EXAMPLES / "research_agent.py", "ACME", filing]
    output = run(*command, input="How did sales develop?\n")
    assert "anvils" in last_system_prompt(llm)
    assert "ACME/q3.txt" in last_system_prompt(llm)
    assert "fell" not in last_system_prompt(llm)
    event_id = output.partition("why ")[2].split()[0]
    assert [row.content for row in memory.why("research-desk", event_id)] == [filing.read_text()]


@pytest.mark.skipif(not shutil.which("npm"), reason="Node.js is not installed")
def test_a_turn_staged_from_psql_node_and_python_is_stored_once(run, server, dsn, db, tmp_path):
    node = shutil.copytree(EXAMPLES / "node", tmp_path / "node")
    run("npm", "install", "--prefer-offline", "--no-audit", "--ignore-scripts", cwd=node)
    psql = [server.binary("psql"), "-XAt", "-v", "ON_ERROR_STOP=1", dsn]
    from_psql = run(*psql, "-f", EXAMPLES / "stage_and_recall.sql")
    from_node = run("node", "stage_and_recall.js", cwd=node)

    memory, content = Memory(db), "My café in Köln opens at seven."
    event_id = memory.stage("ana", "monday", "user", content, seq=1)
    assert from_psql == from_node == f"{event_id}\n{content}\n"
    assert len(memory.history("ana", "monday")) == 1
