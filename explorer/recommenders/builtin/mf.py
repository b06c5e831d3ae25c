"""Matrix factorisation with BPR (Rendle et al., UAI 2009).

    ŷ_ui = e_u · e_i

It is LightGCN at K=0: the graph shapes the loss, and no message passes along it.
"""

from typing import Literal

from pydantic import Field

from explorer.recommenders.abilities import CAPTURED
from explorer.recommenders.builtin.lightgcn import LightGCN, LightGCNSettings


class MFSettings(LightGCNSettings):
    start: Literal["random"] = Field(description="A smoothed start would hand MF the graph")


class MF(LightGCN):
    name = "mf"
    abilities = (CAPTURED,)
    settings: MFSettings
