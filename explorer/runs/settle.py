"""What a recipe leaves open is settled on validation edges, before the training that is kept."""

from dataclasses import dataclass, field, replace
from threading import Event

import torch

from explorer.graph.split import Split
from explorer.kernels.devices import choose_device
from explorer.recommenders.builtin.lightgcn import LINK_SETTINGS
from explorer.recommenders.settings import GradientSettings, Settings
from explorer.recommenders.shared.choosing import FEWEST_USERS, judged_users
from explorer.training.link_trials import LinkTrials, TrialStopped, with_links_chosen
from explorer.training.loop import Fit, Report, fit
from explorer.training.recipes import changed
from explorer.training.trials import FEWEST_STEPS, SHORTER, PenaltyTrials, rounded


@dataclass
class Settled:
    settings: Settings
    chosen: list[str] = field(default_factory=list)  # the settings that validation edges decide
    notes: list[str] = field(default_factory=list)
    stopped: Fit | None = None  # the trial under way when it was stopped


def settle(
    settings: Settings,
    on_cut: Settings,
    cut: Split,
    *,
    fully: bool,
    device: str | torch.device,
    stop: Event | None,
    report: Report | None,
) -> Settled:
    """Choose the links' weights and λ by short trials. A model chooses any others when fitted.

    Args:
        settings: For the training that is kept.
        on_cut: The same recipe's, for `cut.train`.
        cut: Has the validation edges.
        fully: Whether that training has no validation edges, so that one here must choose for it.
    """
    own = tuple(name for name in settings.choose if name != "penalty")
    if (users := len(judged_users(cut.validation))) < FEWEST_USERS:
        note = f"The defaults were kept, as {users} validation users are too few to choose by."
        return Settled(changed(settings, choose=()), notes=[note] * bool(own))
    report = report and _showing(cut, report)
    link_trials = LinkTrials(cut, choose_device(device), stop, report)
    try:
        links = link_trials.choose(on_cut)
    except TrialStopped as stopped_at:
        tried_last = stopped_at.trial.model.settings.model_dump(include={*LINK_SETTINGS})
        return Settled(changed(settings, **tried_last, choose=()), stopped=stopped_at.trial)
    settings, on_cut = with_links_chosen(settings, links), with_links_chosen(on_cut, links)
    own = tuple(name for name in own if name not in LINK_SETTINGS)
    found = Settled(changed(settings, choose=own), [*links, *own], link_trials.notes)
    if "penalty" in settings.choose and _can_try(on_cut):
        assert isinstance(on_cut, GradientSettings) and isinstance(settings, GradientSettings)
        trials = PenaltyTrials(on_cut)
        if stopped := trials.run(cut.train, cut.validation, device, stop, report):
            return Settled(changed(settings, choose=()), stopped=stopped)
        # As a factor, since the recipe's λ follows the size of the graph.
        penalty = rounded(settings.penalty * trials.factor)
        found.settings = changed(found.settings, penalty=penalty)
        on_cut = changed(on_cut, penalty=on_cut.penalty * trials.factor)
        tried = ", ".join(f"{recall:.4f} at {value:g}" for value, recall in trials.tried)
        found.chosen.append("penalty")
        found.notes.append(
            f"λ = {penalty:g} was chosen by short trials. Validation recall: {tried}."
        )
    if fully and own:
        on_cut = changed(on_cut, choose=own)
        trial = fit(
            cut.train,
            on_cut,
            validation=cut.validation,
            device=device,
            stop=stop,
            report=report,
            phase="rehearsal",
        )
        if trial.stopped:
            return Settled(changed(settings, choose=()), stopped=trial)
        values = {name: getattr(trial.model.settings, name) for name in own}
        found.settings = changed(found.settings, choose=(), **values)
    return found


def _showing(cut: Split, report: Report) -> Report:
    """A trial is scored only at its end, but whoever watches it may score it on the way."""
    return lambda progress: report(replace(progress, validation=cut.validation))


def _can_try(settings: Settings) -> bool:
    if not isinstance(settings, GradientSettings):
        return False
    return settings.penalty > 0 and settings.steps >= SHORTER * FEWEST_STEPS
