import pytest

from explorer.workspace import jobs


@pytest.fixture(autouse=True)
def no_job_outlives_its_test():
    yield
    jobs._finish_all()


@pytest.fixture(autouse=True)
def nothing_fails_unexpectedly(caplog):
    """A view's failure becomes a message on the page and a line in the log, not an exception."""
    yield
    assert not [record.exc_text for record in caplog.get_records("call") if record.exc_info]
