"""A comparison's depths as they train side by side: kept in step, paused and recorded."""

import math
import threading
import time
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from explorer.comparison.comparison import Comparison
from explorer.comparison.request import Sweep
from explorer.comparison.sweep import Training
from explorer.training.loop import Check, Step
from explorer.training.recording import Snapshot, least_missed
from explorer.workspace.jobs import Job

FRAMES = 16  # of the fit that follows the tuning
EARLY_FRAMES = 1, 3  # of those, the ones that add a point to the curves
TRIAL_FRAMES = 4
MOST_BYTES = 200_000_000  # of all the depths' frames
LEAST_SECONDS = 2.5  # for that fit while somebody watches, or a small graph's would be a flash
WATCHED_SECONDS = 1.5  # after the last request for a frame
SILENT_SECONDS = 2.0  # a depth that has taken no step for this long is not waited for
FINAL_FIT = 1000  # after any trial


class Moment(NamedTuple):
    """How far a depth has come. All depths take their frames at the same moments."""

    fit: int  # the number of the trial, or FINAL_FIT
    frame: int


START = Moment(0, 0)


@dataclass
class Lane:
    """One depth. Its thread replaces these values, and never changes them, as others read them."""

    moment: Moment = START
    frames: dict[Moment, Snapshot] = field(default_factory=dict)
    curve: list[Check] = field(default_factory=list)  # of the fit on show
    heard: float = 0.0

    def frame_at(self, moment: Moment) -> Snapshot:
        frames = self.frames
        return frames[max((each for each in frames if each <= moment), default=min(frames))]


