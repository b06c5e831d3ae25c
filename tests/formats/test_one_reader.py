"""Ordinary files that are easy to misread, in every role."""

import pandas as pd
import pyarrow as pa
import pytest

from explorer.datasets.load import File, load
from explorer.errors import InputError, Note
from explorer.formats.id_lists import read_ids, read_lists
from explorer.formats.options import ChoiceNeeded
from explorer.graph.events import NO_TIME

pytestmark = pytest.mark.filterwarnings("ignore::explorer.errors.Note")

PLAYS = "user,item\nu1,p0\nu1,p1\nu2,p1\nu3,p2\n"
RATINGS = "userId,movieId,rating\n" + "".join(
    f"{user},{movie},{1 + movie % 5}\n"
    for user in range(1, 6)
    for movie in range(user, 30, user + 1)
)


def rows(table):
    return sorted(map(tuple, table.astype("str").to_numpy().tolist()))


def pairs(source, **options):
    return rows(load(source, **options).graph.pairs())


def question(*given, **options):
    with pytest.raises(ChoiceNeeded) as asked:
        load(*given, **options)
    return asked.value


def answered(*given, **options):
    asked = question(*given, **options)
    return load(*given, **options, **{asked.option: asked.answers[0]})


def dated(*times):
    return "user;item;date\n" + "".join(f"a;i{n};{time}\n" for n, time in enumerate(times))


def moments(*times, **options):
    graph = load(dated(*times), **options).graph
    assert graph.dated
    return [None if t == NO_TIME else str(pd.Timestamp(t, unit="us")) for t in graph.times]


@pytest.mark.parametrize(
    ("january", "december"),
    [
        ("3. Jan 2024", "10. Dez 2024"),
        ("3. Januar 2024", "Dienstag, 10. Dezember 2024"),
        ("3 janv. 2024", "10 déc. 2024"),
        ("3 de enero de 2024", "10 de diciembre de 2024"),
        ("3 stycznia 2024", "10 grudnia 2024"),
        ("2024年1月3日", "2024年12月10日"),
        ("Jan 3rd, 2024", "Tue, 10 Dec 2024"),
        ("03.01.24", "10.12.24"),
    ],
)
def test_dates_in_any_language(january, december):
    assert moments(january, december) == ["2024-01-03 00:00:00", "2024-12-10 00:00:00"]


@pytest.mark.parametrize(
    "written",
    [
        "2024-06-20 06:07:24 EDT",
        "Thu Jun 20 12:07:24 CEST 2024",
        "20/Jun/2024:03:07:24 -0700",
        "6/20/2024 10:07:24 AM",
        "20. Juni 2024, 10:07:24 Uhr",
        "Thu Jun 20 2024 15:37:24 GMT+0530 (India Standard Time)",
        "2024-06-20T10:07:24.000Z",
    ],
)
def test_clocks_and_zones(written):
    assert moments(written) == ["2024-06-20 10:07:24"]


@pytest.mark.parametrize(
    "nothing", ["", "NULL", "9999-12-31", "0000-00-00 00:00:00", "1900-01-01", "1970-01-01", "0"]
)
def test_a_blank_or_a_placeholder_is_no_time(nothing):
    assert moments("2024-03-01", nothing, nothing) == ["2024-03-01 00:00:00", None, None]


@pytest.mark.parametrize(
    ("time", "nothing"), [("13.03.2024", "31.12.9999"), ("20240313", "99991231"), ("20240313", "0")]
)
def test_placeholders_in_other_spellings(time, nothing):
    assert moments(time, nothing) == ["2024-03-13 00:00:00", None]


def test_seconds_milliseconds_and_a_zero():
    expected = ["2024-01-01 09:06:40", "2024-01-02 12:53:20", None]
    assert moments("1704100000", "1704200000000", "0") == expected


def test_the_firsts_of_twelve_months_are_asked_about():
    firsts = [f"{month:02}/01/2024" for month in range(1, 13)]
    assert question(dated(*firsts)).option == "date_order"
    assert moments(*firsts, date_order="month-first")[-1] == "2024-12-01 00:00:00"


