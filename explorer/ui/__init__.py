"""The Streamlit pages, their browser components and background jobs."""
