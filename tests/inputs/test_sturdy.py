"""Any input gives the right answer or a clear error, and never half a figure."""

import math
import traceback
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from sklearn import metrics as sk

import evalplots as ep

ODD_NUMBERS = [0, 1, -1, 0.5, 1e-300, 1e300, -1e300, math.inf, math.nan, None]
POOLS = [
    [0, 1],
    [0, 1],
    [True, False],
    [1],
    [0, 1, 2],
    ["a", "b"],
    ["a", "b", "", "A", 1],
    [0.1, 0.5, 0.9],
    [0.1, 0.5, 0.9, 0.0, 1.0],
    [0.3],
    [-3.5, 0, 2, 100],
    ODD_NUMBERS,
]


def as_type(kind):
    def convert(values):
        with warnings.catch_warnings(action="ignore"):
            return np.array(values).astype(kind)

    return convert


def contain(wrap, values):
    try:
        return wrap(values)
    except (ValueError, TypeError, OverflowError):
        return values


WRAPS = [
    list,
    list,
    np.array,
    pd.Series,
    pl.Series,
    tuple,
    *map(as_type, ["f2", "f4", "i1", "O", "U5"]),
]


def columns(length, pools=POOLS):
    values = st.sampled_from(pools).flatmap(
        lambda pool: st.lists(st.sampled_from(pool), min_size=length, max_size=length)
    )
    return st.builds(contain, st.sampled_from(WRAPS), values)


def grids(rows, across, pools=POOLS):
    return st.sampled_from(pools).flatmap(
        lambda pool: st.lists(
            st.lists(st.sampled_from(pool), min_size=across, max_size=across),
            min_size=rows,
            max_size=rows,
        )
    )


@st.composite
def rows(draw, weighted=True):
    n = draw(st.sampled_from([8, 8, 8, 5, 3, 2, 1, 0]))
    # Half of the cases can be drawn, so that the options are tried too.
    if draw(st.booleans()) and n > 1:
        truth = draw(st.permutations([0, 1, *[draw(st.integers(0, 1))] * (n - 2)]))
        said = draw(columns(n, [[0, 1], [0.3], [0.1, 0.5, 0.9, 0.0, 1.0], [-1e300, 1e-300, 1e300]]))
    else:
        truth = draw(st.one_of(columns(n), grids(n, 3, POOLS[:2]), columns(n, [[0, 1, 2]])))
        said = draw(st.one_of(columns(n), grids(n, 3), columns(n + 1)))
    amounts = columns(n, [[1, 2, 3], [0, 1], [0, 1, 10**9], [0.5, 1e-9], ODD_NUMBERS])
    optional = {"sample_weight": amounts, "counts": amounts, "nan_policy": st.just("omit")}
    if weighted:
        optional |= {"groups": columns(n, [[1, 2, 3], ["x", "y"]]), "ci": st.none()}
    keys = draw(st.lists(st.sampled_from(list(optional)), max_size=2))
    return truth, said, {key: draw(optional[key]) for key in keys}


def survives(plot, *data, **options):
    """The results if it drew, and None if it refused as it should."""
    ax = Figure((4, 3), 40).subplots()
    before = len(ax.get_children())
    try:
        with warnings.catch_warnings(action="ignore", category=ep.EvalplotsWarning):
            plot(*data, **options, ax=ax)
    except (ValueError, TypeError) as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        if "evalplots" not in last.filename or not last.line.startswith("raise"):
            raise  # some library's message, which does not name the argument
        assert len(ax.get_children()) == before
        return None
    ax.figure.draw_without_rendering()
    for result in ep.results(ax):
        result.to_dict()
    return ep.results(ax)


RULES = st.sampled_from(
    [None, None, 0.5, -7, "f1", "youden", ep.Cost(fp=9), ep.AtLeast(recall=0.5)]
)
OPTIONS = {
    ep.plot_roc: {
        "threshold": RULES,
        "band": st.booleans(),
        "log": st.booleans(),
        "zoom": st.booleans(),
        "max_fpr": st.just(0.3),
    },
    ep.plot_pr_curve: {"threshold": RULES, "band": st.booleans()},
    ep.plot_pr_tradeoff: {"threshold": RULES, "band": st.booleans(), "log": st.booleans()},
    ep.plot_det: {"threshold": RULES, "band": st.booleans()},
    ep.plot_calibration: {
        "strategy": st.sampled_from(["uniform", "isotonic"]),
        "log": st.booleans(),
    },
    ep.plot_decision_curve: {"band": st.booleans()},
    ep.plot_confusion_matrix: {
        "threshold": RULES,
        "normalize": st.sampled_from([True, "pred", "all"]),
        "top": st.just(1),
        "order": st.sampled_from(["recall", "confusion"]),
        **dict.fromkeys(["log", "margins", "summary", "per_class"], st.booleans()),
    },
    ep.plot_classification_report: {"threshold": RULES},
    ep.plot_odds_ratio: {"kind": st.just("forest"), "ci_method": st.just("exact")},
}


