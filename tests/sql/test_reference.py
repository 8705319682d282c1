from tests import reference


def test_the_sql_reference_is_current(shared_db):
    assert reference.PAGE.read_text("utf-8") == reference.page(shared_db), "run `make docs`"
