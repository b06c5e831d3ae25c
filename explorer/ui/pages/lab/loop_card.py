"""The card of the feedback loop."""

import html

import streamlit as st

from explorer.graph.split import why_not_split
from explorer.lab.feedback import Plan, Simulation, simulate
from explorer.lab.figures.causal import causal_figure
from explorer.lab.figures.feedback import START, lorenz_figure, rounds_figure, strokes
from explorer.lab.findings import Direction, loop_finding
from explorer.lab.policies import EXPLORING, POLICIES
from explorer.recommenders.registry import card
from explorer.ui.pages.lab.choices import chosen, chosen_several, pick, pick_several
from explorer.ui.pages.lab.experiment import (
    Experiment,
    offer_example,
    show_experiment,
    titled_chart,
)
from explorer.ui.state import current
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.controls import row, seed_control

EXAMPLE = "recipes"
TITLE = "The feedback loop"
STORY = (
    "A model recommends, simulated users click, the clicks become edges, and the model is "
    "trained again."
)
_MODELS = ("popularity", "mf", "lightgcn")
_FIRST_MODELS, _FIRST_POLICIES = ["popularity", "lightgcn"], ["none", "fixed"]
_ROUNDS = {str(count): str(count) for count in (3, 5, 10, 20, 50)}
_SHARES = {str(tenths / 10): f"{tenths}0%" for tenths in range(1, 11)}
_SETTINGS = {"rounds": _ROUNDS, "explore": _SHARES, "quota": _SHARES}
_ABOUT = {
    "rounds": ("Rounds", POLICIES, None),
    "explore": ("Explore", EXPLORING, "Slots for random items. Needs an exploration policy."),
    "quota": ("Quota", ("quota",), "Slots kept for the tail. Needs the tail quota policy."),
}
_MEASURES = {
    "gini": (
        "Concentration (Gini)",
        "How unevenly the edges fall on items: 0 if all have as many, near 1 if one has them all.",
    ),
    "coverage": ("Coverage", "The share of items that were on at least one list in the round."),
    "tail_share": (
        "Tail share",
        "The share of list slots that went to the tail: all but the most popular fifth of items.",
    ),
    "satisfaction": (
        "True satisfaction",
        "How much users truly liked the items that they looked at, from 0 to 1.",
    ),
}
_LORENZ = "The further a curve sags below the diagonal, the more a few items hold."
_DIAGRAM = (
    "The feedback loop. Along + the two move together, and along − oppositely. Diversity is 1 "
    "minus the Gini of the items' appearances on lists. "
    "Only adaptive exploration closes the balancing loop."
)


def show_loop() -> None:
    state = current()
    graph, truth = state.graph, state.dataset.tastes
    models = chosen_several("models", _MODELS, _FIRST_MODELS)
    policies = chosen_several("policies", POLICIES, _FIRST_POLICIES)
    rounds, explore, quota = (
        chosen(name, options, str(getattr(Plan, name))) for name, options in _SETTINGS.items()
    )
    plan = Plan(
        tuple(models), tuple(policies), int(rounds), float(explore), float(quota), seed=state.seed
    )
    before = Simulation.before(graph, plan, truth)
    show_experiment(
        Experiment(
            card="loop",
            title=TITLE,
            choices=plan,
            question=f"After {plan.rounds} rounds of {plan.arms[0].phrase}, attention will be…",
            answers={
                Direction.HIGHER: "More concentrated",
                Direction.SAME: "Much the same",
                Direction.LOWER: "More evenly spread",
            },
            before=before,
            run=lambda on, stop, report: simulate(
                on.graph, plan, on.tastes, stop=stop, report=report
            ),
            finding=loop_finding,
            draw=_draw,
            settings=lambda: _settings(plan),
            example=None if graph.n_edges else EXAMPLE,
        )
    )
    st.markdown("**What the simulation assumes**")
    st.markdown("\n".join(f"- {line}" for line in before.assumptions))


def hint_if_small() -> None:
    if why_not_split(current().graph):
        st.caption("A larger graph shows more.", width="content")
        offer_example(EXAMPLE)


def _settings(plan: Plan) -> None:
    with st.popover("Settings", icon=":material/tune:", key="lab_settings"):
        pick_several("Models", "models", {m: card(m).title for m in _MODELS}, _FIRST_MODELS)
        pick_several("Policies", "policies", POLICIES, _FIRST_POLICIES)
        with row():
            for name, (label, takers, about) in _ABOUT.items():
                looks = {"disabled": not set(takers) & set(plan.policies), "help": about}
                default = str(getattr(plan, name))
                pick(st.selectbox, label, name, _SETTINGS[name], default, width=100, **looks)
            with st.container(width=130):
                seed_control()


def _draw(simulation: Simulation) -> None:
    keys = "".join(
        f'<span><i class="{dash}" style="color: {colour}"></i>{html.escape(name)}</span>'
        for name, colour, dash in (*strokes(simulation.plan).values(), START)
    )
    st.html(f'<div class="lab-legend">{keys}</div>')
    columns = st.container(key="lab_charts").columns(4)
    for column, (measure, words) in zip(columns, _MEASURES.items(), strict=True):
        with column:
            titled_chart(*words, rounds_figure(simulation, measure), measure, 195)
    left, right = st.columns([1, 2], gap="medium")
    with left:
        titled_chart("Lorenz curve", _LORENZ, lorenz_figure(simulation), "lorenz", 188)
    with right:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("**Cause and effect**", help=_DIAGRAM, width="content")
            arm = st.selectbox(
                "The run whose values the diagram shows",
                simulation.plan.arms,
                format_func=lambda arm: arm.title,
                label_visibility="collapsed",
                key="lab_arm",
                width=280,
            )
        chart(causal_figure(simulation, arm), key="lab_causal", height=170, description=_DIAGRAM)
