"""Readers for the case files in this folder."""

import json
from pathlib import Path

FOLDER = Path(__file__).parent


def lines(name):
    text = (FOLDER / f"{name}.txt").read_text(encoding="utf-8")
    return [line.replace("\\n", "\n") for line in text.splitlines() if not line.startswith("#")]


def pairs(name):
    return [tuple(line.split(" | ")) for line in lines(name)]


def scenarios():
    """Return the lines of facts.jsonl, and those of updates.txt in the same form."""
    given = (FOLDER / "facts.jsonl").read_text(encoding="utf-8").splitlines()
    return [*map(json.loads, given), *(_scenario(*pair) for pair in pairs("updates"))]


def _scenario(turns, expected):
    def marked(mark):
        return [word[1:] for word in expected.split() if word[0] == mark]

    return {
        "turns": [
            {"role": "user", "content": content, "occurred_at": f"2025-{month:02}-10T12:00:00Z"}
            for month, content in enumerate(turns.split(" >> "), 1)
        ],
        "live": marked("+"),
        "not_live": marked("-"),
        "once": marked("="),
    }
