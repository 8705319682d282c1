"""A research agent that answers from one company's filings and cites them, in three calls a turn.

    python examples/research_agent.py ACME filings/acme-*.txt

It adds the files, then reads questions from standard input. Adding a file again costs nothing.
`OPENAI_BASE_URL` and `MODEL` choose the language model.
"""

import json
import os
import sys
from pathlib import Path
from uuid import uuid4

from openai import OpenAI

from pymem_shim import Memory

DESK = "research-desk"
INSTRUCTIONS = "Answer only from these passages, and cite each by its document:"


def answer(memory: Memory, llm: OpenAI, session: str, ticker: str, question: str) -> str:
    memory.stage(DESK, session, "user", question)
    found = memory.recall(DESK, question, k=5, kinds=["document"], filter={"ticker": ticker})
    if not found:
        return f"There are no filings for {ticker}."
    passages = [{"document": row.metadata["document_id"], "text": row.content} for row in found]
    completion = llm.chat.completions.create(
        model=os.environ.get("MODEL", "gpt-4.1-mini"),
        messages=[
            {"role": "system", "content": f"{INSTRUCTIONS}\n\n{json.dumps(passages)}"},
            {"role": "user", "content": question},
        ],
    )
    text = completion.choices[0].message.content or ""
    event_id = memory.stage(DESK, session, "assistant", text, recall_id=found[0].recall_id)
    return f"{text}\nSources: pg-memory why {event_id} --namespace {DESK}"


def main(ticker: str, *filings: str) -> None:
    session = str(uuid4())
    with Memory() as memory, OpenAI() as llm:
        for path in map(Path, filings):
            text = path.read_text(encoding="utf-8")
            memory.add_document(DESK, f"{ticker}/{path.name}", text, {"ticker": ticker})
        memory.run_realtime()  # The schedule would do this too, but the first question cannot wait.
        for question in filter(None, map(str.strip, sys.stdin)):
            print(answer(memory, llm, session, ticker, question), flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
