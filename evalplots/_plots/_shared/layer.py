"""The record of what one call drew. Captions and tables are joined from these records.

Each plot has a subclass of `Layer` in its own file, with its subject, sentences and table rows.
Their methods take a translator, so that a caption can be in another language than its figure.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import IntEnum, auto
from functools import singledispatch
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from evalplots._canvas.axes import Options, prepare_axes
from evalplots._canvas.elements.roles import artists_of
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._inputs.censoring import Horizon
from evalplots._inputs.samples import Sample
from evalplots._plots._shared.prose import plural
from evalplots._plots._shared.records import Record, TableWriter
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Difference, Estimate, OperatingPoint
from evalplots.metrics._comparison.kinds.base import Metric

SomeResult = TypeVar("SomeResult", covariant=True)
SomeLayerClass = TypeVar("SomeLayerClass", bound="type[Layer[Any]]")
# Marks in a statement for its items, which are listed with "and", with "or", or as clauses.
ALL_OF = "\x04"
ONE_OF = "\x05"
EACH_CLAUSE = "\x06"


@dataclass(frozen=True)
class Series(Generic[SomeResult]):
    """One curve, matrix or set of rows."""

    name: str  # as the legend has it; empty for a lone model that has none
    result: SomeResult
    model: str = ""  # of a subgroup's curve, whose name has its level too
    is_reader: bool = False  # whether the model gave only labels
    part: str = ""  # the level or the horizon that its name adds to the model's


class ModelCases(NamedTuple):
    """The cases that one model was judged on."""

    model: str
    sample: Sample | None
    dropped: int  # the number of rows left out for a missing value
    noun: str = ""  # for what is counted, in English, if the plot knows it
    event_name: str = ""  # of a fitted model, whose sample has no name for its events
    has_rates: bool = False  # whether that model's events are over time, and no share of its cases
    objects: int | None = None  # the true ones in a detector's images
    classes: tuple[tuple[str, float], ...] = ()  # each one's name and size, if there are several


class Topic(IntEnum):
    """The parts of a Methods paragraph, in their order."""

    DATA = auto()
    SURVIVAL = auto()
    RATIOS = auto()
    POOLING = auto()
    MODEL = auto()
    DETECTION = auto()
    DETECTION_COUNTS = auto()
    DETECTION_ERRORS = auto()
    SEGMENTATION = auto()
    SUMMARIES = auto()  # of a segmentation's scores, over its cases
    DISCRIMINATION = auto()
    CLASSES = auto()
    THRESHOLDS = auto()
    CLASSIFICATION = auto()
    PREDICTION_ERROR = auto()  # of a continuous outcome
    CALIBRATION = auto()
    OBSERVED_RISKS = auto()  # behind the measures and the curves of calibration
    OVERALL_PERFORMANCE = auto()
    USEFULNESS = auto()
    CENSORING = auto()
    RISK_GROUPS = auto()  # survival curves that follow a model's performance
    AGREEMENT = auto()
    OTHER_METRICS = auto()
    AVERAGES = auto()  # over classes, folds or runs
    VALIDATION = auto()
    VARIANCES = auto()
    TESTS = auto()
    AMENDMENTS = auto()  # to both intervals and tests

    @property
    def is_of_models(self) -> bool:
        """Whether it judges a model. The others may also judge a marker or a reader."""
        return self in (
            Topic.DETECTION,
            Topic.SEGMENTATION,
            Topic.SUMMARIES,
            Topic.PREDICTION_ERROR,
            Topic.CALIBRATION,
            Topic.OVERALL_PERFORMANCE,
            Topic.USEFULNESS,
        )


class Statement(NamedTuple):
    """A sentence of the Methods. It may have marks of citations."""

    topic: Topic
    text: str
    # The names of the metrics that it brings in. Their intervals' method can then end it.
    introduces: tuple[str, ...] = ()
    # What fills a mark such as `ALL_OF` in its text, in a statement from a layer.
    # Statements that differ only in this become one sentence.
    item: str = ""
    short_text: str = ""  # in place of the text, where all that join have this same one
    is_of_splits: bool = False  # so that it needs a scope beside results that have none


class Tests(NamedTuple):
    """What a layer's P values compare, and over what they are adjusted."""

    reference: str = ""  # what each is against, in words; empty for all pairs
    is_adjusted: bool | None = None  # None where there is only one comparison to adjust over
    family: str = ""  # what that adjustment is over, in English, if it is not just the models


