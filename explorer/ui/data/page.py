"""The Data page's script, which Streamlit executes on every rerun."""

import streamlit as st


def show() -> None:
    st.title("What is in my graph?")


if __name__ == "__main__":
    show()
