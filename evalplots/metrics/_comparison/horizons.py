"""Several models' outputs at each of a censored outcome's several horizons, on the same rows."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from evalplots._inputs.arrays import headers_of, read_column
from evalplots._inputs.predictions import Scores, is_estimator, named_models, read_scores
from evalplots._inputs.row_options import RowOptions
from evalplots._inputs.survival import Censored, by_horizon, is_by_horizon, with_risks
from evalplots._validation import listing, noted
from evalplots.metrics._classification.rules import Cost
from evalplots.metrics._comparison.inputs import ComparisonData, read_comparison


@dataclass(frozen=True)
class HorizonData:
    """The truth and each model's outputs, at every horizon."""

    outcome: Censored
    at: dict[float, ComparisonData]  # by horizon, in ascending order
    tables: dict[str, Scores]  # of the models that have a column for each horizon

    @property
    def names(self) -> list[str]:
        """The models' names, in order."""
        return list(next(iter(self.at.values())).models)

    @property
    def markers(self) -> list[str]:
        """The models whose one score serves every horizon, and so is no risk by any of them."""
        models = next(iter(self.at.values())).models
        with_scores = [name for name, outputs in models.items() if outputs.scores]
        return [name for name in with_scores if name not in self.tables]

    def check_are_risks(self, metric: str) -> None:
        """Refuse scores that cannot be the risks by each horizon, which `metric` needs."""
        if self.markers:
            raise ValueError(
                f"{metric} needs a risk for each of the {len(self.at)} horizons, and there is one "
                f"score for all of them in {listing(self.markers)}. Pass a column of risks for "
                "each, or a survival model with X=."
            )
        # Splitting the tables as risks refuses those that fall as the horizon grows.
        list(by_horizon(self.outcome, self.tables, are_risks=True))


def has_several_horizons(y_true: Any) -> bool:
    """Return whether the truth is a censored outcome with more than one horizon."""
    return isinstance(y_true, Censored) and len(y_true.horizons) > 1


def about_horizon(horizon: float) -> AbstractContextManager[None]:
    """Add to an error which horizon it is about."""
    return noted(f"This happened at the horizon {horizon:g}.")


def read_horizons(outcome: Censored, models: Any, rows: RowOptions) -> HorizonData:
    """Read every model at every horizon. A row that lacks a score at one is left out of all."""
    _check_keys_are_models(outcome, models)
    models, X = with_risks(outcome, named_models(models, "models"), rows.X, "models")
    rows = replace(rows, X=X)
    tables = {}
    for name, model in models.items():
        where = f"models[{name!r}]"
        if _has_column_for_each_horizon(model, where):
            tables[name] = read_scores(model, where)

    data = {}
    for single_outcome, columns in by_horizon(outcome, tables, are_risks=False):
        (horizon,) = single_outcome.horizons
        with about_horizon(horizon):
            # Each column keeps its whole table's mask of missing rows.
            outputs = models | columns
            data[horizon] = read_comparison(single_outcome, outputs, rows, has_scorers=False)
    return HorizonData(outcome, dict(sorted(data.items())), tables)


def _check_keys_are_models(outcome: Censored, models: Any) -> None:
    """Refuse one model's columns by horizon, which would pass for a model at each."""
    keys = list(models if isinstance(models, Mapping) else headers_of(models) or ())
    if is_by_horizon(outcome, dict.fromkeys(keys)):
        raise ValueError(
            f"The names in models ({listing(keys)}) are the horizons. Put one model's columns "
            "under its name, as in {'Cox': risks}."
        )


def _has_column_for_each_horizon(model: Any, name: str) -> bool:
    """Return whether a model's output is a table, other than a classifier's of its classes."""
    if is_estimator(model):
        return False
    if isinstance(model, Scores):
        return model.data.ndim == 2 and model.classes is None
    return read_column(model, name).data.ndim == 2


def check_all_priced(data: ComparisonData, cost: Cost | None) -> None:
    """Refuse a missing cost. Which cost a row needs, and so its gap, changes with the horizon."""
    if data.without_unpriced([cost]) is not data:
        raise ValueError(
            "Some rows have no cost, and several horizons must rest on the same rows. Fill in "
            "those costs, or drop their rows."
        )


def check_thresholds_are_numbers(rules: Mapping[str, Any]) -> None:
    """Refuse a rule among the models' thresholds, since it would cut each horizon elsewhere."""
    for rule in rules.values():
        if not isinstance(rule, Real | None):
            raise ValueError(
                f"With several horizons, a threshold must be a number; got {rule!r}. A rule would "
                "choose another threshold at each horizon, so compare at one horizon to use it."
            )