@dataclass
class Layer(Generic[SomeResult]):
    """One call of a plot."""

    series: list[Series[SomeResult]]
    _: KW_ONLY
    by: str | None = None  # the name of the variable whose levels the series are
    left_out: list[str] = field(default_factory=list)  # its levels that have no curve
    # These two are filled in as the layer is drawn.
    estimates: list[tuple[Metric, Estimate]] = field(default_factory=list)  # that it prints
    shaded: list[str] = field(default_factory=list)  # the series that have a band

    subject: ClassVar[str] = ""  # what it shows, in the singular
    topic: ClassVar[Topic] = Topic.OTHER_METRICS  # of its bands, and of metrics that have none
    marks: ClassVar[Mapping[str, str]] = {}  # a sentence for each role whose artists can be seen
    is_table: ClassVar[bool] = False  # whether its estimates are in columns, and not in a legend
    has_headers_on_ticks: ClassVar[bool] = False
    is_over_time: ClassVar[bool] = False  # whether it has a metric at each of many horizons
    is_in_reports_table: ClassVar[bool] = True
    names_horizon: ClassVar[bool] = False  # whether its `title` says when outcomes are judged
    is_said_by_subject: ClassVar[bool] = False  # so that a title with that word needs no opening
    ends_with_names: ClassVar[bool] = False  # whether its `title` ends with a model or variables
    names_scale: ClassVar[bool] = False  # whether its sentences say that an axis is logarithmic
    is_title_in_legend: ClassVar[bool] = True  # that of its panel, among several
    is_of_performance: ClassVar[bool] = True  # of a model, and not of effects such as odds ratios

    @property
    def results(self) -> list[SomeResult]:
        """Each series' result."""
        return [series.result for series in self.series]

    @property
    def names(self) -> list[str]:
        """Each series' name."""
        return [series.name for series in self.series]

    @property
    def metric_names(self) -> set[str]:
        """The names of the metrics in its `estimates`, which a table may have chosen among."""
        return {metric.known_name for metric, _ in self.estimates}

    def model_of(self, name: str) -> str:
        """Return a series' name without the subgroup or the horizon that it may have."""
        models = {series.name: series.model for series in self.series if series.part}
        return models.get(name, name)

    # For the figure.

    def footnotes(self, tr: Translator, series: Series[Any]) -> dict[str, str]:
        """Return a note by topic on what qualifies a series' numbers; empty if nothing does."""
        return {}

    # For the legend. It says who, how many and what each mark is, and cites nothing.

    def title(self, tr: Translator, is_several: bool) -> str:
        """Return what it shows. `is_several` says that the panel has several series or models."""
        return plural(tr, self.subject) if is_several else tr(self.subject)

    def with_scope(self, tr: Translator, subject: str) -> str:
        """Return its title, which may name its models, with the subgroups that it is split into."""
        return subject

    def joint_title(self, tr: Translator, panels: Sequence[tuple[str, "Layer[Any]"]]) -> str:
        """Return one title for all of a figure's panels, given by letter; "" if there is none."""
        return ""

    def theme(self, tr: Translator) -> str:
        """Return words for the heading of a figure whose panels all have some; otherwise ""."""
        return ""

    def arms(self) -> set[str]:
        """Return the names of the groups that it compares, if it knows any."""
        return set()

    def grouping(self) -> str:
        """Return the name of the variable whose levels it compares, or ""."""
        return self.by or ""

    def predicted_quantity(self) -> str:
        """Return the user's name for a number that is predicted, or ""."""
        return ""

    def cases(self) -> list[ModelCases]:
        """Return each model's cases."""
        return []

    def samples(self) -> list[Sample]:
        """Return the sample of each model that has one."""
        return [cases.sample for cases in self.cases() if cases.sample]

    def horizons(self) -> list[Horizon]:
        """Return the times at which it judges a censored outcome."""
        horizons = [sample.horizon for sample in self.samples()]
        return [horizon for horizon in horizons if horizon and horizon.time]

    def model_names(self, known: Mapping[int | None, str]) -> list[str]:
        """Return the models' names. `known` has those that other panels give, by checksum."""
        with_samples = [(name, sample) for name, sample, *_ in self.cases() if sample is not None]
        names = [name or known.get(sample.checksum, "") for name, sample in with_samples]
        return [name for name in names if name not in self.reader_names]

    @property
    def reader_names(self) -> list[str]:
        """The names of those who gave only labels, and are drawn as points among the curves."""
        return []

    @property
    def is_clinical(self) -> bool:
        """Whether its thresholds are shown with sensitivity and specificity."""
        return False

    def tests(self, tr: Translator) -> Tests:
        """Describe its P values, should any be shown."""
        return Tests()

    def points(self) -> list[tuple[str, OperatingPoint]]:
        """Return each model's name with a threshold at which it is shown."""
        return []

    @property
    def compares_methods(self) -> bool:
        """Whether it is of two ways to measure one thing, of which neither predicts the other."""
        return False

    @property
    def has_subgroups(self) -> bool:
        """Whether it splits the cases into subgroups."""
        return self.by is not None

    def panel_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        """Say what the panel shows beyond its `marks`."""
        yield from ()

    def sentences_by_model(self, tr: Translator, state: AxesState) -> list[tuple[str, list[str]]]:
        """Return each model's sentences. One that holds for all models is said once."""
        return [(series.name, list(self.sentences(tr, series, state))) for series in self.series]

    def sentences(self, tr: Translator, series: Series[Any], state: AxesState) -> Iterator[str]:
        """Say what a reader must know of one series."""
        yield from ()

    def adjustment_exception(self, tr: Translator, state: AxesState) -> str:
        """Return words for the P values that are not adjusted with the others, or ""."""
        return ""

    def closing_sentences(self, tr: Translator, state: AxesState) -> Iterator[str]:
        """Say what comes after the models' sentences, and names no model."""
        yield from ()

    def case_sentences(self, tr: Translator) -> Iterator[str]:
        """Say more of the cases than their numbers."""
        yield from ()

    def shows_intervals(self, state: AxesState) -> bool:
        """Whether the intervals of its `estimates` can be seen, and so need their methods."""
        legend = state.ax.get_legend()
        return self.is_table or (legend is not None and legend.get_visible())

    @property
    def shows_difference_intervals(self) -> bool:
        """Whether a test has its interval beside it, and not only its P value."""
        return False

    def users_names(self) -> Iterator[str]:
        """Yield the user's names for its models, classes, variables and their levels."""
        yield from (*self.names, self.grouping(), self.predicted_quantity(), *self.arms())
        for cases in self.cases():
            yield from (cases.model, cases.event_name, *dict(cases.classes))
        for sample in self.samples():
            yield from (sample.positive or "", sample.negative or "")
            if sample.horizon:
                yield from (sample.horizon.event_name or "", *sample.horizon.competing_names)

    def ratio_abbreviations(self, tr: Translator) -> set[str]:
        """Return those of HR, OR and RR that are ours. Otherwise they are the user's names."""
        return set()

    # For the Methods. Those of the intervals and tests follow from the estimates themselves.

    def other_metrics(self) -> list[Metric]:
        """Return the metrics that it shows, beyond its `estimates`."""
        return []

    def title_naming(self, tr: Translator, models: Sequence[str]) -> str:
        """Return a title that holds these names of its models; "" if they just follow it."""
        return ""

    def models_by_estimate(self) -> Mapping[tuple[bool, float], str]:
        """Return the model or the class that each estimate is of, if known, by `estimate_key`."""
        return {}

    def libraries(self) -> Sequence[str]:
        """Return the names of the packages that fitted its models."""
        return []

    def banded_estimates(self, state: AxesState) -> list[tuple[Metric, Estimate]]:
        """Return estimates from its curves, if visible bands are made of their intervals."""
        return []

    def methods(self, tr: Translator, series: Series[Any]) -> Iterator[Statement]:
        """Say how one series' numbers came about."""
        yield from ()

    def methods_of_marks(
        self, tr: Translator, series: Series[Any], state: AxesState
    ) -> Iterator[Statement]:
        """Say how what is only drawn came about, such as a band."""
        yield from ()

    def methods_of_table(self, tr: Translator, series: Series[Any]) -> Iterator[Statement]:
        """Say how what only its table has came about, such as a P value."""
        yield from ()

    # For the table.

    @property
    def has_clinical_table(self) -> bool:
        """Whether its rows give sensitivity and specificity at a threshold."""
        return self.is_clinical

    def with_columns(self, keys: Collection[str]) -> "Layer[Any]":
        """Return the layer as it would be if it showed these keys of a table's `columns=`."""
        return self

    def records(self, table: TableWriter, series: Series[Any]) -> Iterator[Record]:
        """Give one series' rows."""
        raise NotImplementedError

    def unlisted_estimates(self, series: Series[Any]) -> list[tuple[Metric, Estimate]]:
        """Return the estimates that its rows hold only as plain text, for the Methods."""
        return []

    def table_notes(self, tr: Translator, series: Series[Any]) -> Iterator[str]:
        """Say what a reader of those rows must know."""
        yield from ()


