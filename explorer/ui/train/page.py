"""The Train page's script, which Streamlit executes on every rerun."""

import streamlit as st


def show() -> None:
    st.title("What is the model learning, right now?")


if __name__ == "__main__":
    show()
