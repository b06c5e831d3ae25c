"""The Data page's choices, without a browser."""

from datetime import date
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from explorer.datasets.catalogue import Entry
from explorer.ui import hosting
from explorer.ui.navigation import script
from explorer.ui.pages.data import draft
from explorer.ui.widgets.text import safe

APP = Path(__file__).parents[2] / "app.py"
RATINGS = "user,item,rating\na,x,5\na,y,4\nb,x,5\nb,y,2\nc,x,1\n"
ORDERS = "user,item,timestamp\n" + "".join(
    f"u{n % 20},i{n % 53},{1_700_000_000 + 3600 * n}\n" for n in range(900)
)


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
    finish_jobs(page)


def finish_jobs(page):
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
    upload(page, ORDERS)
    first = dataset(page).key
    assert page.selectbox(key="split").value == "date"
    assert page.selectbox(key="split").set_value("random").run() and dataset(page).key != first
    assert page.selectbox(key="split").set_value("date").run() and dataset(page).key == first


FILMS = "item,title,genres\nx,Dal,Soup|Hot\ny,Pie,Sweet\n"


def test_a_refused_file_is_removed_alone(page):
    upload(page, RATINGS)
    upload(page, FILMS, "items", "films.csv")
    good = dataset(page)
    upload(page, RATINGS, "items", "ratings.csv")
    assert "ratings" in page.warning[0].value and dataset(page) is good
    page.button(key="remove_items").click().run()
    assert not page.warning and dataset(page) is good
    page.button(key="remove_items").click().run()
    assert dataset(page).graph.item_table is None


def test_every_change_is_undone_and_redone(page):
    upload(page, RATINGS)
    keys = [dataset(page).key]
    upload(page, FILMS, "items", "films.csv")
    keys.append(dataset(page).key)
    page.selectbox(key="min_rating").set_value(4.0).run()
    last = dataset(page).key
    page.number_input(key="min_degree").set_value(9).run()  # refused, and so the first to be undone
    for key in (last, *reversed(keys)):
        page.button(key="undo_reading").click().run()
        assert dataset(page).key == key and not page.error
    assert page.button(key="undo_reading").disabled
    page.button(key="redo_reading").click().run().button(key="redo_reading").click().run()
    assert (dataset(page).key, page.selectbox(key="min_rating").value) == (last, 4.0)


def test_an_item_table_waits_for_its_interactions(page):
    upload(page, FILMS, "items", "films.csv")
    assert dataset(page).source == "example" and page.button(key="forget_items")
    upload(page, RATINGS)
    assert list(dataset(page).graph.titles) == ["Dal", "Pie"]


def test_another_item_table_keeps_the_tags(page):
    upload(page, RATINGS)
    upload(page, FILMS, "items", "films.csv")
    page.selectbox(key="tags_from").select("category").run()
    upload(page, FILMS.replace("Pie", "Tart"), "items", "new.csv")
    assert (dataset(page).graph.titles[1], dataset(page).graph.links.n_tags) == ("Tart", 3)


def test_a_further_file_has_its_own_questions_columns_and_account(page):
    upload(page, RATINGS)
    friends = "user_id,friend_id,boss,status\na,b,c,ok\nb,c,a,blocked\n"
    upload(page, friends, "user_links", "friends.csv")
    assert "\\-\\-" not in page.warning[0].value
    page.button(key="user_links_answer_0").click().run()
    assert dataset(page).graph.friend_pairs().values.tolist() == [["a", "b"]]
    assert any("1 friendships" in line.value for line in page.markdown)
    page.selectbox(key="user_links_friend_column").select("boss").run()
    assert dataset(page).graph.friend_pairs().values.tolist() == [["a", "c"]]


def test_a_refused_day_leaves_its_box_in_place(page):
    upload(page, ORDERS)
    page.date_input(key="split_day").set_value(date(2023, 11, 14)).run()
    assert "leaves no edges" in page.error[0].value
    page.date_input(key="split_day").set_value(date(2023, 12, 15)).run()
    assert not page.error and dataset(page).split == "2023-12-15"


def test_lists_are_asked_about_kept_side_by_side_and_follow_the_day(page):
    def titles():
        workspace = page.session_state["state"].workspace
        (entry,) = workspace.comparisons(dataset(page))
        return [row.title for row in workspace.comparison(entry).outside]

    upload(page, ORDERS)
    page.date_input(key="split_day").set_value(date(2023, 12, 15)).run()
    page.session_state["state"].choose("compare", "models")  # where nothing starts unasked
    page.switch_page(str(script("compare"))).run()
    for column in ("rank", "priority"):
        upload(page, f"user,item,{column}\nu1,i1,1\nu1,i2,2\n", "compare_lists", "today.csv")
    assert titles() == ["today.csv"]
    page.button(key="lists_answer_0").click().run()
    assert titles() == ["today.csv", "today.csv #2"]
    page.date_input(key="lists_day").set_value(date(2023, 12, 12)).run()
    finish_jobs(page)
    assert dataset(page).split == "2023-12-12" and titles() == ["today.csv", "today.csv #2"]
    page.button(key="remove_lists").click().run()
    assert titles() == ["today.csv"]


def test_a_windows_path_stays_fit_to_copy():
    assert "\u2060" not in safe(r"C:\Users\x")
