"""The view that answers the next question: what should I use?"""

import streamlit as st

from explorer.comparison.advice import LADDER_MEANING, advice_of
from explorer.comparison.figures import ladder_figure
from explorer.ui.pages.compare.lineup import Lineup, nothing_yet
from explorer.ui.pages.compare.views import go_to
from explorer.ui.state import current
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.text import safe
from explorer.workspace.entries import run_id


def show(lineup: Lineup) -> None:
    advice = advice_of(lineup.comparison) if lineup.comparison else None
    if not (advice and lineup.comparison):
        nothing_yet("The best model, and what each idea adds,")
        return

    def take_it() -> None:
        current().choose("export", run_id(advice.best.run.record))
        go_to("export")

    figure, words = st.columns([5, 3], gap="large")
    with figure:
        height = 70 + 60 * len(advice.ladder)
        chart(ladder_figure(advice.ladder), key="ladder", height=height, description=LADDER_MEANING)
    with words:
        st.container(key="advice").markdown(safe(advice.sentence))
        st.button(safe(f"Keep or export {advice.best.title}"), key="take_advice", on_click=take_it)
        st.caption(LADDER_MEANING)
        if lineup.comparison.split.data.times is None:
            st.caption("With a time column, the ladder also shows what recency and trend add.")
        elif lineup.comparison.bench.before is None:
            st.caption(
                "The validation edges lie between what the models saw and the test, which "
                "understates recency and trend. Choose the test's day on Data to close that gap."
            )
