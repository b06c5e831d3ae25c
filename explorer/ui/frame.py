"""What surrounds every page: the top bar, the styles and the address."""

from contextlib import nullcontext

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.ui import feeds, old_widgets, state, teaching
from explorer.ui.navigation import OPENING, PAGES, WORKSPACE, page, requested_page
from explorer.ui.widgets import controls, job
from explorer.ui.widgets.components import WEB, mount, source
from explorer.ui.widgets.text import safe, showing_errors

_DIM_STALE = '[data-stale="true"] { opacity: 0.25 !important; transition: 0.1s 0.15s !important }'


def show() -> None:
    chosen = requested_page()
    old_widgets.release()
    controls.begin_run()
    if chosen.url_path != WORKSPACE:
        st.session_state.pop(OPENING, None)
    unseen = st.container(key="unseen")
    with unseen:
        st.html(f"<style>{source(WEB / 'app.css')}</style>")
        scripts = source(WEB / "page.js") + source(WEB / "hold.js")
        st.html(f"<script>{scripts}</script>", unsafe_allow_javascript=True)
    with showing_errors():
        feeds.begin_run(on_poll=state.current().note_presence)
        job.note_ended()
        state.read_address()
        teaching.go_to_step(chosen)
        _dim_if_changed(unseen)
        _top_bar(chosen)
        with st.container(key="page"), showing_errors():
            if problem := state.current().visitor.problem:
                st.warning(safe(problem))
            chosen.run()
        state.write_link()
    with st.container(key="unseen_end"):
        controls.end_run()
        with feeds.feeding() if feeds.is_active() else nullcontext():
            mount("presses.js", {}, key="presses")  # it also polls for jobs that draw nothing


def _dim_if_changed(place: DeltaGenerator) -> None:
    """Until it is drawn again, one model's map must not pass for another's."""
    now = state.current()
    subject = now.dataset.key, now.model, now.layers, now.seed, now.user_id, now.link.get("run")
    has_changed = st.session_state.get("drawn_subject", subject) != subject
    st.session_state.drawn_subject = subject
    place.html(f"<i></i><style>{_DIM_STALE if has_changed else ''}</style>")


def _top_bar(chosen: st.Page) -> None:
    address = state.current().address
    with st.container(key="top_bar", horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.html('<span class="brand">LightGCN Explorer</span>', width="content")
        for name in PAGES:
            st.page_link(page(name), query_params=address)
        teaching.show(chosen)
        st.space("stretch")
        controls.graph_picker()
        st.page_link(page(WORKSPACE), icon=":material/folder_open:", query_params=address)
