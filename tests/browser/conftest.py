"""One server and one Chromium for all browser tests. Each test is a new visitor."""

from pathlib import Path

import pytest

from tests.browser.driver import App, Server, chromium, find_chromium


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.browser)
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def browser(missing):
    if not find_chromium():
        missing("Chromium is not on PATH, and EXPLORER_CHROMIUM does not name it")
    with chromium() as started:
        yield started


@pytest.fixture(scope="session")
def server(browser):
    with Server() as started:
        yield started


@pytest.fixture
def visit(browser, server):
    """Open further tabs. The test fails on any traceback, script error or outside request.

    On the shared server a tab is a guest's, with an empty workspace, unless `guest=False`.
    """
    tabs = []

    def new_tab(on=server, **looks):
        is_new_guest = on is server and "context" not in looks
        tabs.append(App(browser, on, **{"guest": is_new_guest} | looks))
        return tabs[-1]

    yield new_tab
    try:
        for tab in tabs:
            tab.check()
    finally:
        for tab in tabs:
            tab.context.close()


@pytest.fixture
def app(visit):
    return visit()
