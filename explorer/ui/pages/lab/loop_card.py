"""The card of the feedback loop."""

import streamlit as st

from explorer.graph.graph import Graph
from explorer.graph.split import why_not_split
from explorer.lab.feedback import Plan, Simulation, simulate
from explorer.lab.figures import START, arm_strokes, causal_figure, lorenz_figure, rounds_figure
from explorer.lab.findings import result_of, with_result
from explorer.lab.policies import EXPLORING, POLICIES
from explorer.lab.results import Result
from explorer.progress import Progress
from explorer.recommenders.registry import card
from explorer.ui.pages.lab.card import Card, offer_example
from explorer.ui.pages.lab.choices import pick, pick_several
from explorer.ui.pages.lab.experiment import Experiment, show_experiment, titled_chart
from explorer.ui.state import current
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.controls import row, seed_control
from explorer.ui.widgets.text import showing_errors
from explorer.workspace.dataset import Dataset

_MODELS = {name: card(name).title for name in ("popularity", "mf", "lightgcn")}
_ROUNDS = {str(count): str(count) for count in (3, 5, 10, 20, 50)}
_SHARES = {str(tenths / 10): f"{tenths}0%" for tenths in range(1, 11)}
_DASHES = {"solid": "——", "dot": "•••", "dash": "– –"}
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


@showing_errors()  # another graph would not mend settings that cannot be run
def _show(graph: Graph) -> None:
    with row("lab_predict"):
        place = row()
        if why_not_split(graph):
            offer_example(LOOP.example, "A larger graph shows more.")
        plan = _settings()

    def run(dataset: Dataset, progress: Progress) -> Result:
        def report(so_far: Simulation, doing: str, share: float) -> None:
            progress.part(doing).report(share, result_of(so_far))

        return result_of(simulate(graph, plan, dataset.tastes, stop=progress.stop, report=report))

    before = Simulation.before(graph, plan, current().dataset.tastes)
    experiment = Experiment(
        card="loop",
        title=LOOP.title,
        choices=plan,
        question=f"After {plan.rounds} rounds of {plan.arms[0].phrase}, attention will be…",
        answers=("More concentrated", "Much the same", "More evenly spread"),
        run=run,
        draw=lambda result: _draw(with_result(before, result)),
    )
    show_experiment(experiment, place)
    st.markdown("**What the simulation assumes**")
    st.markdown("\n".join(f"- {line}" for line in before.assumptions))


def _settings() -> Plan:
    """All are drawn before the plan is checked, so that a plan that is refused can be changed."""
    with st.popover("Settings", icon=":material/tune:", key="lab_settings"):
        models = pick_several("Models", "models", _MODELS, "popularity,lightgcn")
        policies = pick_several("Policies", "policies", POLICIES, "none,fixed")

        def share(key: str, takers: tuple[str, ...], about: str) -> float:
            looks = {"disabled": set(takers).isdisjoint(policies), "help": about, "width": 100}
            default = str(getattr(Plan, key))
            return float(pick(key.title(), key, _SHARES, default, st.selectbox, **looks))

        with row():
            rounds = pick("Rounds", "rounds", _ROUNDS, str(Plan.rounds), st.selectbox, width=100)
            explore = share("explore", EXPLORING, "Slots for random items, under exploration.")
            quota = share("quota", ("quota",), "Slots kept for the tail, under the tail quota.")
            with st.container(width=130):
                seed_control()
    return Plan(models, policies, int(rounds), explore, quota, seed=current().seed)


def _draw(simulation: Simulation) -> None:
    keys = (
        f':color[**{_DASHES[dash]}**]{{foreground="{colour}"}} {name}'.replace(" ", "&nbsp;")
        for name, colour, dash, _ in (*arm_strokes(simulation.plan).values(), START)
    )
    st.container(key="lab_legend").markdown(" &emsp; ".join(keys))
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
            arms = {"-".join(arm): arm for arm in simulation.plan.arms}
            titles = {key: arm.title for key, arm in arms.items()}
            looks = {"label_visibility": "collapsed", "width": 280}
            arm = arms[pick("The run in the diagram", "arm", titles, None, st.selectbox, **looks)]
        chart(causal_figure(simulation, arm), key="lab_causal", height=170, description=_DIAGRAM)


LOOP = Card(
    "The feedback loop",
    "A model recommends, simulated users click, the clicks become edges, and the model is "
    "trained again.",
    _show,
    "recipes",
    any_size=True,
)
