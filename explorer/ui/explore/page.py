"""The Explore page's script, which Streamlit executes on every rerun."""

import streamlit as st


def show() -> None:
    st.title("Where does this recommendation come from?")


if __name__ == "__main__":
    show()
