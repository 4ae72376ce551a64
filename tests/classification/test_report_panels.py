"""A report's panels read their input as the plots do alone."""

import numpy as np
import pytest
import samples

import evalplots as ep

Y, SCORE = samples.binary(300)
READER = (SCORE >= 0.5).astype(int)


def test_a_reader_has_one_row_whichever_class_is_positive():
    figure = ep.report(Y, {"Model": 1 - SCORE, "Reader": READER}, pos_label=0)
    assert list(ep.table(figure).columns) == ["Model", "Reader"]
    sensitivity = ep.results(figure.axes[-1])[0].scores["Reader"]["recall"]
    assert sensitivity.value == pytest.approx((READER[Y == 0] == 0).mean())


def test_a_survival_report_does_not_score_labels_as_risks():
    outcome, risks = samples.survival(["a"])
    outcome = ep.Censored(outcome.time, outcome.event, horizon=2)
    models = {"a": samples.sigmoid(risks["a"] - 3), "Reader": (risks["a"] > 0).astype(int)}
    with pytest.warns(ep.EvalplotsWarning, match="hard labels"):
        figure = ep.report(outcome, models)
    assert np.isnan(ep.results(figure.axes[-1])[0].scores["Reader"]["brier"].value)