class Race:
    job: Job[None]

    def __init__(self, id: str, sweep: Sweep) -> None:
        self.id, self.sweep = id, sweep  # the id is that of the comparison's entry
        self.so_far: Comparison | None = None
        self.lanes = {each.layers: Lane() for each in sweep.depths}
        self.steps = 0  # of the longest fit so far
        self.is_paused, self._seconds_paused = False, 0.0
        self._watched = self._final_fit_began = -math.inf
        self.has_begun = threading.Event()  # once there is a `so_far`
        self._moved, self._reporting = threading.Condition(), threading.Lock()

    @property
    def is_on(self) -> bool:
        """Whether some depth has yet to finish its first seed."""
        finished = self.so_far.depths if self.so_far else {}
        return self.job.running and len(finished) < len(self.lanes)

    @property
    def moment(self) -> Moment:
        """The latest that all depths under way have reached."""
        moments = [lane.moment for lane in self.lanes.values() if lane.heard and lane.frames]
        return min(moments, default=START)

    @property
    def replay(self) -> list[Moment]:
        kept = {moment for lane in self.lanes.values() if lane.heard for moment in lane.frames}
        return sorted(each for each in kept if each.fit == FINAL_FIT and each <= self.moment)

    @property
    def status(self) -> str:
        (fit, frame), doing = self.moment, self.job.status
        if self.job.stop.is_set():
            return doing
        if self.is_on and 0 < fit < FINAL_FIT:
            doing = f"Tuning every depth alike: short trial {fit}"
        elif self.is_on and fit and frame < FRAMES:
            doing = "Training every depth with its best settings"
        elif self.is_on and fit:
            doing = "Finishing every depth, and testing it"
        return f"Paused. {doing}" if self.is_paused else doing

    @property
    def share(self) -> float:
        """Of the race while it is on, of which tuning is about half; then of the comparison."""
        fit, frame = self.moment
        if not (self.is_on and fit):
            return self.job.share
        if fit == FINAL_FIT:
            return 0.5 + 0.5 * (frame / FRAMES) ** 2
        return 0.5 * min(1, (fit - 1 + (frame / TRIAL_FRAMES) ** 2) / self.sweep.trials)

    def watch(self) -> None:
        """Say that frames are being looked at."""
        self._watched = time.monotonic()

    def take_results(self, so_far: Comparison) -> Comparison:
        """A depth that finishes unseen, as one that was trained earlier does, gets one frame."""
        for layers, result in so_far.depths.items():
            if not (lane := self.lanes[layers]).frames:
                record = result.run.record
                lane.curve = sorted(record.checks)
                self.steps = max([self.steps, *(check.step for check in lane.curve)])
                lane.frames = {START: Snapshot.take(result.run.model, self.steps)[0]}
        self.so_far = replace(so_far, seconds=so_far.seconds - self._seconds_paused)
        self.has_begun.set()
        return self.so_far

    def take_step(self, training: Training, job: Job[Any]) -> None:
        """It runs in the fit's own thread, which trains on when it returns."""
        if training.candidate in self.sweep.depths:
            lane, step = self.lanes[training.candidate.layers], training.step
            lane.heard = time.monotonic()
            if step.is_step and step.validation:
                self._record(lane, step, job)

    def say(self, doing: str, share: float | None, job: Job[Any]) -> None:
        """Report for the job, one thread at a time, and wait out any pause."""
        with self._reporting:
            job.say(doing, share)
            if self.is_paused:
                began = time.monotonic()
                with job.resting():
                    while self.is_paused and not job.stop.wait(0.05):
                        pass
                self._seconds_paused += time.monotonic() - began

    def _record(self, lane: Lane, step: Step, job: Job[Any]) -> None:
        before, moment = lane.moment, _moment_of(step, lane.moment)
        is_watched = time.monotonic() < self._watched + WATCHED_SECONDS
        self.steps = max(self.steps, step.total)
        # A later trial starts from noise again, which would only make the maps flicker.
        is_shown = moment.fit in (1, FINAL_FIT) or step.step == step.total
        if moment > before and is_shown:
            lane.frames = self._with_frame(lane.frames, moment, step)
        # The loop's own checks cost nothing more, but the first comes after most of the climb.
        is_early = moment.fit == 1 or (moment.fit == FINAL_FIT and moment.frame in EARLY_FRAMES)
        if step.step == 0 and moment.fit == FINAL_FIT:
            lane.curve = []
        if step.check:
            lane.curve = [*lane.curve, step.check]
        elif moment > before and moment.frame and is_early and is_watched and step.validation:
            lane.curve = [*lane.curve, Check.of(step.model, step.validation, step.step)]
        if moment == before:
            return
        lane.moment = moment
        self._wait_for_others(before, job)
        if moment.fit == FINAL_FIT and is_watched:
            if moment.frame == 0:
                self._final_fit_began = time.monotonic()
            due = self._final_fit_began + LEAST_SECONDS * moment.frame / FRAMES
            job.stop.wait(max(0, due - time.monotonic()))

    def _with_frame(
        self, frames: dict[Moment, Snapshot], moment: Moment, step: Step
    ) -> dict[Moment, Snapshot]:
        """Of the trials only the latest frames are kept, and of the final fit as many as fit."""
        snapshot = Snapshot.take(step.model, step.step)[0]
        kept = [each for each in frames if each.fit == FINAL_FIT] or list(frames)[-2:]
        if kept and (len(kept) + 1) * snapshot.size * len(self.lanes) > MOST_BYTES:
            steps = [*(frames[each].step for each in kept), step.step]
            del kept[least_missed(steps) if len(kept) > 2 else 0]
        return {each: frames[each] for each in kept} | {moment: snapshot}

    def _wait_for_others(self, moment: Moment, job: Job[Any]) -> None:
        """A shallow depth would otherwise be far ahead, and look the better for it."""

        def is_behind(lane: Lane) -> bool:
            return lane.moment < moment and time.monotonic() < lane.heard + SILENT_SECONDS

        with self._moved:
            self._moved.notify_all()
            while any(map(is_behind, self.lanes.values())) and not job.stop.is_set():
                self._moved.wait(0.1)


def _moment_of(step: Step, before: Moment) -> Moment:
    """Early steps change the most, so they get the most frames."""
    root = math.sqrt(step.step / max(1, step.total))
    if step.phase != "trial":
        return Moment(FINAL_FIT, int(FRAMES * root))
    return Moment(before.fit + (step.step == 0), int(TRIAL_FRAMES * root))