@pytest.mark.parametrize(
    "text", ["soon", "2024-02-30", "2024-13-01", "yesterday", "10 Dec", "45300", "2024-W03"]
)
def test_unreadable_times_stop_with_a_question(text):
    times = ("2024-03-01", text, "2024-03-02")
    assert f'"{text}" on line 3' in str(question(dated(*times)))
    assert moments(*times, doubts="note")[1] is None
    assert load(dated(*times), time_column="none").graph.times is None


def test_ids_in_a_named_column_are_taken_as_given():
    text = "who,colour\nMeier,Black\nGast,White\nKoch,Black|White\nGuest,Black\nTotal,4\n"
    loaded = load(text, user_column="who", item_column="colour")
    assert list(loaded.graph.item_ids) == ["Black", "Black|White", "White"]
    assert list(loaded.graph.user_ids) == ["Gast", "Guest", "Koch", "Meier"]
    notes = " ".join(loaded.notes)
    assert "--item-separator pipe" in notes and '--drop "who=Guest"' in notes
    assert load("Kunde,Artikel\nMeier,x\nGast,x\nKoch,y\n").graph.n_users == 3


def test_a_change_made_unasked_is_a_note_in_python():
    with pytest.warns(Note, match='1 row dropped: "Guest" is not one user'):
        assert "Guest" in load(PLAYS + "Guest,p0\n").notes[0]


def test_a_stray_byte_does_not_spoil_utf8():
    text = "user,item\na,Crème\nb,Crème\n".encode() + b"b,Caf\xe9\n"
    try:
        loaded = load(text)
    except ChoiceNeeded:  # Some versions of chardet take the text for cp1252, and then we ask.
        loaded = answered(text)
    assert "Crème" in loaded.graph.item_ids


def test_an_absurd_id_is_refused():
    assert pairs(f"user,item\na,{'x' * 32_767}\n")
    for files in (
        {"source": f"user,item\na,x\nb,{'x' * 32_768}\n"},
        {"source": PLAYS, "item_links": f"item,tag\np0,a\np1,{'x' * 32_768}\n"},
    ):
        with pytest.raises(InputError, match=r"line 3 .* 32,768 characters"):
            load(**files)


def test_an_edge_follows_its_latest_rating():
    text = "user,item,rating,time\na,x,1,2\na,x,5,1\na,y,1,1\na,y,5,2\n"
    assert pairs(text, min_rating=4) == [("a", "y")]
    assert pairs("user,item,rating\na,x,5\na,x,1\na,y,4\n", min_rating=4) == [("a", "y")]


def test_an_edge_follows_its_net_quantity():
    loaded = load("user,item,qty\na,x,1\na,x,-1\na,y,2\na,y,3\na,y,-1\nb,x,-1\n")
    assert rows(loaded.graph.pairs()) == [("a", "y")]
    assert (loaded.graph.quantities.tolist(), loaded.account.rows_read) == ([4], 6)


@pytest.mark.parametrize(
    "text",
    [
        "user;item;Amount\na;x;12,50\na;x;-12,50\na;y;3,00\nb;x;-12,50\n",
        "user;item;qty;Total\na;x;1;€12.50\na;x;1;(€12.50)\na;y;1;€3.00\n",
        "user;item;Refunded\na;x;12,50\na;y;0\n",
        "user,item,cancelled_at\na,x,2024-01-02\na,y,\n",
    ],
)
def test_refunds_are_asked_about(text):
    assert rows(answered(text).graph.pairs()) == [("a", "y")]


def test_a_returned_quantity_is_taken_off():
    graph = load("user,item,qty,Returned qty\na,x,2,2\na,y,3,1\n").graph
    assert (list(graph.item_ids), graph.quantities.tolist()) == (["y"], [2])
    assert pairs("user,item,Returned qty\na,x,2\na,y,0\n") == [("a", "y")]


@pytest.mark.parametrize("name", ["weight", "visits", "hours", "play_count", "Aufrufe"])
def test_counts_are_not_ratings(name):
    header = f"user,item,{name}" if name != "Aufrufe" else "Hörer,Lied,Aufrufe"
    graph = load(f"{header}\na,x,1\na,y,352698\nb,x,40\nc,x,2\n").graph
    assert graph.ratings is None and graph.quantities.tolist() == [1, 352_698, 40, 2]


def test_a_short_scale_stays_a_rating():
    assert load("user,item,weight\na,x,1\na,y,5\n").graph.ratings.tolist() == [1, 5]


