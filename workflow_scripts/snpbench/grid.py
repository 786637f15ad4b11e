"""The experiment matrix: every run that a config asks for."""

from itertools import product

from snpbench.config.models import BASELINES
from snpbench.config.runs import NO_ENCODER, Run
from snpbench.config.settings import Settings
from snpbench.errors import UserError


def all_runs(settings: Settings) -> list[Run]:
    """The whole grid, baselines included, less `exclude`."""
    models = [model for model in settings.models if model not in BASELINES]
    methods = [
        *product([NO_ENCODER], [NO_ENCODER], BASELINES),
        *product(settings.encoders, settings.views, models),
    ]
    runs = (
        Run(task, name, length, encoder, view, model, split, seed)
        for name, tissue in settings.tissues.items()
        for task, length, (encoder, view, model), split, seed in product(
            dict.fromkeys(tissue.tasks),
            tissue.lengths,
            methods,
            settings.splits,
            settings.seeds,
        )
    )
    kept = [run for run in runs if not any(map(run.matches, settings.exclude))]
    if not kept:
        raise UserError("exclude leaves no run at all. Narrow its entries.")
    return kept


def selected_runs(settings: Settings) -> list[Run]:
    """The runs that `only` leaves for this invocation."""
    selection = settings.selection
    runs = [run for run in all_runs(settings) if run.matches(selection)]
    if not runs:
        raise UserError(
            f'only="{settings.only}" matches no run. Target `matrix` lists them all; '
            f"baselines have encoder and view {NO_ENCODER}."
        )
    return runs
