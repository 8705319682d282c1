"""A chat agent that remembers its user from one run to the next, in three calls a turn.

    python examples/chat_agent.py ana

It reads lines from standard input. `OPENAI_BASE_URL` and `MODEL` choose the language model.
"""

import os
import sys
from uuid import uuid4

from openai import OpenAI

from pymem_shim import Memory

INSTRUCTIONS = "You are a helpful assistant. This is what you remember about the user:"


def reply(memory: Memory, llm: OpenAI, user: str, session: str, message: str) -> str:
    memory.stage(user, session, "user", message)
    context = memory.context(user, message, session)
    completion = llm.chat.completions.create(
        model=os.environ.get("MODEL", "gpt-4.1-mini"),
        messages=[
            {"role": "system", "content": f"{INSTRUCTIONS}\n\n{context.prompt}"},
            {"role": "user", "content": message},
        ],
    )
    answer = completion.choices[0].message.content or ""
    memory.stage(user, session, "assistant", answer, recall_id=context.recall_id)
    return answer


def main(user: str) -> None:
    session = str(uuid4())
    with Memory() as memory, OpenAI() as llm:
        for message in filter(None, map(str.strip, sys.stdin)):
            print(reply(memory, llm, user, session, message), flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