def test_frames_that_speak_arrow():
    columns = {"user": ["a", "a", "b"], "item": ["x", "y", "x"], "rating": [5, 1, 4]}
    expected = load(pd.DataFrame(columns)).graph.digest
    assert load(pa.table(columns)).graph.digest == expected
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame(columns, schema_overrides={"item": polars.Categorical})
    assert load(frame).graph.digest == expected
    assert read_ids(frame, pd.Index(["x", "y"])) == ["x", "y", "x"]


@pytest.mark.parametrize("role", ["items", "user_links", "item_links"])
@pytest.mark.parametrize("header", [True, False])
def test_the_interactions_in_another_box_are_asked_about(role, header):
    readings, wrong = {}, RATINGS if header else RATINGS.partition("\n")[2]
    assert "-option" in str(question(RATINGS, **{role: wrong}, readings=readings))
    assert readings[role].error and len(readings[role].columns) == 3
    assert readings["data"].error is None


def test_other_datas_items_are_asked_about_or_shown():
    books = "".join(f"{n},Book {n}\n" for n in range(1, 30))
    assert "other data" in str(question(RATINGS, "book_id,title\n" + books))
    assert '1 is "Book 1"' in load(RATINGS, "id,title\n" + books).notes[-1]
    assert "column of users" in str(question(RATINGS, "userId,name\n" + books))


@pytest.mark.parametrize(
    ("column", "yes", "no"),
    [
        ("status", "accepted", "blocked"),
        ("accepted", "true", "false"),
        ("is_blocked", "0", "1"),
        ("deleted_at", "", "2024-01-05"),
    ],
)
def test_blocked_users_are_not_friends(column, yes, no):
    friends = f"user_id,friend_id,{column}\nu1,u2,{yes}\nu1,u3,{no}\n"
    assert rows(answered(PLAYS, user_links=friends).graph.friend_pairs()) == [("u1", "u2")]


@pytest.mark.parametrize(
    "friends",
    [
        'u1,"u2, u3"\n',
        "user,friends\nu1,u2|u3\n",
        "user,friend1,friend2\nu1,u2,u3\n",
        '{"u1": ["u2", "u3"]}\n',
        ",u1,u2,u3\nu1,0,1,1\nu2,1,0,0\nu3,1,0,0\n",
    ],
)
def test_several_friends_in_a_row(friends):
    assert rows(load(PLAYS, user_links=friends).graph.friend_pairs()) == [
        ("u1", "u2"),
        ("u1", "u3"),
    ]


@pytest.mark.parametrize(
    "tags",
    [
        "item,Action,Comedy,Drama\np0,1,0,0\np1,0,1,1\np2,0,0,0\n",
        "item,title,Action,Comedy,Drama\np0,One,x,,\np1,Two,,x,x\n",
        "item,year,Action,Comedy,Drama\np0,1999,1,0,0\np1,2001,0,1,1\n",
        "item,tag1,tag2\np0,Action,\np1,Comedy,Drama\n",
        'p0,Action\np1,"Comedy, Drama"\n',
        "item,genres\np0,['Action']\np1,\"['Comedy', 'Drama']\"\n",
        "p0: Action\np1: Comedy, Drama\n",
        '{"p0": ["Action"], "p1": ["Comedy", "Drama"]}\n',
    ],
)
def test_several_tags_in_a_row(tags):
    expected = [("p0", "Action"), ("p1", "Comedy"), ("p1", "Drama")]
    assert rows(load(PLAYS, item_links=tags).graph.tag_pairs()) == expected


def test_ticks_with_no_header_are_not_tags():
    assert question(PLAYS, item_links="p0,1,0,0\np1,0,1,1\n").option == "item_links_option"


