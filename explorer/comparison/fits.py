"""One fit of a sweep. It runs on its own, in a thread of this process or on a cluster's worker."""

from dataclasses import dataclass, field, replace
from threading import Event

from explorer.comparison.bench import Bench
from explorer.comparison.request import Candidate, Sweep
from explorer.errors import InputError, Stopped
from explorer.graph.ids import Indices
from explorer.progress import SILENT, Listener, Progress
from explorer.recommenders.settings import Settings
from explorer.runs.make import make_run, run_of
from explorer.runs.run import Run
from explorer.runs.storage import Packed, pack_run
from explorer.training.executor import use_threads
from explorer.training.loop import fit
from explorer.training.recipes import changed


@dataclass(frozen=True)
class Work:
    """The first seed makes the candidate's run. A further one repeats that run's last fit."""

    candidate: Candidate
    number: int  # of the seed, from 0
    settings: Settings
    sweep: Sweep
    steps: int | None = None  # that the run kept
    listener: Listener | None = None
    threads: tuple[int, int] | None = None  # for this fit, and for the rest of the process
    packs: bool = False  # so that a worker does not send the graph back with the run


@dataclass(frozen=True)
class Outcome:
    """It has neither lists nor a refusal if it was stopped."""

    candidate: Candidate
    number: int
    run: Run | Packed | None = None  # of the first seed
    lists: Indices | None = None
    rungs: dict[str, Indices] = field(default_factory=dict)
    seconds: float = 0.0  # of the tested fit
    refusal: str | None = None


def run_work(work: Work, bench: Bench, stop: Event) -> Outcome:
    """A model that cannot be fitted or scored costs the others nothing."""
    if work.threads:
        use_threads(*work.threads)
    progress = Progress(work.listener or SILENT.listener, stop)
    try:
        run = _repeat(work, bench, progress) if work.number else _first(work, bench, progress)
        outcome = outcome_of(work.candidate, work.number, run, bench, progress)
    except Stopped:
        return Outcome(work.candidate, work.number)
    except InputError as error:
        return Outcome(work.candidate, work.number, refusal=str(error))
    if work.number:
        return outcome
    return replace(outcome, run=pack_run(run) if work.packs else run)


def outcome_of(
    candidate: Candidate, number: int, run: Run, bench: Bench, progress: Progress
) -> Outcome:
    model, lists, rungs = run.model, run.test_lists, {}
    if lists is None or not bench.is_as_runs_are_tested:
        lists = bench.lists(model, progress)
    for title, settings in run.settings.ablation_steps(bench.before.times is not None).items():
        rungs[title] = lists
        if settings != run.settings:
            twin = type(model)(bench.before, settings, model.device).eval()
            twin.load_state_dict(model.state_dict())
            rungs[title] = bench.lists(twin, progress)
    seconds = run.record.seconds["train"] - run.record.seconds.get("choose", 0)
    return Outcome(candidate, number, None, lists, rungs, seconds)


def _first(work: Work, bench: Bench, progress: Progress) -> Run:
    sweep = work.sweep
    return make_run(
        bench.edges,
        work.settings,
        progress,
        device=sweep.device,
        trials=sweep.trials,
        score_all=sweep.score_all,
        compared=True,
    )


def _repeat(work: Work, bench: Bench, progress: Progress) -> Run:
    settings, device = changed(work.settings, seed=work.sweep.seed + work.number), work.sweep.device
    fitted = fit(bench.before, settings, halt_at=work.steps, device=device, progress=progress)
    progress()
    return run_of(fitted, bench.before, None)
