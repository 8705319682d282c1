import pytest

from pg_memory_engine.extraction.lookup import Lookup


@pytest.fixture
def made():
    return []


@pytest.fixture
def new_backend(made, tmp_path, monkeypatch):
    monkeypatch.setenv("PG_MEMORY_MODELS", str(tmp_path / "models"))

    def make():
        made.append(1)
        return {"köln": [1, "DE"]}

    return lambda: Lookup("towns", "json", make)


def test_a_table_is_made_once_and_only_when_needed(new_backend, made):
    first, second = new_backend(), new_backend()
    assert not made
    assert first.get("köln") == second.get("köln") == [1, "DE"]
    assert first.get("\ud800") is second.get("\ud800") is None
    assert len(made) == 1


def test_damaged_and_outdated_files_are_replaced(new_backend, made, tmp_path):
    new_backend().get("köln")
    (saved,) = (tmp_path / "models").iterdir()
    saved.write_bytes(b"damaged" * 100)
    saved.with_name("towns--old.sqlite").touch()
    assert new_backend().get("köln") == new_backend().get("köln") == [1, "DE"]
    assert len(made) == 2
    assert list(saved.parent.iterdir()) == [saved]


def test_a_folder_that_cannot_be_written_costs_only_time(new_backend, tmp_path):
    (tmp_path / "models").touch()
    assert new_backend().get("köln") == [1, "DE"]
