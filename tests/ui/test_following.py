"""A job may end at any moment of a run. The page that stays on screen must show its end."""

import pytest
from streamlit.testing.v1 import AppTest


def page(how):
    import streamlit as st

    from explorer.ui.state import current
    from explorer.ui.widgets import job

    if "work" not in st.session_state:
        st.session_state.work = current().jobs.start(("work",), "", lambda it: it.stop.wait(60))
    work = st.session_state.work
    st.session_state.runs = st.session_state.get("runs", 0) + 1
    job.note_ended()
    running = work.running
    st.text("Running" if running else "Done")
    work.stop.set()
    assert work.wait(60)
    if how == "follow":
        job.follow(work, "stop")
    elif running:
        job.watch(work)


@pytest.mark.parametrize("how", ["follow", "watch"])
def test_a_job_that_ends_during_a_run_costs_one_more(how):
    app = AppTest.from_function(page, args=(how,), default_timeout=120).run()
    assert (app.text[0].value, app.session_state["runs"]) == ("Done", 2)
    assert app.run().session_state["runs"] == 3
