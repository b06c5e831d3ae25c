import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageColor

import explorer
from explorer.maps.colours import PALETTE
from explorer.maps.mapper import Mapper
from explorer.maps.pictures import map_svg
from explorer.maps.settling import Series, settling_of
from explorer.maps.view import frame_data
from explorer.packing import pack
from tests.maps.islands import CPU, KINDS, islands, long_tail

MARKUP = '</script><b>&"\x01'


@pytest.fixture(scope="module")
def run():
    graph = islands(category=lambda n: (MARKUP, *KINDS)[n % 6])[0]
    return explorer.train(graph, split="random", steps=20)


def test_the_command_writes_every_node_with_its_place_and_region(run, command):
    explorer.save_run(run, "run")
    assert command("export", "run", "--map", "map.parquet")[0] == 0
    table = pd.read_parquet("map.parquet")
    assert list(table) == ["kind", "id", "x", "y", "region"]
    assert table.groupby("kind")["id"].agg(list).to_dict() == {
        "item": run.data.item_ids.tolist(),
        "user": run.data.user_ids.tolist(),
    }
    pd.testing.assert_frame_equal(table, explorer.map_of(run).table())
    assert table["region"].nunique() > 1 and np.isfinite(table[["x", "y"]]).all().all()
    status, _, errors = command("export", "run", "--map", "map.gif")
    assert status and ".html, .png, .svg or .parquet" in errors


def test_pictures_hold_every_node_and_text_as_text(run):
    flat = explorer.map_of(run)
    picture = ElementTree.fromstring(flat.contents("svg"))
    dots = sum(path.get("d").count("M") for path in picture.findall(".//{*}path"))
    assert dots == 600 + 7  # with the legend's
    assert '</script><b>&" ' in [text.text for text in picture.findall(".//{*}text")]
    colours = {
        colour for _, colour in Image.open(io.BytesIO(flat.contents("png"))).getcolors(1 << 24)
    }
    assert {ImageColor.getrgb(colour) for colour in PALETTE[:6]} <= colours


def test_a_picture_leaves_out_untrained_items_and_draws_popular_ones_larger():
    graph, vectors = long_tail()
    picture = ElementTree.fromstring(map_svg(Mapper(graph, CPU).settle(vectors), ""))
    paths = picture.findall(".//{*}path")
    widths = [float(p.get("stroke-width")) for p in paths for _ in range(p.get("d").count("M"))]
    assert len(widths) == 120 + 840 and widths.count(min(widths)) == 600


def test_a_run_shows_its_map_in_a_notebook_if_it_has_one(run):
    assert "<iframe" in run._repr_html_() and "</script>" not in run._repr_html_()
    without = explorer.train(run.data, "popularity")
    assert "<iframe" not in without._repr_html_()
    with pytest.raises(explorer.InputError, match="no map"):
        explorer.map_of(without)


def test_a_frame_is_at_most_eight_bytes_a_point():
    graph, vectors = islands(users=3000, items=1200)
    model = explorer.train(graph, steps=1, dimensions=12, layers=0, split="random").model
    model.user_vectors.data, model.item_vectors.data = vectors
    assert len(pack(frame_data(settling_of(model).work()))) <= 8 * 4200


def test_a_map_that_is_stopped_goes_on_later(run):
    fresh, told = explorer.train(run.data, steps=2, refit=False), []
    with pytest.raises(ZeroDivisionError):
        explorer.map_of(fresh, watch=lambda done: told.append(done) or 1 / (done < 0.5))
    assert explorer.map_of(fresh, watch=told.append).map.settled
    assert told == sorted(set(told)) and told[-1] == 1


def test_maps_worked_out_in_spells_are_those_worked_out_at_once(run):
    def models():
        return [explorer.train(run.data, layers=k, steps=5, refit=False).model for k in (0, 2)]

    whole, slowly, spells = Series(models(), first=1), Series(models(), first=1), 0
    whole.work()
    while not slowly.done:
        slowly.work(0)
        spells += 1
    assert spells > 20
    for one, other in zip(whole.maps, slowly.maps, strict=True):
        assert np.array_equal(one.points, other.points)


def test_a_map_stays_as_it_is_while_the_one_beside_it_changes(run):
    base, *deep = (explorer.train(run.data, layers=k, steps=5).model for k in (0, 1, 2))
    seen, series = [], None
    for model in (*deep, deep[0]):
        series = Series([base, model], first=1, earlier=series)
        series.work()
        seen.append(series.maps)
    assert seen[0] == seen[2] and seen[1][0] is seen[0][0] and seen[1][1] is not seen[0][1]
