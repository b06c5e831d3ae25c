import pandas as pd
import pytest

from explorer.datasets.load import File
from explorer.errors import InputError
from explorer.graph.examples import example
from explorer.runs.make import train
from explorer.runs.new_items import neighbours_of_new_items, read_new_items
from explorer.runs.storage import open_run, save_run

RECIPES = example("recipes")
HELD_OUT = RECIPES.item_table.index % 10 == 0


@pytest.fixture(scope="module")
def run():
    kept = RECIPES.pairs()[~HELD_OUT[RECIPES.items]]
    graph = RECIPES.from_pairs(kept["user"], kept["item"])
    graph = graph.with_item_table(RECIPES.item_table.set_axis(RECIPES.item_ids))
    return train(graph, "pinsage", refit=False, steps=30, layers=2)


def test_dishes_held_out_of_training_land_in_their_cuisine_by_their_names_alone(run):
    new = RECIPES.item_table[HELD_OUT].set_axis(RECIPES.item_ids[HELD_OUT])
    table = neighbours_of_new_items(run, new[["title"]], top=5)
    cuisines = pd.Series(RECIPES.categories, RECIPES.item_ids)
    same = cuisines[table["new_item"]].to_numpy() == cuisines[table["item"]].to_numpy()
    assert len(table) == 5 * len(new)
    assert same.mean() > 3 / cuisines.nunique()


def test_a_file_is_read_like_the_item_table_and_a_saved_run_serves_it_alike(run, tmp_path):
    cuisine = RECIPES.categories[0]
    new = read_new_items(File("new.csv", f"id,name,genre,spice\n007,Soup,{cuisine},0.9\n".encode()))
    assert new.loc["007"].to_dict() == {"title": "Soup", "category": cuisine, "spice": 0.9}
    from_pandas = new.rename_axis("id").reset_index().to_csv()  # with its row numbers in front
    pd.testing.assert_frame_equal(read_new_items(File("new.csv", from_pandas.encode())), new)
    table = neighbours_of_new_items(run, new)
    assert table["new_item"].unique().tolist() == ["007"]
    opened = open_run(save_run(run, tmp_path / "run"))
    pd.testing.assert_frame_equal(neighbours_of_new_items(opened, new), table)


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({"title": "Qwerty"}, '"mystery" has no feature'),
        ({"colour": "red"}, "knows values of title, category, spice, sweetness"),
        ({"spice": "very"}, "are numbers.*very"),
    ],
)
def test_an_item_that_cannot_be_placed_is_refused(run, facts, message):
    with pytest.raises(InputError, match=message):
        neighbours_of_new_items(run, pd.DataFrame(facts, ["mystery"]))


@pytest.mark.parametrize(("name", "message"), [("ease", "PinSage can"), ("pinsage", "ids alone")])
def test_a_model_without_features_says_so(name, message):
    with pytest.raises(InputError, match=message):
        neighbours_of_new_items(train(example("chain"), name), pd.DataFrame({"title": ["Soup"]}))
