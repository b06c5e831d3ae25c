"""The entry point for `streamlit run app.py`."""

from explorer.ui.launch import main

main()
