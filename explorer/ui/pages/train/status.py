"""What the Train page says of a training: its device, its progress and its outcome."""

import os
from typing import Any

import streamlit as st

from explorer.kernels.devices import card_fault, choose_device, device_name
from explorer.runs.run import Run
from explorer.runs.scoring import SCORING
from explorer.theme import shorten
from explorer.training.metrics import TOP
from explorer.ui.state import current
from explorer.ui.widgets.run_actions import score
from explorer.ui.widgets.text import safe
from explorer.workspace.live import LiveTraining
from explorer.workspace.plan import Plan

_AT_STEP = {"paused": "Paused at step", "stopping": "Stopping at step", "ended": "Ended at step"}


def device(plan: Plan, training: LiveTraining | None = None) -> str:
    return device_name((training and training.device) or choose_device(plan.device))


def why_not_the_gpu(plan: Plan, training: LiveTraining | None) -> str | None:
    """Why this computer's card is passed over, unless the CPU was asked for."""
    if "cpu" in (plan.device, os.environ.get("EXPLORER_DEVICE")):
        return None
    if device(plan, training) != device(plan):
        return f"This does not fit in the memory of the {device(plan)}, so the CPU is used."
    return card_fault()


def progress(training: LiveTraining) -> dict[str, Any]:
    """The data of the status line and its bar."""
    recording = training.recording
    is_stepping = recording.total and not training.aside
    share = recording.step / recording.total if is_stepping else training.job.share
    return {"lines": [("", describe(training))], "share": share}


def describe(training: LiveTraining) -> str:
    recording, job, plan = training.recording, training.job, training.plan
    where = f"{plan.title} on the {device(plan, training)}"
    if job.running and (job.doing == SCORING or not (training.aside or recording.frames)):
        doing = job.status
    elif training.aside:
        doing = f"Paused. {training.aside}" if training.phase == "paused" else training.aside
    elif recording.total:
        doing = f"{_AT_STEP.get(training.phase, 'Step')} {recording.step:,} of {recording.total:,}"
    else:
        doing = "No step was taken, so nothing is learned" if plan.has_steps else "Solved"
    return f"{doing} · {where}"


def outcome(run: Run) -> None:
    record, entry = run.record, current().visitor.entry(run)
    text = f"{safe(shorten(entry.name, 30) or f'Run {entry.number}')}: " if entry else ""
    text += f"{'Stopped after' if record.stopped else 'Trained in'} {record.seconds['train']:.1f} s"
    text += f" on the {run.trained_on}."
    notes = ["The time leaves out pauses and pacing."]
    if record.checks and record.steps < record.checks[-1].step:
        notes.append(f"Step {record.steps:,} is kept, as its check (a dot) clearly beat the last.")
    if record.saw_validation:
        notes.append("The kept model was trained a second time, with the validation edges.")
    if record.test:
        text += f" **{score(run)}**" if score(run) else ""
        notes.append(f"The test edges of {record.test['users']:,} users were scored once.")
    elif run.split:
        text += " The test edges were not scored."
    if record.test and record.rating_errors:
        notes.append(f"{record.rating_errors}. Recall@20 is {record.test['recall@20']:.3f}.")
    elif record.test and run.data.n_items <= TOP:
        notes.append(f"No accuracy is given, as every top {TOP} holds all the items.")
    if record.still_improving:
        text += " (still improving: try more steps)"
    with st.container(key="outcome", width="content"):
        st.markdown(text, help=safe(" ".join(notes + record.notes)), width="content")
