import pytest

from explorer.workspace import jobs


@pytest.fixture(autouse=True)
def no_job_outlives_its_test():
    yield
    jobs._finish_all()
