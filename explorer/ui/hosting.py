"""How the app was launched: for one person or for a class, with or without a cluster."""

import ipaddress

import streamlit as st

scheduler: str | None = None  # the value of --scheduler


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_shared() -> bool:
    """Whether other machines can reach the app. If so, no page may touch the host's files."""
    return not is_loopback(st.get_option("server.address"))
