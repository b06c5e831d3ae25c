import contextlib
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.errors import InputError
from explorer.graph.examples import example
from explorer.graph.graph import Graph
from explorer.graph.nodes import find_node
from explorer.lab import exercises
from explorer.lab.bpr_step import Triple, step_questions, take_step
from explorer.lab.marking import read_number

CHAIN = example("chain")
U1, U2, U3, I1, I2, I3, I4 = range(7)
SAME = np.tile([1.0, 0.0], (7, 1))


def said(question, *texts):
    return question.mark(texts).message


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (" .5", 0.5),
        ("0,25", 0.25),
        ("−3/4", -0.75),
        ("1/sqrt(2)", 0.5**0.5),
        ("1/√(2×3)", 6**-0.5),
        ("1/2 + 1/(2√2)", 0.5 + 8**-0.5),
        ("SQRT 4", 2),
        ("Never", math.inf),
    ],
)
def test_numbers_are_read_as_students_write_them(text, value):
    assert read_number(text) == pytest.approx(value)


@pytest.mark.parametrize(
    "text", ["", "x", "1/0", "sqrt(-1)", "9**9**9", "1e999", "abs(1)", "'1'", "1j", "1" * 200]
)
def test_anything_else_is_refused(text):
    with pytest.raises(InputError):
        read_number(text)


@given(st.text("0123456789.,+-*/()√e j_\0", max_size=20))
def test_no_text_raises_another_error(text):
    with contextlib.suppress(InputError):
        assert math.isfinite(read_number(text))


def test_the_chains_weights_and_their_slips():
    outer, inner = (exercises.weight_question(CHAIN, U1, item) for item in (I1, I2))
    assert all(outer.mark([text]).right for text in ("0.7071", "0.71", "1/√2"))
    assert inner.mark(["1/2"]).right  # although averaging gives the same
    assert "averages" in said(outer, "1/2")
    assert "square root" in said(inner, "1/4")
    assert "self-loops" in said(inner, "1/3")
    assert "Close" in said(outer, "0.68")
    assert "Not yet" in said(outer, "5")


def test_an_answer_is_held_to_the_precision_that_it_claims():
    star = Graph.from_pairs(["a"] * 7 + list("bcdefghijklmn"), [*"1234567", *"1" * 13])
    question = exercises.weight_question(star, 0, find_node(star, "item:1"))
    assert all(question.mark([text]).right for text in ("1/√(7*14)", "0.1", "0.10", "0.101"))
    assert not any(question.mark([text]).right for text in ("1/√(7*12)", "0.11", "0.109"))
    assert said(question, "1/√(7*12)").startswith("Read as 0.1091.")
    outer, inner = (exercises.weight_question(CHAIN, U1, item) for item in (I1, I2))
    assert outer.mark(["0.70"]).right and not inner.mark(["0.51"]).right
    middle = exercises.layer_question(CHAIN, U2, SAME)
    assert middle.mark(["1.004", "0"]).right and not middle.mark(["1.01", "0"]).right


@pytest.mark.parametrize("text", ["1/2√2", "1/2 sqrt(2)", "1/2 + 1/2√(1+1)"])
def test_a_root_that_may_or_may_not_be_under_the_bar_is_asked_about(text):
    with pytest.raises(InputError, match="under the bar"):
        read_number(text)
    assert read_number("1/2×√2") == pytest.approx(0.5**0.5)


def test_the_chains_first_layer_and_its_slips():
    question = exercises.layer_question(CHAIN, U1, SAME)
    assert question.mark(["1.2071", "0"]).right and question.mark(["1.21", "0"]).right
    assert "plain average" in said(question, "1", "0")
    assert "plain sum" in said(question, "2", "0")
    assert "mean of layers 0 and 1" in said(question, "1.1036", "0")
    assert "both coordinates" in said(question, "1.2071", "")
    assert not question.mark(["never", "0"]).right


@pytest.mark.parametrize("name", ["supper-club", "southern-women"])
def test_layer_one_matches_the_dense_formula_and_no_slip_hides_it(name):
    graph = example(name)
    block = graph.matrix.toarray().astype(float)
    users, items = block.shape
    links = np.block([[np.zeros((users, users)), block], [block.T, np.zeros((items, items))]])
    start = exercises.easy_start(graph, 1)
    wanted = links / np.sqrt(np.outer(links.sum(1), links.sum(1))) @ start
    for node, vector in enumerate(wanted):
        question = exercises.layer_question(graph, node, start)
        assert question.answer == pytest.approx(vector)
        assert question.mark([f"{value:.2f}" for value in vector]).right


def test_the_first_k_on_the_taste_broker_and_between_islands():
    graph = example("taste-broker")
    i3, u1, u3 = (find_node(graph, key) for key in ("item:i3", "user:u1", "user:u3"))
    assert exercises.reach_question(graph, u3, u1).mark(["4"]).right
    question = exercises.reach_question(graph, i3, u1)
    assert question.mark(["3"]).right and not question.mark(["3.01"]).right
    assert "counts the nodes" in said(question, "4")
    assert "one edge, not two" in said(question, "2")
    assert "does join" in said(question, "never")
    apart = exercises.reach_question(Graph.from_histories({"a": "x", "b": "y"}), 0, 1)
    assert apart.mark(["never"]).right and not apart.mark(["2"]).right


def test_a_bpr_step_at_margin_one():
    start = np.zeros((7, 2))
    start[[U1, I1, I3]] = [1, 0], [1, 0], [0, 1]
    step = take_step(CHAIN, Triple(U1, I1, I3), start)
    move = 0.5 * 0.2689
    assert (step.margins[0], step.losses[0]) == pytest.approx((1, 0.3133), abs=1e-4)
    assert step.moved == [U1, I1, I3] and step.losses[1] < step.losses[0]
    wanted = [[1 + move, -move], [1 + move, 0], [-move, 1]]
    np.testing.assert_allclose(step.after[step.moved], wanted, atol=1e-4)
    margin, loss, vector = step_questions(CHAIN, step)
    assert margin.mark(["1"]).right and loss.mark([".31"]).right
    assert vector.mark(["1.13", "-0.13"]).right
    assert "reversed" in said(margin, "-1")
    assert "base 10" in said(loss, "0.136")
    assert "climbs" in said(vector, "0.866", "0.134")
    assert "only the change" in said(vector, "0.134", "-0.134")


def test_each_layer_carries_the_step_one_edge_further():
    start = np.random.default_rng(0).normal(size=(7, 2))
    moved = [take_step(CHAIN, Triple(U1, I1, I3), start, layers).moved for layers in (1, 2)]
    assert moved == [[U1, U2, U3, I1, I2, I3], list(range(7))]
