"""How the app was launched, and whether this tab is the machine's owner or a guest."""

import ipaddress

import streamlit as st

HEADER, OWNER = "x-explorer-visitor", "owner"

scheduler: str | None = None  # the value of --scheduler
is_gated = False  # whether connections pass `gate.Gate`; Streamlit's AppTest makes none


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def listens_on_loopback() -> bool:
    return is_loopback(st.get_option("server.address"))


def guest_token() -> str | None:
    """The token that identifies this tab's browser as a guest, or None for the owner."""
    session = st.session_state
    if "visitor" not in session:
        if is_gated and HEADER not in st.context.headers:
            st.stop()  # the connection has just dropped, and the next one runs the script again
        without_gate = "guest" if st.context.headers or not listens_on_loopback() else OWNER
        session.visitor = st.context.headers[HEADER] if is_gated else without_gate
    return None if session.visitor == OWNER else session.visitor


def is_shared() -> bool:
    """Whether this tab is a guest's. If so, no page may touch the host's files."""
    return guest_token() is not None