@pytest.mark.parametrize(
    "friends", ["user,friend,since\nu1,u2,2024-02-01\n", "since,friend,user\n2024-02-01,u2,u1\n"]
)
def test_links_keep_their_times(friends):
    plays = "user,item,date\nu1,p0,2024-01-01\nu2,p0,2024-03-01\n"
    links = load(plays, user_links=friends).graph.links
    assert links.friend_times.tolist() == [pd.Timestamp("2024-02-01").value // 1000]


def test_a_companions_columns_can_be_chosen():
    tags = "item,genre,mood\np0,Jazz,calm\n"
    loaded = load(PLAYS, item_links=tags, item_links_option={"tag_column": "mood"})
    assert list(loaded.graph.links.tag_ids) == ["calm"]
    assert loaded.options.words() == ["--item-links-option", "tag-column=mood"]
    with pytest.raises(InputError, match="takes NAME=VALUE"):
        load(PLAYS, item_links=tags, item_links_option="colour=red")


def test_a_test_file_with_swapped_columns_is_asked_about():
    assert "swapped" in str(question(PLAYS, test="p2,u1\np0,u2\n"))


def lists_in(source):
    return {
        name: dict(t.groupby("user")["item"].agg(" ".join))
        for name, t in read_lists(source).items()
    }


@pytest.mark.parametrize(
    "source",
    [
        "user,item,ranking_score\na,y2,0.2\na,x1,0.9\nb,y2,0.5\n",
        "user,item,score_rank\na,y2,2\na,x1,1\nb,y2,1\n",
        "uid,iid,r_ui,est\na,y2,5,3.1\na,x1,1,4.5\nb,y2,1,2\n",
        '{"a": ["x1", "y2"], "b": ["y2"]}\n',
        {"a": {"y2": 0.1, "x1": 0.7}, "b": {"y2": 0.3}},
        'user,items\na,"x1, y2"\nb,y2\n',
        "customer_id,prediction\na,x1 y2\nb,y2\n",
        "user,recs\na,\"[('x1', 0.9), ('y2', 0.8)]\"\nb,\"[('y2', 0.1)]\"\n",
        "user,rec_1,rec_2\na,x1,y2\nb,y2,\n",
        "user,1,2\na,x1,y2\nb,y2,\n",
        pd.DataFrame({"user": ["a", "b"], "items": [["x1", "y2"], ["y2"]]}),
        File("a.csv", b"user,item,far\na,y2,.9\na,x1,.2\nb,y2,.1\n", ("rank-column=far",)),
    ],
)
def test_lists_come_best_first(source):
    assert lists_in(source) == {"": {"a": "x1 y2", "b": "y2"}}


def test_lists_say_how_they_were_sorted():
    with pytest.warns(Note, match='"ranking_score", highest first'):
        read_lists("user,item,ranking_score\na,y,2\na,x,9\n")


@pytest.mark.parametrize("name", ["ranking", "distance", "rating"])
def test_an_unclear_order_is_asked_about(name):
    with pytest.raises(ChoiceNeeded, match=f"--lists-option: score-column={name}"):
        read_lists(f"user,item,{name}\na,y,0.2\na,x,0.9\n")


def test_two_algorithms_are_two_sets_of_lists():
    text = "user,rank,item,{}\na,1,x,als\na,1,y,knn\na,2,y,als\na,2,z,knn\n"
    assert lists_in(text.format("algorithm")) == {"als": {"a": "x y"}, "knn": {"a": "y z"}}
    with pytest.raises(ChoiceNeeded, match="list-column=arm"):
        read_lists(text.format("arm"))


@pytest.mark.parametrize(
    "text",
    [
        "p0, p1, p2",
        "p0;p1;p2\n",
        "p0 p1 p2\n",
        "p0\np1, p2\n",
        '"p0","p1","p2"',
        '["p0", "p1", "p2"]',
    ],
)
def test_several_ids_on_a_line_of_a_filter(text):
    assert read_ids(File("a.txt", text.encode()), pd.Index(["p0", "p1", "p2"])) == [
        "p0",
        "p1",
        "p2",
    ]


def test_a_filters_line_is_split_among_unknown_ids_but_never_within_a_known_one():
    known = pd.Index(["p0", "p1", "Mug, blue"])
    assert read_ids(File("a.txt", b"p0,gone,sold"), known) == ["p0", "gone", "sold"]
    assert read_ids(File("a.txt", b"Mug, blue\np0, p1\n"), known) == ["Mug, blue", "p0", "p1"]


def test_a_filter_with_two_columns_of_ids_is_asked_about():
    file, known = File("a.csv", b"p0,p1\np2,p3\n"), pd.Index(["p0", "p1", "p2", "p3"])
    with pytest.raises(ChoiceNeeded, match="format=baskets"):
        read_ids(file, known)
    assert read_ids(file.choosing(format="baskets"), known) == list(known)
