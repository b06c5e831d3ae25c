"""The Data page's choices, without a browser."""

from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from explorer.datasets.catalogue import Entry
from explorer.ui import hosting
from explorer.ui.navigation import script
from explorer.ui.pages.data import draft

APP = Path(__file__).parents[2] / "app.py"
RATINGS = "user,item,rating\na,x,5\na,y,4\nb,x,5\nb,y,2\nc,x,1\n"


@pytest.fixture
def page(monkeypatch, tmp_path):
    monkeypatch.setenv("EXPLORER_HOME", str(tmp_path))
    monkeypatch.setattr(draft, "PATIENCE", 60)  # so that a run ends with its reading done
    app = AppTest.from_file(APP, default_timeout=120).run()
    yield app.switch_page(str(script("data"))).run()
    assert not app.exception


def upload(page, text, key="interactions", name="mine.csv"):
    box = next(box for box in page.file_uploader if box.key.startswith(key))
    box.set_value((name, text.encode(), "text/csv")).run()
    for job in page.session_state["state"].jobs.under():
        job.wait()
    page.run()


def dataset(page):
    return page.session_state["state"].dataset


def test_each_choice_changes_the_graph_and_the_command_that_repeats_it(page):
    upload(page, RATINGS)
    upload(page, "item,title\nx,Dal\ny,Pie\n", "items", "titles.csv")
    assert list(dataset(page).graph.titles) == ["Dal", "Pie"]
    page.number_input(key="min_degree").set_value(2).run()
    assert list(dataset(page).graph.user_ids) == ["a", "b"]
    page.number_input(key="min_degree").set_value(0).run()
    page.selectbox(key="min_rating").set_value(4.0).run()
    assert dataset(page).graph.n_edges == 3
    assert dataset(page).words == ("mine.csv", "--items", "titles.csv", "--min-rating", "4.0")


def test_choosing_the_item_column_as_the_user_swaps_them(page):
    upload(page, RATINGS)
    page.selectbox(key="user_column").select("item").run()
    assert list(dataset(page).graph.user_ids) == ["x", "y"]


def test_a_failed_load_loses_nothing_and_can_be_undone(page):
    upload(page, RATINGS)
    before = dataset(page)
    page.number_input(key="min_degree").set_value(9).run()
    assert "No edge is left" in page.error[0].value and dataset(page) is before
    page.number_input(key="min_degree").set_value(2).run()
    assert not page.error and dataset(page).graph.n_edges == 4
    before = dataset(page)
    upload(page, "\n", name="mine.csv")
    assert "is empty" in page.error[0].value and dataset(page) is before


def test_a_question_is_answered_with_a_button(page):
    upload(page, "user,item,date\na,x,01/02/2024\na,y,02/01/2024\n")
    assert "day or the month" in page.warning[0].value and dataset(page).source == "example"
    page.button(key="answer_1").click().run()
    assert dataset(page).graph.times.argmax() == 1


def test_visitors_cannot_start_a_download(page, monkeypatch):
    monkeypatch.setattr(Entry, "fetch", lambda *_: pytest.fail("nothing was asked for"))
    page.segmented_control(key="source").set_value("catalogue").run()
    assert not page.button(key="fetch").disabled
    monkeypatch.setattr(hosting, "is_shared", lambda: True)
    assert page.run().button(key="fetch").disabled


def test_a_catalogue_set_brings_its_test_edges(page, monkeypatch, tmp_path):
    files = [tmp_path / "train.txt", tmp_path / "test.txt"]
    files[0].write_text("0 1 2 3\n1 2\n")
    files[1].write_text("1 3\n")
    monkeypatch.setattr(Entry, "fetch", lambda *_: files)
    page.segmented_control(key="source").set_value("catalogue").run()
    page.radio(key="entry").set_value("gowalla").run().button(key="fetch").click().run()
    assert (dataset(page).words, dataset(page).test.n_edges) == (("gowalla",), 1)
    assert page.selectbox(key="split").value == "published"


def test_a_test_file_becomes_the_graphs_test(page):
    upload(page, RATINGS)
    upload(page, "user,item\nc,y\n", "test", "later.csv")
    assert dataset(page).test.pairs().values.tolist() == [["c", "y"]]
    assert dataset(page).words == ("mine.csv", "--test", "later.csv")


def test_coming_back_to_the_usual_split_brings_back_its_runs(page):
    rows = (f"u{n % 20},i{n % 53},{1_700_000_000 + 3600 * n}" for n in range(900))
    upload(page, "\n".join(["user,item,timestamp", *rows]))
    first = dataset(page).key
    assert page.selectbox(key="split").value == "date"
    assert page.selectbox(key="split").set_value("random").run() and dataset(page).key != first
    assert page.selectbox(key="split").set_value("date").run() and dataset(page).key == first
