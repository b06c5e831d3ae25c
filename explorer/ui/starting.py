"""What a visitor sees while the engine is still being imported."""

import streamlit as st

from explorer.ui import navigation
from explorer.ui.served import web_url

_FIRST_MODULES = (
    "host.js",
    "diagram/diagram.js",
    "top_list.js",
    "map/component.js",
    "lesson/lesson.js",
)
_IMPORT = """export default ({ data }) => {
  for (const module of data) import(new URL(module, document.baseURI));
}"""


def show() -> None:
    navigation.requested_page()  # or the rerun that follows would forget which it was
    st.html("<style>.st-key-unseen { display: none }</style>")
    st.title("LightGCN Explorer", text_alignment="center", anchor=False)
    st.caption("Starting PyTorch…", text_alignment="center")
    # The browser fetches a control's code when it first meets one, so let it do that meanwhile.
    with st.container(key="unseen"):
        st.page_link(navigation.page("data"))
        st.selectbox("Select", ["Option"], help="Help")
        st.segmented_control("Segments", ["Option"])
        st.button("Button")
        modules = [f"{web_url()}/{module}" for module in _FIRST_MODULES]
        st.components.v2.component("starting", js=_IMPORT)(data=modules)
