"""The Streamlit app: its pages, widgets and browser components."""
