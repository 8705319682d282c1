import pytest

from pg_memory_engine.extraction.summary import MAX_WORDS, summarise


def turn(content, role="user", speaker=None):
    return {"role": role, "speaker": speaker, "content": content}


def test_a_short_episode_is_kept_whole_with_who_said_what():
    turns = [turn("Hi. I keep bees.", speaker="Ana"), turn("How many hives?", "assistant")]
    assert summarise(turns) == "Ana: Hi. I keep bees.\nassistant: How many hives?"


def test_a_long_episode_keeps_its_news_and_drops_its_small_talk():
    chatter = [turn("That sounds really great, thanks!", speaker="Ben")] * 40
    news = turn("I adopted a greyhound from the Leeds shelter.", speaker="Ana")
    assert summarise([*chatter, news, *chatter]) == f"Ana: {news['content']}"


@pytest.mark.parametrize(
    "content",
    [
        " ".join(f"Sentence number {n} tells of topic{n}." for n in range(30_000)),
        "word " * 200_000,
        "我的自行车是绿色的。" * 100_000,
        "x" * 1_000_000,
        "```\nprint(1)\n```",
    ],
    ids=["sentences", "no stops", "no spaces", "one word", "only code"],
)
def test_any_turn_gives_a_short_summary(content):
    summary = summarise([turn(content)] * 3)
    assert summary.startswith(f"user: {content[:3]}")
    assert len(summary.split()) <= MAX_WORDS
    assert len(summary) <= 1500
