"""The tab's subject: a user, a user with a what-if, or You."""

from explorer.explanation.layers import Probe
from explorer.explanation.what_if import WhatIf
from explorer.ui.state import current


def subject_of(probe: Probe) -> tuple[Probe, int | None]:
    """The probe with the tab's You or what-if applied, and the subject's index in it."""
    state = current()
    user, items = None if state.is_you else state.user, state.changed_history(probe.graph)
    subject, made = state.memo.get("what_ifs", (None, {}))
    if subject != (user, items):
        made = {}
        state.memo["what_ifs"] = (user, items), made
    if items is None:
        return probe, user
    if probe not in made:
        made[probe] = WhatIf(probe, user, items)
    return made[probe], made[probe].user
