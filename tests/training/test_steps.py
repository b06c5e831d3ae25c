"""A device chooses how a step is computed, never what; and a replayed step is the step itself."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from threading import Event

import pytest
import torch

import explorer
from explorer.graph.generator import generate
from explorer.graph.split import split_graph
from explorer.kernels.fast_paths import CAPTURE
from explorer.recommenders.abilities import CAPTURED
from explorer.recommenders.builtin.lightgcn import LightGCN
from explorer.recommenders.gradient import GradientRecommender
from explorer.recommenders.registry import MODELS
from explorer.testing import suited
from explorer.training.loop import fit, following_steps
from explorer.training.metrics import evaluate
from explorer.training.recipes import settings_for
from tests.gpu.pretend_card import pretend_card
from tests.graph.linked import with_random_links
from tests.kernels.strategies import CPU, GPU, computing_as

# More users than one block of the softmax holds, and more nodes than one group of InfoNCE.
SPLIT = split_graph(generate(700, 300, 0.04).graph, "random", 0)
LINKED = with_random_links(SPLIT.train.keep_edges(SPLIT.train.users > 0), newcomers=False)
LINKS = {"friend_weight": 0.5, "tag_weight": 2}
VARIANTS = [(name, {}) for name, kind in MODELS.items() if issubclass(kind, GradientRecommender)]
VARIANTS += [
    ("lightgcn", {"recipe": "paper", "batch_size": 256}),
    ("lightgcn", {"recipe": "softmax", "negatives": 64, "penalty": 0.01}),
    ("lightgcn", {"sampler": "curriculum"}),
    ("lightgcn", {"loss": "pointwise", "sampler": "popularity", "inverse_propensity": True}),
    ("lightgcn", LINKS),
    ("lightgcn", {"recipe": "paper", "batch_size": 256} | LINKS),
    ("lightgcn", {"recipe": "softmax", "negatives": 64} | LINKS),
    ("mf", {"recipe": "paper", "batch_size": 256}),
    ("ncf", {"sampler": "curriculum"}),
    ("sgl", {"corruption": "walk"}),
    ("simgcl", {"batch_size": 64}),
]
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def trained(name, chosen, steps, device="cpu", report=None, stop=None):
    """The losses and the fit, on a copy of the graph that has nothing built for it yet."""
    graph, losses = replace(suited(LINKED if "tag_weight" in chosen else SPLIT.train, name)), []
    settings = settings_for(graph, name, **{"steps": steps, "dimensions": 8} | chosen)
    progress = following_steps(report or (lambda taken: losses.append(taken.loss)), stop)
    result = fit(graph, settings, device=device, progress=progress)
    return [float(loss) for loss in losses if loss is not None], result


def assert_same_bits(first, second):
    assert first[0] == second[0]
    torch.testing.assert_close(*(r.model.state_dict() for _, r in (first, second)), atol=0, rtol=0)


@pytest.mark.parametrize(("name", "chosen"), VARIANTS, ids=str)
def test_both_strategies_train_the_same_model(name, chosen):
    results = []
    for how in (CPU, GPU, replace(CPU, floats_at_once=1, scores_at_once=1)):
        with computing_as(how):
            # Adam would blow the rounding of a gradient of zero up to a full step.
            losses, result = trained(name, chosen | {"epsilon": 1e-4}, steps=3)
            recall = evaluate(result.model, SPLIT.validation).recall
        results.append((losses, result.model.state_dict(), recall))
    for other in results[1:]:
        torch.testing.assert_close(other, results[0], atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("name", ["userknn", "itemknn", "ease"])
def test_both_strategies_give_the_same_closed_forms(name):
    lists = []
    for how in (CPU, GPU):
        with computing_as(how):
            model = fit(SPLIT.train, settings_for(SPLIT.train, name), device="cpu").model
            lists.append(evaluate(model, SPLIT.validation).lists)
    assert (lists[0] == lists[1]).all()


def test_only_the_strategy_holds_what_depends_on_the_device():
    """A constant that is looked up by a device's name would escape the test above."""
    sources = Path(explorer.__file__).parent.rglob("*.py")
    keyed = re.compile(r'"(cpu|cuda)": *\d|\.get\([\w.]*device\.type|\[[\w.]*device\.type\]')
    assert not [path.name for path in sources if keyed.search(path.read_text("utf-8"))]


@pytest.mark.parametrize(("name", "chosen"), VARIANTS, ids=str)
def test_replays_give_the_bits_of_ordinary_steps(name, chosen):
    with pretend_card() as card:
        replayed, made = trained(name, chosen, 20, "cuda"), card.graphs
        assert CAPTURE.fault is None
        CAPTURE.fault = "turned off"
        assert_same_bits(replayed, trained(name, chosen, 20, "cuda"))
    replays = [3] * 5 if chosen.get("sampler") == "curriculum" else [19]
    never = not MODELS[name].can(CAPTURED) or (name == "simgcl" and chosen)
    assert [each.replays for each in made] == ([] if never else replays)
    assert not any(each.is_live for each in made)


def test_a_replayed_training_reports_every_step_and_stops_at_once():
    stop, seen = Event(), []

    def report(progress):
        seen.append(progress.model.embeddings().users)
        if progress.step == 6:
            stop.set()

    with pretend_card() as card:
        _, result = trained("lightgcn", {}, 50, "cuda", stop=stop, report=report)
    assert (result.stopped, result.steps, card.graphs[0].replays) == (True, 6, 5)
    assert len({float(vectors.sum()) for vectors in seen}) == 7


def test_a_subclass_is_captured_only_if_it_says_so():
    class Quiet(LightGCN):
        pass

    class Willing(LightGCN):
        abilities = (CAPTURED,)

    assert (Quiet.can(CAPTURED), Willing.can(CAPTURED)) == (False, True)


def test_the_fits_of_one_graph_share_its_adjacency():
    graph = replace(SPLIT.train)
    choices = [{"layers": 1}, {"layers": 3, "seed": 1}, {"degree_exponent": 0.4}]
    first, second, other = (
        fit(graph, settings_for(graph, steps=1, **chosen)).model for chosen in choices
    )
    assert first.adjacency is second.adjacency is not other.adjacency


@pytest.mark.gpu
@needs_cuda
@pytest.mark.parametrize(("name", "chosen"), VARIANTS, ids=str)
def test_a_card_gives_the_same_bits_again_and_without_capturing(name, chosen, monkeypatch):
    first = trained(name, chosen, 20, "cuda")
    assert_same_bits(trained(name, chosen, 20, "cuda"), first)
    assert CAPTURE.fault is None
    monkeypatch.setattr(CAPTURE, "fault", "turned off")
    assert trained(name, chosen, 20, "cuda")[0] == pytest.approx(first[0], rel=1e-3)


@pytest.mark.gpu
@needs_cuda
def test_trainings_on_three_threads_give_what_they_give_alone():
    def run(variant):
        return trained(*variant, 20, "cuda")

    with ThreadPoolExecutor(3) as threads:
        together = list(threads.map(run, VARIANTS))
    for variant, result in zip(VARIANTS, together, strict=True):
        assert_same_bits(result, run(variant))
