"""What surrounds every page: the top bar, the styles and the link."""

import streamlit as st

from explorer.ui import controls, starting, state
from explorer.ui.components import WEB, source
from explorer.ui.navigation import PAGES, page
from explorer.ui.store import tie_to_visitor
from explorer.ui.text import showing_errors


@controls.whole_run()
def show() -> None:
    starting.configure_page()
    pages = {name: page(name) for name in PAGES}
    chosen = st.navigation(list(pages.values()), position="hidden")
    with st.container(key="unseen"):
        st.html(f"<style>{source(WEB / 'app.css')}</style>")
        st.html(f"<script>{source(WEB / 'page.js')}</script>", unsafe_allow_javascript=True)
        tie_to_visitor(state.current().store)

    with st.container(key="top_bar", horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.html('<span class="brand">LightGCN Explorer</span>', width="content")
        for link in pages.values():
            st.page_link(link)
        st.space("stretch")
        controls.graph_picker()
        if st.button("Use my data", icon=":material/upload:", key="use_my_data"):
            st.switch_page(pages["data"])

    with st.container(key="page"), showing_errors():
        chosen.run()
    state.write_link()