@pytest.mark.parametrize("plot", OPTIONS, ids=lambda plot: plot.__name__)
@given(rows(), st.data())
def test_plots_of_rows(plot, given_rows, data):
    truth, said, options = given_rows
    options |= data.draw(st.fixed_dictionaries({}, optional=OPTIONS[plot]))
    drawn = survives(plot, truth, said, **options, n_boot=20)
    plain = not {"counts", "sample_weight", "nan_policy"} & set(options)
    if drawn and plain and plot is ep.plot_roc and np.ndim(said) == np.ndim(truth) == 1:
        y, score = (np.array(column, dtype=object).astype(float) for column in (truth, said))
        assert drawn[0].auc.value == pytest.approx(sk.roc_auc_score(y, score))


@given(rows(weighted=False), st.sampled_from(["gain", "lift", "ks"]))
def test_gain(given_rows, kind):
    drawn = survives(ep.plot_gain, *given_rows[:2], **given_rows[2], kind=kind)
    assert drawn is None or 0 <= drawn[0].ks <= 1 + 1e-12


@given(rows(), st.sampled_from(["metrics", "difference", "confusion", "roc", "pr"]), st.booleans())
def test_comparisons(given_rows, kind, has_reference):
    truth, said, options = given_rows
    models = {"a": said, "b": said[::-1] if isinstance(said, list) else said}
    options |= {"kind": kind, "n_boot": 20, "reference": "a" if has_reference else None}
    drawn = survives(ep.compare_models, truth, models, **options)
    assert drawn is None or list(drawn[0].scores) == ["a", "b"]


@pytest.mark.parametrize(
    "plot", [ep.plot_confusion_matrix, ep.plot_odds_ratio, ep.plot_classification_report]
)
@given(
    st.integers(0, 3).flatmap(
        lambda n: grids(n, max(n, 2), [[0, 1, 7], [0, 0.25], [3, 10**17], ODD_NUMBERS])
    )
)
def test_tables(plot, table):
    drawn = survives(plot, table)
    assert drawn is None or drawn[0].counts.sum() == pytest.approx(np.sum(table, dtype=float))


@given(st.integers(0, 3).flatmap(lambda n: grids(n, 3, [[0.5, 1, 2], ODD_NUMBERS])))
def test_frames_of_estimates(table):
    frame = pd.DataFrame(table, list("abc")[: len(table)], ["low", "ratio", "high"])
    drawn = survives(ep.plot_odds_ratio, frame)
    assert drawn is None or len(drawn[0].rows) == len(table)


BOXES = st.integers(0, 3).flatmap(lambda n: grids(n, 4, [[0, 1, 5], [0, 1, 5], [0], ODD_NUMBERS]))


@given(
    BOXES,
    BOXES,
    st.sampled_from(["xyxy", "xywh", "cxcywh"]),
    st.booleans(),
    st.sampled_from(["iou", "ciou"]),
)
def test_boxes(true, pred, box_format, paired, measure):
    drawn = survives(ep.draw_iou, true, pred, box_format=box_format, paired=paired, measure=measure)
    if drawn:
        assert (drawn[0].tp + drawn[0].fn, drawn[0].tp + drawn[0].fp) == (len(true), len(pred))
        images = {"boxes": true, "labels": [1] * len(true)}
        found = {"boxes": pred, "labels": [1] * len(pred), "scores": [0.5] * len(pred)}
        if true or pred:
            result = ep.metrics.detection([images], [found], box_format=box_format)
            assert survives(ep.plot_pr_curve, result)
            assert survives(ep.plot_confusion_matrix, result)


@pytest.mark.parametrize("plot", [ep.draw_mask_iou, ep.plot_class_iou])
@given(
    st.integers(0, 3).flatmap(
        lambda n: st.tuples(*[grids(n, 2, [*POOLS, [0, 255], [0, 1, 255]])] * 2)
    ),
    st.sampled_from([None, 0, 255]),
)
def test_masks(plot, maps, ignore_index):
    drawn = survives(plot, *maps, ignore_index=ignore_index)
    assert drawn is None or not (drawn[0].mean_iou < 0 or drawn[0].mean_iou > 1)


@given(rows(), RULES, st.booleans())
def test_score_distributions(given_rows, rule, log):
    drawn = survives(
        ep.plot_score_distribution, *given_rows[:2], **given_rows[2], threshold=rule, log=log
    )
    assert drawn is None or (np.diff(drawn[0].edges) > 0).all()
