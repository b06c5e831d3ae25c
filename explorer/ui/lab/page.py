"""The Lab page's script, which Streamlit executes on every rerun."""

import streamlit as st


def show() -> None:
    st.title("What goes wrong, and can I predict it?")


if __name__ == "__main__":
    show()
