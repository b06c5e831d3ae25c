"""The entry point for `streamlit run app.py`."""

import streamlit as st

from explorer.ui import launch

app = st.App(launch.main, **launch.server_parts())

if __name__ == "__main__":  # as when Streamlit's AppTest runs this file as a script
    launch.main()
