"""A comparison's depths as they train side by side: kept in step, paused and recorded."""

import math
import threading
import time
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from explorer.comparison.comparison import Comparison
from explorer.comparison.request import Sweep
from explorer.comparison.schedule import Training
from explorer.training.loop import Step
from explorer.training.metrics import Check, halves
from explorer.training.recording import Snapshot, least_missed
from explorer.workspace.jobs import Job

FINAL_FIT = 1000  # the number of the fit that follows all the trials
FRAMES, TRIAL_FRAMES = 16, 4
SCORED_FRAMES = {1: (2, 4), FINAL_FIT: (2, 4, 7, 11, 16)}  # by fit; they make the curves
MOST_BYTES = 200_000_000  # of all the depths' frames
LEAST_SECONDS = 2.5  # for a final fit that is watched, or a small graph's would be over in a flash
WATCHED_SECONDS = 1.5  # after the last request for a frame


class Moment(NamedTuple):
    """How far a depth has come. All depths take their frames at the same moments."""

    fit: int = 0  # the number of the trial from 1, or FINAL_FIT
    frame: int = 0


@dataclass
class Lane:
    """One depth. Other threads read its collections, so they are replaced and never changed."""

    moment: Moment = field(default_factory=Moment)
    frames: dict[Moment, Snapshot] = field(default_factory=dict)
    curve: list[tuple[int, float]] = field(default_factory=list)  # steps and validation recalls
    is_raced: bool = False  # It is not, if the run was reused or came from a cluster.

    def frame_at(self, moment: Moment) -> Snapshot:
        frames = self.frames
        return frames[max((each for each in frames if each <= moment), default=min(frames))]


class Race:
    job: Job[None]

    def __init__(self, id: str, sweep: Sweep) -> None:
        self.id, self.sweep = id, sweep  # The id is that of the comparison's entry.
        self.so_far: Comparison | None = None
        self.lanes = {each.layers: Lane() for each in sweep.depths}
        self.steps = 0  # of the longest fit so far
        self.is_paused, self._seconds_paused = False, 0.0
        self.last_watched = self._final_fit_began = -math.inf  # by time.monotonic
        self._first_step = math.inf
        self.has_begun = threading.Event()  # is set once there is a `so_far`
        self._moved, self._reporting = threading.Condition(), threading.Lock()

    @property
    def is_on(self) -> bool:
        """Whether some depth has yet to finish its first seed."""
        finished = self.so_far.depths if self.so_far else {}
        return self.job.running and len(finished) < len(self.lanes)

    @property
    def seconds(self) -> float:
        """How long the depths have been training, without pauses."""
        return max(0.0, time.monotonic() - self._first_step - self._seconds_paused)

    @property
    def moment(self) -> Moment:
        """The latest moment that every depth in the race has reached."""
        return min((lane.moment for lane in self.lanes.values() if lane.is_raced), default=Moment())

    @property
    def replay(self) -> list[Moment]:
        kept = {moment for lane in self.lanes.values() for moment in lane.frames}
        return sorted(each for each in kept if each.fit == FINAL_FIT and each <= self.moment)

    def status(self) -> tuple[str, float]:
        """What is being done, and the share that is done: of the race, and then of the rest."""
        fit, frame = self.moment
        if self.job.stop.is_set() or not (self.is_on and fit):
            return self.job.status, self.job.share
        if fit < FINAL_FIT:
            trials_done = fit - 1 + (frame / TRIAL_FRAMES) ** 2
            return f"Tuning every depth: trial {fit}", min(1, trials_done / self.sweep.trials) / 2
        if frame < FRAMES:
            return "Training every depth with its best settings", (1 + (frame / FRAMES) ** 2) / 2
        return "Finishing every depth, and testing it", 1

    def take_results(self, so_far: Comparison) -> Comparison:
        """Each finished depth's curve ends at the figure by which K is chosen."""
        for layers, result in so_far.depths.items():
            lane, steps = self.lanes[layers], result.run.record.steps
            lane.curve = [*(it for it in lane.curve if it[0] < steps), (steps, result.validation())]
            lane.frames = lane.frames or {Moment(): Snapshot.take(result.run.model, steps)[0]}
            self.steps = max(self.steps, steps)
        self.so_far = replace(so_far, seconds=so_far.seconds - self._seconds_paused)
        self.has_begun.set()
        return self.so_far

    def take_step(self, training: Training) -> None:
        """This runs in the training's own thread, which goes on when it returns."""
        candidate, step, stop = training
        if not (candidate in self.sweep.depths and step.is_step and step.validation):
            return
        lane = self.lanes[candidate.layers]
        before, moment = lane.moment, _moment_of(step, lane.moment)
        if moment == before:
            return
        self._first_step = min(self._first_step, time.monotonic())
        self._record(lane, moment, step)
        with self._moved:  # A shallow depth would otherwise be far ahead, and look the better.
            lane.moment, lane.is_raced = moment, True
            self._moved.notify_all()
            while self.moment < before and not stop.is_set():
                self._moved.wait(0.1)
        now = time.monotonic()
        if moment == (FINAL_FIT, 0):
            self._final_fit_began = now
        if moment.fit == FINAL_FIT and now < self.last_watched + WATCHED_SECONDS:
            stop.wait(self._final_fit_began + LEAST_SECONDS * moment.frame / FRAMES - now)

    def say(self, doing: str, share: float | None, job: Job[None]) -> None:
        """Report for the job, one thread at a time, and wait out any pause."""
        with self._reporting:
            job.say(doing, share)
            if self.is_paused:
                began = time.monotonic()
                with job.resting():
                    while self.is_paused and not job.stop.is_set():
                        time.sleep(0.05)
                self._seconds_paused += time.monotonic() - began

    def _record(self, lane: Lane, moment: Moment, step: Step) -> None:
        assert self.so_far
        self.steps = max(self.steps, step.total)
        if moment == (FINAL_FIT, 0):
            lane.curve = []
        if moment.frame in SCORED_FRAMES.get(moment.fit, ()):
            # The fit's own checks are of the users who tune it. K is chosen by the other half.
            users = halves(self.so_far.split.validation).comparing
            lane.curve = [*lane.curve, (step.step, Check.of(step.model, users, step.step).recall)]
        # A later trial starts from noise again, which would only make the maps flicker.
        if moment.fit not in (1, FINAL_FIT) and step.step < step.total:
            return
        # The trials keep only their latest frames. The final fit keeps all that it has room for.
        frames, snapshot = lane.frames, Snapshot.take(step.model, step.step)[0]
        kept = [each for each in frames if each.fit == FINAL_FIT] or list(frames)[-2:]
        if kept and (len(kept) + 1) * snapshot.size * len(self.lanes) > MOST_BYTES:
            steps = [*(frames[each].step for each in kept), step.step]
            del kept[least_missed(steps) if len(kept) > 2 else 0]
        lane.frames = {each: frames[each] for each in kept} | {moment: snapshot}


def _moment_of(step: Step, before: Moment) -> Moment:
    """Early steps change the most, so they get the most frames."""
    root = math.sqrt(step.step / max(1, step.total))
    if step.phase != "trial":
        return Moment(FINAL_FIT, int(FRAMES * root))
    return Moment(before.fit + (step.step == 0), int(TRIAL_FRAMES * root))