@singledispatch
def layer_of(result: Any) -> Layer[Any]:
    """Return the layer whose table is that of a result which was not drawn."""
    raise TypeError(
        "source must be a figure, an Axes, a result of ep.metrics, or a list or mapping of them; "
        f"got {type(result).__name__}."
    )


def tabulates(*result_types: type) -> Callable[[SomeLayerClass], SomeLayerClass]:
    """Make a class of layer the one that gives the table of these results, drawn or not."""

    def register(layer_class: SomeLayerClass) -> SomeLayerClass:
        for result_type in result_types:
            layer_of.register(result_type, lambda result: layer_class([Series("", result)]))
        return layer_class

    return register


def estimate_key(estimate: Estimate) -> tuple[bool, float]:
    """Return what tells a layer's estimates apart: whether one is a difference, and its value."""
    return isinstance(estimate, Difference), estimate.value


def layers_of(state: AxesState) -> list[Layer[Any]]:
    """Return the layers of an Axes, in the order of the calls that drew them."""
    return state.layers


def current_layer(state: AxesState) -> Layer[Any]:
    """The layer of the call that is drawing."""
    return layers_of(state)[-1]


def is_first_layer(state: AxesState) -> bool:
    """Whether the call that is drawing is the first on its Axes."""
    return len(state.layers) == 1


def begin(layer: Layer[Any], spec: AxesSpec, options: Options) -> AxesState:
    """Check the figure's options, and add the layer to its Axes. Nothing may raise after this."""
    state = prepare_axes(spec, options)
    state.layers.append(layer)
    return state


def count_series(state: AxesState) -> int:
    """Return the number of series that all calls have drawn on an Axes."""
    return sum(len(layer.series) for layer in layers_of(state))


def can_be_seen(state: AxesState, role: str) -> bool:
    """Whether some visible artist of this role has anything to show."""
    return any(artist.get_visible() and _has_data(artist) for artist in artists_of(state.ax, role))


def _has_data(artist: Artist) -> bool:
    """Return False for a line or a collection of lines that is empty, and otherwise True."""
    if isinstance(artist, LineCollection):
        return bool(artist.get_segments())
    return not isinstance(artist, Line2D) or np.size(artist.get_xdata()) > 0
