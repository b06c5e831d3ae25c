"""The commands and the code that the docs show, and that 0.2.0's showed.

They run on small files of the names that they use.
"""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
import typer

import explorer
from explorer.cli import program
from explorer.graph.examples import example

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), ROOT / "models/README.md", *ROOT.glob("docs/*.md")])
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# A block that today's docs still show runs once.
SHOWN = {
    block: page.name
    for page in (ROOT / "tests/released/0.2.0.md", *PAGES)
    for block in FENCE.findall(page.read_text("utf-8"))
}
BLOCKS = [(page, *block) for block, page in SHOWN.items()]
PYTHON = [(page, code) for page, kind, code in BLOCKS if kind == "python"]
# A block that begins with a file's name is a plug-in.
PLUGINS = {found[1]: code for _, code in PYTHON if (found := re.match(r"# (\w+\.py)\n", code))}
SHORTER = {
    "compare": "--steps 2 --seeds 1 --trials 1",
    "simulate": "--rounds 1",
    "train": "--steps 2",
}


def commands_in(block):
    lines = [line for line in block.splitlines() if line.startswith("lightgcn-explorer")]
    return [shlex.split(line, comments=True)[1:] for line in lines]


@pytest.fixture
def files(command, own_models):
    for name, code in PLUGINS.items():
        Path(name).write_text(code, "utf-8")
    club = example("supper-club")
    ratings = club.pairs().assign(rating=5)
    dishes = pd.DataFrame(
        {"item": club.item_ids, "category": (["Hot", "Cold"] * 9)[: club.n_items]}
    )
    for name in ("ratings.csv", "purchases.csv"):
        ratings.to_csv(name, index=False)
    ratings.to_excel("orders.xlsx", index=False)
    dishes.to_csv("movies.csv", index=False)
    Path("fees.txt").write_text("Scones\n")
    orders = example("noise").pairs().sample(frac=1, random_state=0)
    dates = pd.date_range("2011-01-01", "2011-12-09", len(orders)).floor("D")
    orders.assign(date=dates).to_csv("online_retail.csv.gz", index=False)
    orders[:300].assign(score=1).to_csv("current.csv", index=False)
    Path("new.csv").write_text("item,category\nSoup,Hot\n")
    graph = explorer.load("ratings.csv", "movies.csv").graph
    explorer.save_run(explorer.train(graph, "pinsage", steps=1), "RUN")


@pytest.mark.parametrize(
    "code", [pytest.param(code, id=page) for page, code in PYTHON if code not in PLUGINS.values()]
)
def test_python_runs_and_prints(code, files, capsys):
    exec(code, {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("file", PLUGINS)
def test_plugins_keep_the_contract(file, files):
    for name in explorer.load_plugin(file):
        assert explorer.testing.check_model(name)


@pytest.mark.parametrize(
    "block", [pytest.param(block, id=page) for page, _, block in BLOCKS if commands_in(block)]
)
def test_commands_succeed(block, files, command):
    for words in commands_in(block):
        if not words or words[0].startswith("-"):
            words = ["app", *words]
        if words[0] == "app" or "--scheduler" in words:
            # These start servers, and have tests of their own. Here their options must parse.
            typer.main.get_command(program).commands[words[0]].make_context(words[0], words[1:])
            continue
        status, _, errors = command(*words, *SHORTER.get(words[0], "").split())
        assert status == 0, errors


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
