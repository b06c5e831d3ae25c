"""What a recipe leaves open is settled on validation edges, before the training that is kept."""

from dataclasses import dataclass, field, replace
from threading import Event

import torch

from explorer.graph.split import Split
from explorer.kernels.devices import choose_device
from explorer.recommenders.builtin.lightgcn import LINK_SETTINGS
from explorer.recommenders.settings import Settings, StepSettings
from explorer.recommenders.shared.choosing import FEWEST_USERS, judged_users
from explorer.training.link_trials import choose_links, with_links_chosen
from explorer.training.loop import Fit, Report
from explorer.training.recipes import changed, rounded
from explorer.training.trials import Trials, TrialStopped, can_choose_penalty, search_penalty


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
    if (users := len(judged_users(cut.validation))) < FEWEST_USERS:
        note = f"The defaults were kept, as {users} validation users are too few to choose by."
        return Settled(
            changed(settings, choose=()), notes=[note] * (settings.choose != ("penalty",))
        )
    trials = Trials(cut, choose_device(device), stop, report and _showing(cut, report))
    try:
        return _by_trials(trials, settings, on_cut, fully)
    except TrialStopped as stopped:
        links = stopped.trial.model.settings.model_dump(include={*LINK_SETTINGS})
        return Settled(changed(settings, **links, choose=()), stopped=stopped.trial)


def _by_trials(trials: Trials, settings: Settings, on_cut: Settings, fully: bool) -> Settled:
    links = choose_links(trials, on_cut)
    settings, on_cut = with_links_chosen(settings, links), with_links_chosen(on_cut, links)
    own = tuple(name for name in settings.choose if name != "penalty")
    chosen = [*links, *own]
    if can_choose_penalty(on_cut):
        assert isinstance(on_cut, StepSettings) and isinstance(settings, StepSettings)
        search = search_penalty(trials, on_cut)
        # As a factor, since the recipe's λ follows the size of the graph.
        settings, on_cut = (
            changed(each, penalty=rounded(each.penalty * search.peak))
            for each in (settings, on_cut)
        )
        tried = ", ".join(f"{merit:.4f} at {value:g}" for value, merit in sorted(search.tried))
        chosen.append("penalty")
        trials.notes.append(
            f"λ = {getattr(settings, 'penalty', 0):g} was chosen by short trials. "
            f"The mean of validation recall and NDCG was {tried}."
        )
    if not (fully and own):
        return Settled(changed(settings, choose=own), chosen, trials.notes)
    model = trials.fit(trials.cut.train, changed(on_cut, choose=own), trials.cut.validation)
    values = model.settings.model_dump(include={*own})
    return Settled(changed(settings, choose=(), **values), chosen, trials.notes)


def _showing(cut: Split, report: Report) -> Report:
    """A trial is scored only at its end, but whoever watches it may score it on the way."""
    return lambda progress: report(replace(progress, validation=cut.validation))
