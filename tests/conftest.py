import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def missing():
    """Skip for want of something that a user's machine may lack, but CI may not."""

    def skip_or_fail(reason):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return skip_or_fail


@pytest.fixture(scope="session")
def real_data(missing):
    folder = os.environ.get("EXPLORER_TEST_DATA")
    if not folder:
        missing("EXPLORER_TEST_DATA does not name the folder of real data sets")
    return Path(folder)
