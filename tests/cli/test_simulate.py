import json

import pytest

from explorer.graph.examples import example, planted
from explorer.lab.feedback import Plan, simulate


def test_json_gives_what_the_library_does(command):
    words = "simulate recipes --model popularity --rounds 3 --explore 0.3 --seed 2 --json"
    status, out, err = command(*words.split())
    plan = Plan(["popularity"], ["fixed"], 3, explore=0.3, seed=2)
    (rounds,) = simulate(example("recipes"), plan, planted("recipes")).rounds.values()
    printed = [(each["gini"], each["coverage"]) for each in json.loads(out)["rounds"]]
    assert status == 0 and printed == [(each.gini, each.coverage) for each in rounds]
    assert "simulation" in err and "generated" in err


def test_a_file_is_compared_across_policies_with_a_reference_models_tastes(command, tmp_path):
    example("southern-women").pairs().to_csv(tmp_path / "edges.csv", index=False)
    words = "simulate edges.csv --model mf --policy none --policy propensity --rounds 2"
    status, out, err = command(*words.split())
    assert status == 0 and "reference LightGCN" in err
    assert "MF, no policy" in out and "MF, inverse propensity" in out and "After 2 rounds" in out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--policy greedy", 'Unknown policy "greedy"'),
        ("--model nope", 'Unknown model "nope"'),
        ("--rounds 0", "Rounds must be from 1"),
        ("--explore 20", "share from 0 to 1"),
        ("--explore nan", "share from 0 to 1"),
        ("--policy none --explore 0.2", "applies only to --policy fixed or adaptive"),
        ("--model ease --policy propensity", "EASE has none"),
    ],
)
def test_bad_input_names_its_cause(command, words, cause):
    status, out, err = command("simulate", "recipes", *words.split())
    assert (status, out) == (2, "") and cause in err
