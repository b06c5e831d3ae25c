"""One training of a sweep. It runs in a thread of this process, or on a cluster's worker."""

from dataclasses import dataclass, field, replace
from threading import Event

from explorer.comparison.bench import Bench
from explorer.comparison.request import Candidate, Sweep
from explorer.errors import InputError, Stopped
from explorer.graph.ids import Indices
from explorer.progress import Progress
from explorer.recommenders.settings import Settings
from explorer.runs.make import make_run, run_of
from explorer.runs.run import Run
from explorer.runs.storage import Packed, pack_run
from explorer.training.loop import fit
from explorer.training.metrics import TOP
from explorer.training.recipes import changed


@dataclass(frozen=True)
class Work:
    """The first seed makes the candidate's run. A further seed repeats that run's last fit."""

    candidate: Candidate
    number: int  # of the seed, from 0
    sweep: Sweep
    settings: Settings
    steps: int | None = None  # how many the first seed kept


@dataclass(frozen=True)
class Outcome:
    """Work that was stopped has neither lists nor a refusal."""

    work: Work
    run: Run | Packed | None = None  # only of the first seed
    lists: Indices | None = None
    ablation: dict[str, Indices] = field(default_factory=dict)  # the lists of each step
    seconds: float = 0.0  # of the fit that was tested
    refusal: str | None = None


def run_work(work: Work, bench: Bench, progress: Progress) -> Outcome:
    """A model that cannot be fitted or scored is reported, so that the others can go on."""
    try:
        return scored(work, _trained(work, bench, progress), bench, progress)
    except Stopped:
        return Outcome(work)
    except InputError as error:
        return Outcome(work, refusal=str(error))


def run_remotely(work: Work, bench: Bench, stop: Event) -> Outcome:
    """The run is packed, so that a worker does not send the graph back with it."""
    outcome = run_work(work, bench, Progress(stop=stop))
    return replace(outcome, run=pack_run(outcome.run)) if isinstance(outcome.run, Run) else outcome


def scored(work: Work, run: Run, bench: Bench, progress: Progress) -> Outcome:
    model, lists, ablation = run.model, run.test_lists, {}
    if lists is None or bench.length != TOP or bench.allow_repeats:
        lists = bench.lists(model, progress)
    for title, settings in run.settings.ablation_steps(bench.before.times is not None).items():
        ablation[title] = lists
        if settings != run.settings:
            twin = type(model)(bench.before, settings, model.device).eval()
            twin.load_state_dict(model.state_dict())
            ablation[title] = bench.lists(twin, progress)
    seconds = run.record.seconds["train"] - run.record.seconds.get("choose", 0)
    return Outcome(work, None if work.number else run, lists, ablation, seconds)


def _trained(work: Work, bench: Bench, progress: Progress) -> Run:
    sweep = work.sweep
    if not work.number:
        return make_run(
            bench.edges,
            work.settings,
            progress,
            device=sweep.device,
            trials=sweep.trials,
            score_all=sweep.score_all,
            compared=True,
        )
    settings = changed(work.settings, seed=sweep.seed + work.number)
    fitted = fit(bench.before, settings, halt_at=work.steps, device=sweep.device, progress=progress)
    progress()  # This raises if the fit was cut short.
    return run_of(fitted, bench.before, None)
