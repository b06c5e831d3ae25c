import pytest

from explorer.ui import jobs


@pytest.fixture(autouse=True)
def no_job_outlives_its_test():
    yield
    jobs._finish_all()
