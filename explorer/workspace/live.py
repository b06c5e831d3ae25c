"""A training that can be watched, paused, stepped and paced."""

import math
import threading
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Literal

import torch

from explorer.maps.replay import Replay
from explorer.progress import Progress
from explorer.runs.run import Run
from explorer.training.executor import use_threads
from explorer.training.loop import Step, following_steps
from explorer.training.metrics import halves
from explorer.workspace.jobs import Job, Jobs, is_crowded
from explorer.workspace.plan import Plan, counting_steps
from explorer.workspace.workspace import Workspace

PACES = {"Slow": 60.0, "Steady": 15.0, "Full speed": 0.0}  # the least seconds for a whole run
UNSEEN_SECONDS = 1.5  # a trial that takes less is not worth a restart of the map
MOST_REPLAYS = 3  # of trainings that have ended
CURVE_POINTS = 24
SHORT_STEP_EDGES = 400_000
REPLAY_FRAMES = 44  # kept even when nobody is watching, as time allows
# The most time that a training with none to spare gives to frames, and to extra validations.
FRAME_SHARE, VALIDATION_SHARE = 0.25, 0.01

Phase = Literal["playing", "stepping", "paused", "stopping", "ended"]


class _Allowance:
    """Times some extra work, to keep it within a share of the training's time."""

    FREE = 0.004  # seconds: on a tiny graph, any share would leave nothing to replay
    _began = _cost = 0.0

    def is_due(self, share: float) -> bool:
        return time.monotonic() >= self._began + self._cost / share

    def __enter__(self) -> None:
        self._began = time.monotonic()

    def __exit__(self, *_: object) -> None:
        self._cost = time.monotonic() - self._began - self.FREE


class LiveTraining:
    """The page calls the public methods, and the private ones run in the job's thread."""

    def __init__(
        self, plan: Plan, workspace: Workspace, jobs: Jobs, pace: str, steps: float = math.inf
    ) -> None:
        self.plan, self.pace = plan, pace
        self.recording = Replay()
        self.seconds = 0.0  # without pauses and pacing
        self.aside: str | None = None  # what is under way, if it is not the training's own steps
        self.device: torch.device | None = None  # known once the first step is reported
        self.flat_out = False  # whether the last step left no time to spare
        self._workspace = workspace
        self._until = steps  # the step at which to pause
        self._step, self._resting_at, self._trial_began = 0, -1, 0.0
        self._own, self._trial = self.recording, Replay()
        self._watched = True
        self._discarded = False
        self._changed = threading.Event()
        self._step_began = time.monotonic()
        self._frames, self._checks = _Allowance(), _Allowance()
        title = f"Live training of {plan.title} on {plan.dataset.title}"
        self.job = jobs.start(("live", plan.key), title, self._work)

    @property
    def phase(self) -> Phase:
        if not self.job.running:
            return "ended"
        if self.job.stop.is_set():
            return "stopping"
        if self._until == math.inf:
            return "playing"
        return "paused" if self._resting_at >= self._until else "stepping"

    def play(self) -> None:
        self._go_until(math.inf)

    def pause(self) -> None:
        self._go_until(min(self._until, self._step))

    def step(self) -> None:
        asked = 0 if self._until == math.inf else self._until
        self._go_until(1 + max(asked, self._step))

    def stop(self) -> None:
        self.job.stop.set()
        self._changed.set()

    def discard(self) -> None:
        self._discarded = True
        self.stop()

    def watch(self) -> None:
        """Ask for a new frame."""
        self._watched = True

    def _go_until(self, step: float) -> None:
        self._until = step
        self._changed.set()

    def _work(self, job: Job[Run]) -> Run:
        # In a short step, all threads stall whenever the browser takes a core, so it is left one.
        if self.plan.dataset.graph.n_edges < SHORT_STEP_EDGES:
            cores = torch.get_num_threads()
            use_threads(max(1, cores - 1), cores)
        self._step_began = time.monotonic()
        run = self.plan.train(Progress(partial(self._hear, job), job.stop))
        self.aside = None
        if self._own.frames:  # a blend's scores change after its last step
            later = run.record.checks[len(self._own.checks) :]
            self._own.curve = sorted([*self._own.curve, *later])
            self._own.finish(run.model, run.record.steps)
            self.recording = self._own
        else:  # stopped in the trials, and the one on show may not be the one that is kept
            self.recording = ending(run)
            self.aside = "Stopped while choosing settings, so the best model so far is kept"
        run.record.seconds["train"] = self.seconds
        if not self._discarded:
            self._workspace.add_run(self.plan.dataset, run, self.plan.key)
        return run

    def _hear(self, job: Job[Run], doing: str, share: float | None, taken: Step | None) -> None:
        counting_steps(job, "Training").listener(doing, share, taken)
        if taken is None:
            return
        self.device = taken.model.device
        if taken.phase == "train":
            self._after_step(job, taken)
        else:
            self.aside, self.flat_out = taken.doing, True
            if taken.is_step and taken.validation:
                self._after_trial_step(taken)
            self._rest(job, due=0)

    def _after_step(self, job: Job[Run], taken: Step) -> None:
        step, total, began, own = taken.step, taken.total, time.monotonic(), self._own
        own.note(taken)
        if step == 0:
            own.capture(taken.model, 0)
            own.validate(taken.model)
        self.recording, self.aside, self._step = own, None, step
        before, now = _share(step - 1, total), _share(step, total)
        due = self._step_began + PACES[self.pace] * (now - before)
        is_last, is_idle = step == total or job.stop.is_set(), began < due or step >= self._until
        self.flat_out = not is_idle
        is_wanted = self._watched or (len(own.frames) < REPLAY_FRAMES * now and not is_crowded())
        points = CURVE_POINTS // 3 if is_crowded() else CURVE_POINTS
        is_on_schedule = int(points * now) > int(points * before)
        if is_on_schedule if is_idle else self._watched and self._checks.is_due(VALIDATION_SHARE):
            with self._checks:
                own.validate(taken.model)
        if is_last or (is_wanted and (is_idle or self._frames.is_due(FRAME_SHARE))):
            self._watched = False
            with self._frames:
                own.capture(taken.model, step)
        if is_idle:  # work that is done in spare time does not count as training time
            self._step_began += time.monotonic() - began
        if is_last:
            self._until, due = math.inf, 0
        self._rest(job, due, taken)

    def _after_trial_step(self, taken: Step) -> None:
        """Trials run at full speed, and are shown only if they are long enough to be waited for."""
        step, total = taken.step, taken.total
        if step == 0:
            self._trial, self._trial_began = Replay(after=self._trial), self.seconds
        self._trial.note(taken)
        if self.recording is self._own:
            is_long = (self.seconds - self._trial_began) * total > UNSEEN_SECONDS * step > 0
            is_shown = is_long and self.seconds > 0.3
        else:  # the map goes on from the trial before, and would dissolve in this one's first steps
            is_shown = self.recording is self._trial or step > total / 8
        is_wanted = is_shown and self._until == math.inf and self._watched
        if is_wanted and self._frames.is_due(FRAME_SHARE):
            with self._frames:
                self._trial.capture(taken.model, step)
                self._trial.validate(taken.model)
            self.recording, self._watched = self._trial, False

    def _rest(self, job: Job[Run], due: float, shown: Step | None = None) -> None:
        """Wait until the next step is due. During a pause, record a frame of the `shown` step."""
        self.seconds += time.monotonic() - self._step_began
        while not job.stop.is_set():
            self._changed.clear()
            if self._step >= self._until:
                if shown:
                    self.recording.capture(shown.model, shown.step)
                    self.recording.validate(shown.model)
                self._resting_at, wait = self._step, 0.2
                job.say(f"Paused at step {self._step:,}", job.share)
            elif self._until < math.inf or (wait := due - time.monotonic()) <= 0:
                break
            with job.resting():
                self._changed.wait(min(wait, 0.2))
        self._resting_at, self._step_began = -1, time.monotonic()


