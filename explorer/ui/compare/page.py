"""The Compare page's script, which Streamlit executes on every rerun."""

import streamlit as st


def show() -> None:
    st.title("Does depth help on this data, and which model is best?")


if __name__ == "__main__":
    show()
