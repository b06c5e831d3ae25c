"""The cards of the mistakes: the sound run beside the broken one."""

from functools import partial

import streamlit as st

from explorer import theme
from explorer.charts import Stroke
from explorer.graph.graph import Graph
from explorer.graph.split import why_not_split
from explorer.lab.clues import Clue
from explorer.lab.figures import clue_figure, steps_figure
from explorer.lab.mistakes import MISTAKES, Training
from explorer.lab.results import Result, Scores
from explorer.lab.trials import run_trial
from explorer.ui.pages.lab.card import Card
from explorer.ui.pages.lab.choices import pick
from explorer.ui.pages.lab.experiment import Experiment, show_experiment, titled_chart
from explorer.ui.state import current
from explorer.ui.widgets.controls import row, seed_control

_RECALL = "The share of a user's held-out items that are among their top 20, averaged over users."
_VALIDATION = "On other held-out edges than the test's. The best step is the one that is tested."
_CHANCE = "The Recall@20 that lists drawn at random would get."
_LOSS = "What training lowers. A falling loss alone does not show that the lists are good."


def _show(name: str, graph: Graph) -> None:
    state, mistake = current(), MISTAKES[name]
    unsuited, seed = why_not_split(graph), state.seed
    if state.dataset.id == "noise" and mistake.example != "noise":
        unsuited = "Noise has nothing to learn, so this mistake would cost nothing there."
    ways = {key: training.title for key, training in mistake.broken.items()}
    way = pick("The changed run", "way", ways) if len(ways) > 1 else next(iter(ways))
    question, answers = "With the change", ("Higher", "Much the same", "Lower")
    if mistake.broken[way].data:
        question, answers = "On random edges", ("Above chance", "At chance", "Below chance")
    with row("lab_predict"):
        place = row()
        with st.container(width=130):
            seed_control()
    experiment = Experiment(
        card=name,
        title=mistake.title,
        choices=way,
        question=f"{question}, Recall@20 on the test edges will be…",
        answers=answers,
        run=lambda on, progress: run_trial(
            on.graph, mistake, way, split=on.split, seed=seed, progress=progress
        ),
        draw=partial(_draw, mistake.trainings(way), mistake.clue),
        unsuited=unsuited,
        example=mistake.example,
    )
    show_experiment(experiment, place)


def _draw(trainings: tuple[Training, Training], clue: Clue, result: Result) -> None:
    left, right = st.columns(2)
    with left.container(border=True, key="lab_sound"):
        _scores(":green[**Sound:**]", trainings[0], result.sides[0].scores, clue)
    with right.container(border=True, key="lab_changed"):
        _scores(":red[**Changed:**]", trainings[1], result.sides[1].scores, clue)
    strokes = Stroke(trainings[0].label, theme.GOOD), Stroke(trainings[1].label, theme.BAD, "dot")
    sides = dict(zip(strokes, result.sides, strict=True))
    left, middle, right = st.container(key="lab_charts").columns(3)
    with left:
        losses = steps_figure({stroke: side.losses for stroke, side in sides.items()})
        titled_chart("Training loss", _LOSS, losses, "loss", 215)
    with middle:
        recalls = {stroke: [check[:2] for check in side.checks] for stroke, side in sides.items()}
        titled_chart("Validation Recall@20", _VALIDATION, steps_figure(recalls), "recall", 215)
    with right:
        titled_chart(clue.title, clue.help, clue_figure(clue, sides), "clue", 215)
    st.caption(
        "Both runs have the same seed and recipe. A difference counts only beyond its 95% "
        "interval over users."
    )


def _scores(role: str, training: Training, scores: Scores | None, clue: Clue) -> None:
    title, recall = training.title, "Test Recall@20"
    if training.leaks:
        title += " :red-badge[Invalid: never saved or compared]"
        recall += " (invalid)"
    st.markdown(f"{role} {title}")
    with st.container(horizontal=True, gap="medium"):
        metric = partial(st.metric, width="content")
        metric(recall, scores and f"{scores.recall:.3f}", help=_RECALL)
        metric("Chance", scores and f"{scores.chance:.3f}", help=_CHANCE)
        metric(clue.title, scores and clue.written.format(scores.clue), help=clue.help)


MISTAKE_CARDS = {
    name: Card(mistake.title, mistake.story, partial(_show, name), mistake.example, any_size=True)
    for name, mistake in MISTAKES.items()
}
