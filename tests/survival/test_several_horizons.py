"""A comparison at several horizons is each horizon's comparison, on the same rows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import brier_score, concordance_index_censored, cumulative_dynamic_auc
from sksurv.util import Surv

import evalplots as ep
from evalplots._inputs.options import IntervalOptions
from evalplots._inputs.predictions import read_scores
from evalplots._inputs.row_options import RowOptions
from evalplots.metrics._comparison.compare import compare_rows

RNG = np.random.default_rng(0)
X = RNG.normal(size=(240, 2))
ONSET = RNG.exponential(5 * np.exp(-X @ [0.9, 0.5]))
LOSS = RNG.uniform(0.5, 12, len(X))
TIME = np.minimum(ONSET, LOSS)
EVENT = ONSET < LOSS
SURV = Surv.from_arrays(EVENT, TIME)
COX = CoxPHSurvivalAnalysis().fit(X, SURV)
RISKS = 1 - np.array([curve([3, 5]) for curve in COX.predict_survival_function(X)])
# These rank the cases differently at each horizon.
OTHER = 1 - np.exp(-np.array([3, 5]) / 5 * np.exp(0.6 * X))
MODELS = {"Cox": RISKS, "Other": OTHER}


def at(horizon):
    return ep.Censored(TIME, EVENT, horizon=horizon)


def test_the_numbers_are_those_of_scikit_survival():
    result = ep.metrics.compare(at([5, 3]), {"Cox": COX, "Other": OTHER[:, ::-1]}, X=X)
    assert result.metrics == ["auc at 3", "auc at 5", "c_index", "brier at 3", "brier at 5"]
    assert result.lower_is_better == ("brier at 3", "brier at 5")
    assert list(result.by_horizon) == [3, 5]
    for name, risks in MODELS.items():
        aucs, _ = cumulative_dynamic_auc(SURV, SURV, risks, [3, 5])
        _, briers = brier_score(SURV, SURV, 1 - risks, [3, 5])
        c_index = concordance_index_censored(EVENT, TIME, risks[:, 1])[0]
        assert list(result.scores[name].values()) == pytest.approx([*aucs, c_index, *briers])


@pytest.mark.parametrize(
    "options",
    [
        {"reference": "Other", "adjust": None},
        {"folds": np.arange(len(X)) % 3, "reference": "Cox"},
        {"metrics": {"Found": "recall", "C": "c_index"}, "threshold": {"Cox": 0.3, "Other": 0.4}},
    ],
)
def test_each_horizon_is_the_call_with_that_horizon(options):
    models = MODELS | {"Mean": (RISKS + OTHER) / 2}
    result = ep.metrics.compare(at([3, 5]), models, **options)
    alone = {}
    for column, horizon in enumerate([3, 5]):
        columns = {name: risks[:, column] for name, risks in models.items()}
        alone[horizon] = ep.metrics.compare(at(horizon), columns, **options)
        np.testing.assert_equal(result.by_horizon[horizon].to_dict(), alone[horizon].to_dict())
    for key in result.metrics:
        metric, _, horizon = key.partition(" at ")
        expected = alone[int(horizon or 5)]
        assert result._part(key) == (result.by_horizon[int(horizon or 5)], metric)
        assert result._as_named(key) == expected._as_named(metric)
        assert result._as_measured(key) == expected._as_measured(metric)
        test = result.difference("Cox", "Other", key)
        assert test.to_dict() == expected.difference("Cox", "Other", metric).to_dict()
        if "folds" in options:
            np.testing.assert_equal(result.splits["Cox"][key], expected.splits["Cox"][metric])


def test_frames_and_scalars_have_the_keys():
    result = ep.metrics.compare(at([3, 5]), MODELS, metrics=["auc", "c_index"], reference="Other")
    frame = pickle.loads(pickle.dumps(result)).to_frame().query("model == 'Cox'")
    assert list(frame.metric) == ["auc at 3", "auc at 5", "c_index"]
    np.testing.assert_equal(frame.horizon.to_numpy(), [3, 5, np.nan])
    assert frame.p_value.iloc[1] == result.difference("Cox", "Other", "auc at 5").p_value
    assert result.scalars()["Cox/auc at 5"] == frame.value.iloc[1]


def test_every_comparison_has_horizons_and_parts():
    single = ep.metrics.compare(at([3]), {"Cox": RISKS[:, 0]})
    assert single.by_horizon == {3: single}
    assert single._part("auc") == (single, "auc")
    assert ep.metrics.compare(at(None), {"x": X[:, 0]}).by_horizon == {}
    assert ep.metrics.compare(EVENT, {"Cox": RISKS[:, 0]}).by_horizon == {}
    assert ep.metrics.compare({"A": [[5, 1], [2, 4]]}).by_horizon == {}


def test_the_brier_score_is_a_default_only_for_risks_at_every_horizon():
    classifier = LogisticRegression().fit(X, EVENT)
    for model, rows in [(RISKS[:, 0], None), (RISKS * [1, 2], None), (classifier, X)]:
        result = ep.metrics.compare(at([3, 5]), {"Cox": RISKS, "New": model}, X=rows)
        assert result.metrics == ["auc at 3", "auc at 5", "c_index"]
    with_reader = ep.metrics.compare(at([3, 5]), {"Cox": RISKS, "Reader": X[:, 0] > 0})
    assert "brier at 3" in with_reader.metrics


def test_a_row_that_lacks_one_risk_is_dropped_at_every_horizon():
    gappy = RISKS.copy()
    gappy[:20, 1] = np.nan
    expected, _ = cumulative_dynamic_auc(SURV[20:], SURV[20:], X[20:, 0], [3, 5])
    for risks in (gappy, {5: gappy[:, 1], 3: gappy[:, 0]}, pd.DataFrame(gappy, columns=[3, 5])):
        models = {"Cox": risks, "Marker": X[:, 0]}
        result = ep.metrics.compare(at([3, 5]), models, metrics="auc", nan_policy="omit")
        assert [part.dropped for part in result.by_horizon.values()] == [20, 20]
        assert list(result.scores["Marker"].values()) == pytest.approx(expected)


def test_a_report_can_compare_the_scores_that_it_has_read():
    classifier = LogisticRegression().fit(X, EVENT)
    scores = {"Cox": read_scores(RISKS, "a"), "Classifier": read_scores(classifier, "b", X)}
    result = compare_rows(at([3, 5]), scores, RowOptions(), IntervalOptions())
    expected, _ = cumulative_dynamic_auc(SURV, SURV, classifier.decision_function(X), [3, 5])
    assert list(result.scores["Classifier"].values())[:2] == pytest.approx(expected)
    assert result.adjust == result.by_horizon[3].adjust == "holm"


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ({"Marker": RISKS[:, 0]}, {"metrics": "brier"}, "one score for all of them in 'Marker'"),
        ({"Cox": RISKS[:, ::-1]}, {}, "fall as the horizon grows"),
        ({"Cox": RISKS[:, [0, 1, 1]]}, {}, "3 columns for 2 horizons"),
        ({3: RISKS[:, 0], 5: RISKS[:, 1]}, {}, "are the horizons"),
        (MODELS, {"metrics": "recall", "threshold": "youden"}, "must be a number"),
        (MODELS, {"metrics": "recall", "threshold": {"Cox": "f1"}}, "must be a number"),
    ],
)
def test_bad_input_is_refused(models, options, message):
    with pytest.raises(ValueError, match=message):
        ep.metrics.compare(at([3, 5]), models, **options)


def test_what_needs_one_horizon_is_refused():
    result = ep.metrics.compare(at([3, 5]), MODELS)
    for method in (result.roc, result.confusion, result.precision_recall):
        with pytest.raises(ValueError, match=r"by_horizon\[3\].*plot_roc"):
            method("Cox")
    with pytest.raises(ValueError, match="'auc at 3', 'auc at 5'"):
        result.difference("Cox", "Other", "auc")
