"""What a visitor sees while the engine is still being imported."""

import streamlit as st


def configure_page() -> None:
    # An emoji, because Streamlit would fetch a Material icon from a font host.
    st.set_page_config(page_title="LightGCN Explorer", page_icon="🔶", layout="wide")


def show() -> None:
    configure_page()
    st.html("<style>.st-key-unseen { display: none }</style>")
    st.title("LightGCN Explorer", text_alignment="center", anchor=False)
    st.caption("Starting PyTorch…", text_alignment="center")
    # The browser fetches a control's code when it first meets one, so let it do that meanwhile.
    with st.container(key="unseen"):
        st.page_link("http://localhost", label="Link")
        st.selectbox("Select", ["Option"], help="Help")
        st.segmented_control("Segments", ["Option"])
        st.button("Button")
        st.components.v2.component("starting")()