class Trainings:
    """A visitor's live trainings, by their plans' keys."""

    def __init__(self, workspace: Workspace, jobs: Jobs) -> None:
        self._workspace, self._jobs = workspace, jobs
        self._by_plan: dict[str, LiveTraining] = {}
        self._reset: set[str] = set()
        self._lock = threading.Lock()

    def of(self, plan: Plan) -> LiveTraining | None:
        return self._by_plan.get(plan.key)

    def under_way(self) -> list[LiveTraining]:
        return [each for each in self._by_plan.values() if each.phase not in ("stopping", "ended")]

    def start(self, plan: Plan, pace: str, steps: float = math.inf) -> LiveTraining:
        """Train anew, up to that step, unless this plan is under way."""
        with self._lock:
            if (training := self.of(plan)) and training in self.under_way():
                return training
            self._workspace.require_room()
            training = LiveTraining(plan, self._workspace, self._jobs, pace, steps)
            others = {key: each for key, each in self._by_plan.items() if key != plan.key}
            for key in [key for key in others if others[key].phase == "ended"][: 1 - MOST_REPLAYS]:
                self._jobs.discard(others.pop(key).job)
            self._by_plan = others | {plan.key: training}
            self._reset.discard(plan.key)
        return training

    def reset(self, plan: Plan) -> None:
        """Go back to step 0. A training under way is dropped, and runs that ended are kept."""
        with self._lock:
            if training := self.of(plan):
                training.discard()
                self._jobs.discard(training.job)
            self._by_plan = {key: each for key, each in self._by_plan.items() if key != plan.key}
            self._reset.add(plan.key)

    def forget(self, data: str) -> None:
        """Drop the trainings on the data set with this key, and their replays."""
        for training in self._by_plan.values():
            if training.plan.dataset.key == data:
                self.reset(training.plan)

    def last_run(self, plan: Plan) -> Run | None:
        """The run of this plan's latest training, even before a restart, unless it was reset."""
        training = self.of(plan)
        if plan.key in self._reset or (training and (training.job.running or training.job.error)):
            return None
        entries = (each for each in self._workspace.runs(plan.dataset) if each.inputs == plan.key)
        return self._workspace.run(entry) if (entry := next(entries, None)) else None


def _share(step: int, total: int) -> float:
    """The share of a paced training's time that is over. Early steps get the most time."""
    return math.sqrt(step / total) if step > 0 else 0.0


def preview(plan: Plan) -> Replay:
    """A recording of step 0 alone: the model before it has learned anything."""
    recording = Replay()

    def keep_first(taken: Step) -> None:
        if not taken.is_step:
            return
        recording.note(taken)
        recording.capture(taken.model, 0)
        recording.validate(taken.model)
        raise StopIteration

    with suppress(StopIteration):
        replace(plan, settings=plan.settings | {"choose": ()}).train(following_steps(keep_first))
    return recording


def ending(run: Run) -> Replay:
    """Rebuild a recording from a stored run. It has the validation checks and the last frame."""
    recording, record = Replay(), run.record
    recording.checks, recording.curve = list(record.checks), sorted(record.checks)
    if run.split:
        recording.validate_on(halves(run.split.validation).choosing, run.model)
    recording.step = record.steps
    recording.total = max([record.steps, *(check.step for check in record.checks)])
    recording.finish(run.model, record.steps)
    return recording
