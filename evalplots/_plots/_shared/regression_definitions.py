"""What the Methods say of the measures of predicted numbers."""

from collections.abc import Collection, Iterator

from evalplots._plots._shared.layer import Statement, Topic
from evalplots._plots._shared.translations import Translator

_DEFINITIONS = {
    "r2": (
        Topic.PREDICTION_ERROR,
        "R² was one minus the ratio of the mean squared error to the variance of the observed "
        "values.",
    ),
    "bias": (Topic.AGREEMENT, "Bias was the mean of the predicted minus the observed values."),
}


def regression_statements(tr: Translator, metrics: Collection[str]) -> Iterator[Statement]:
    """Yield the definitions of those metrics of a continuous outcome that have several."""
    for name, (topic, sentence) in _DEFINITIONS.items():
        if name in metrics:
            yield Statement(topic, tr(sentence))
