"""The attribute `per_class`, which on every result can be indexed by class or called by metric."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from evalplots._validation import check_choice
from evalplots.metrics._result import Estimate

Number = TypeVar("Number", bound=float)
SYNONYMS = {"sensitivity": "recall", "ppv": "precision"}


class OneMetricByClass(dict[Any, Number]):
    """Each class's value of a result's one `metric`."""

    def __init__(self, values: Iterable[Any] | Mapping[Any, Number] = (), metric: str = "") -> None:
        super().__init__(values)
        self._metric = metric

    def __call__(self, metric: str | None = None) -> dict[Any, Number]:
        """Return each class's value as a plain dict."""
        check_choice("metric", metric, (None, self._metric))
        return dict(self)


class MetricsByClass(Mapping[str, dict[str, Estimate]]):
    """Each class's values of several metrics, which are computed when they are asked for."""

    def __init__(
        self,
        classes: Sequence[str],
        metrics: Sequence[str],
        compute: Callable[[str], Iterable[Estimate]],
    ) -> None:
        """`compute` gives one metric's estimates, in the order of `classes`."""
        self._classes = classes
        self._metrics = metrics
        self._compute = compute
        self._columns: dict[str, dict[str, Estimate]] = {}

    def __call__(self, metric: str) -> dict[str, Estimate]:
        """Return each class's value of one metric."""
        check_choice("metric", metric, (*self._metrics, *SYNONYMS))
        return dict(self._column(SYNONYMS.get(metric, metric)))

    def _column(self, metric: str) -> dict[str, Estimate]:
        if metric not in self._columns:
            self._columns[metric] = dict(zip(self._classes, self._compute(metric), strict=True))
        return self._columns[metric]

    def __getitem__(self, name: object) -> dict[str, Estimate]:
        return {metric: self._column(metric)[str(name)] for metric in self._metrics}

    def __iter__(self) -> Iterator[str]:
        return iter(self._classes)

    def __len__(self) -> int:
        return len(self._classes)

    def __repr__(self) -> str:
        return repr(dict(self))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it as a plain dict, since its function may be a local one."""
        return dict, (dict(self),)
