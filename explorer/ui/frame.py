"""What surrounds every page: the top bar, the styles and the address."""

import streamlit as st

from explorer.ui import feeds, state, teaching
from explorer.ui.navigation import OPENING, PAGES, WORKSPACE, page, requested_page
from explorer.ui.widgets import controls, job
from explorer.ui.widgets.components import WEB, source
from explorer.ui.widgets.text import safe, showing_errors


@controls.whole_run()
def show() -> None:
    chosen = requested_page()
    feeds.close()
    if chosen.url_path != WORKSPACE:
        st.session_state.pop(OPENING, None)
    with st.container(key="unseen"):
        st.html(f"<style>{source(WEB / 'app.css')}</style>")
        st.html(f"<script>{source(WEB / 'page.js')}</script>", unsafe_allow_javascript=True)
    with showing_errors():
        job.note_ended()
        state.read_address()
        teaching.go_to_step(chosen)
        _top_bar(chosen)
        with st.container(key="page"), showing_errors():
            if problem := state.current().visitor.problem:
                st.warning(safe(problem))
            chosen.run()
        state.write_link()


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
