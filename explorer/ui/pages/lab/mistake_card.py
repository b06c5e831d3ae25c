"""The card of one mistake: the sound run beside the broken one."""

import streamlit as st

from explorer.graph.split import why_not_split
from explorer.lab.clues import Clue
from explorer.lab.figures.trial import clue_figure, loss_figure, recall_figure
from explorer.lab.findings import Direction
from explorer.lab.mistakes import MISTAKES
from explorer.lab.trials import Side, Trial, run_trial, trial_finding
from explorer.ui.pages.lab.choices import pick
from explorer.ui.pages.lab.experiment import Experiment, show_experiment, titled_chart
from explorer.ui.state import current
from explorer.ui.widgets.controls import seed_control

_RECALL = "The share of a user's held-out items that are among their top 20, averaged over users."
_VALIDATION = "On other held-out edges than the test's. The best step is the one that is tested."
_CHANCE = "The Recall@20 that lists drawn at random would get."
_LOSS = "What training lowers. A falling loss alone does not show that the lists are good."


def show_mistake(name: str) -> None:
    state, mistake = current(), MISTAKES[name]
    dataset, seed, way = state.dataset, state.seed, next(iter(mistake.broken))
    unsuited = why_not_split(dataset.graph)
    if (dataset.source, dataset.name) == ("example", "noise") and mistake.example != "noise":
        unsuited = "Noise has nothing to learn, so this mistake would cost nothing there."
    if len(mistake.broken) > 1:
        ways = {key: training.title for key, training in mistake.broken.items()}
        way = pick(st.segmented_control, "The changed run", "way", ways, required=True)
    if mistake.against_chance:
        question = "On random edges, Recall@20 on the test edges will be…"
        answers = ("Above chance", "At chance", "Below chance")
    else:
        question = "With the change, Recall@20 on the test edges will be…"
        answers = ("Higher", "Much the same", "Lower")
    show_experiment(
        Experiment(
            card=name,
            title=mistake.title,
            choices=way,
            question=question,
            answers=dict(zip(sorted(Direction, reverse=True), answers, strict=True)),
            before=Trial(mistake, (Side(mistake.sound), Side(mistake.broken[way]))),
            run=lambda on, stop, report: run_trial(
                on.graph, mistake, way, split=on.split, seed=seed, stop=stop, report=report
            ),
            finding=trial_finding,
            draw=_draw,
            settings=_seed,
            example=mistake.example if unsuited else None,
            advice=unsuited,
        )
    )


def _seed() -> None:
    with st.container(width=130):
        seed_control()


def _draw(trial: Trial) -> None:
    clue = trial.mistake.clue
    for column, side, role in zip(st.columns(2), trial.sides, ("sound", "changed"), strict=True):
        with column, st.container(border=True, key=f"lab_{role}"):
            colour = "green" if role == "sound" else "red"
            invalid = " :red-badge[Invalid: never saved or compared]" * side.training.leaks
            st.markdown(f":{colour}[**{role.title()}:**] {side.training.title}{invalid}")
            _scores(side, clue)
    columns = st.container(key="lab_charts").columns(3)
    charts = {
        "loss": ("Training loss", _LOSS, loss_figure(trial)),
        "recall": ("Validation Recall@20", _VALIDATION, recall_figure(trial)),
        "clue": (clue.title, clue.help, clue_figure(trial)),
    }
    for column, (key, content) in zip(columns, charts.items(), strict=True):
        with column:
            titled_chart(*content, key, 215)
    st.caption(
        "Both runs have the same seed and recipe. A difference counts only beyond its 95% "
        "interval over users."
    )


def _scores(side: Side, clue: Clue) -> None:
    labels = {
        "Test Recall@20" + " (invalid)" * side.training.leaks: _RECALL,
        "Chance": _CHANCE,
        clue.title: clue.help,
    }
    values: list[str | None] = [None] * len(labels)
    if result := side.result:
        values = [f"{result.recall:.3f}", f"{result.chance:.3f}", clue.written.format(result.clue)]
    with st.container(horizontal=True, gap="medium"):
        for (label, explanation), value in zip(labels.items(), values, strict=True):
            st.metric(label, value, help=explanation, width="content")
