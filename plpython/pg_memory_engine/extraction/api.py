"""The built-in consolidator: what the speakers of some turns assert, and whom they mention."""

from typing import Any, NamedTuple


class Extraction(NamedTuple):
    statements: list[dict[str, Any]]
    mentions: list[dict[str, Any]]


def extract(turns: list[dict[str, Any]]) -> Extraction:
    """Return the statements and mentions of each turn, which depend on that turn alone."""
    from ..keys import entity_key

    return Extraction(
        [],
        [
            {"turn_id": turn["id"], "name": turn["speaker"], "key": entity_key(turn["speaker"])}
            for turn in turns
            if turn.get("speaker")
        ],
    )
