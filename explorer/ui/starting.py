"""What a visitor sees while the engine is still being imported."""

import streamlit as st

from explorer.ui import navigation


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
        st.components.v2.component("starting")()
