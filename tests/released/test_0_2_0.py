"""What version 0.2.0 offered is still offered. test_docs.py runs the programs in 0.2.0.md.

That version wrote 0.2.0.json, through `offered`. Never write it again.
"""

import inspect
import json
from pathlib import Path

import pytest
import typer

import explorer
from explorer.cli import program
from explorer.recommenders.registry import MODELS, card

QUICK = "--layers 1 --steps 2"
CALLS = [
    "inspect noise",
    f"train noise {QUICK}",
    f"train chain {QUICK} --out run",
    "recommend run --user u1",
    "similar run --item i1",
    "explain run --user u1 --item i4",
    f"compare noise {QUICK} --seeds 1 --trials 1",
    "simulate noise --model popularity --rounds 1",
    "runs",
]


def keys(value, path):
    """Those of a JSON value at any depth, but for the ones that are ids."""
    if isinstance(value, list):
        return {key for each in value for key in keys(each, path)}
    if not isinstance(value, dict):
        return {path}
    return {path}.union(*(keys(each, f"{path}.{key}") for key, each in value.items()))


def offered(printed):
    found = set()
    for name, command in typer.main.get_command(program).commands.items():
        found |= {f"{name} {o}" for each in command.params for o in each.opts if o[0] == "-"}
    for name, kind in MODELS.items():
        found |= {f"{name} --recipe {recipe}" for recipe in card(name).recipes}
        found |= {f"{name} --set {key}" for key in kind.settings_class.model_fields}
    for name in explorer.__all__:
        found.add(f"explorer.{name}")
        if inspect.isfunction(it := getattr(explorer, name)) or name in ("Sweep", "Plan"):
            for place, each in enumerate(inspect.signature(it).parameters.values()):
                where = place if each.kind == each.POSITIONAL_OR_KEYWORD else "by name"
                found.add(f"explorer.{name}({each.name}: {where})")
    for call in CALLS:
        found |= keys(json.loads(printed(*call.split(), "--json")), f"{call.split()[0]} --json")
    return found


@pytest.mark.filterwarnings("ignore::explorer.errors.Note")
def test_every_option_setting_argument_and_key_is_still_there(command):
    then = json.loads(Path(__file__).with_name("0.2.0.json").read_text("utf-8"))
    assert sorted(set(then) - offered(lambda *words: command(*words)[1])) == []
