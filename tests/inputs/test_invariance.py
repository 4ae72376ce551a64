"""A harmless change of form gives the same numbers or a refusal, never other numbers."""

import contextlib

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import samples
import statsmodels.api as sm
from fitted import PEOPLE, table, unpenalised
from hypothesis import given
from hypothesis import strategies as st
from lifelines import CoxPHFitter
from sklearn import metrics as sk

from evalplots import metrics

SEEDS = st.integers(0, 10**6)
NAMES = st.sampled_from(
    [
        ["low", "medium", "high", "very high"],
        ["2", "10", "1", "9"],
        [3, 1, 0, 2],
        ["猫", "狗", "鸟", "鱼"],
        ["A+", "A-", "AB+", "O"],
        ["class 2", "class 10", "class 1", "class 11"],
    ]
)
FRAMES = st.sampled_from([pd.DataFrame, pl.DataFrame, pa.table])
SERIES = st.sampled_from(
    [
        list,
        iter,
        np.array,
        pd.Series,
        pd.Categorical,
        pl.Series,
        pa.array,
        lambda v: pa.chunked_array([pa.array(v).dictionary_encode()]),
    ]
)


@given(
    SEEDS,
    NAMES,
    st.integers(2, 4),
    FRAMES,
    SERIES,
    st.sampled_from(["{}", "p_{}", "{} (prob)"]),
    st.sampled_from([str, str.upper, str.title]),
)
def test_named_columns_in_any_order_case_and_container(
    seed, names, size, frame, series, form, case
):
    codes, proba = samples.multiclass(size, seed=seed)
    rng = np.random.default_rng(seed)
    rows, columns = rng.permutation(len(codes)), rng.permutation(size)
    scores = frame({form.format(case(str(names[i]))): proba[rows, i] for i in columns})
    result = metrics.roc(series([names[i] for i in codes[rows]]), scores, pos_label=names[1])
    assert result.auc.value == pytest.approx(sk.roc_auc_score(codes == 1, proba[:, 1]))


@given(SEEDS, NAMES, st.integers(2, 4), st.sampled_from([np.array, pd.DataFrame, pl.DataFrame]))
def test_unnamed_columns_under_other_class_names(seed, names, size, frame):
    codes, proba = samples.multiclass(size, seed=seed)
    truth, expected = [names[i] for i in codes], sk.roc_auc_score(codes == 1, proba[:, 1])
    for classes in (None, names[:size]):
        with contextlib.suppress(ValueError) if classes is None else contextlib.nullcontext():
            result = metrics.roc(truth, frame(proba), pos_label=names[1], classes=classes)
            assert result.auc.value == pytest.approx(expected)


@given(SEEDS, NAMES, SERIES, st.booleans())
def test_labels_and_their_crosstab(seed, names, series, transposed):
    true, said = samples.labels(4, seed=seed)
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(true))
    columns = [[names[i] for i in side[rows]] for side in (true, said)]
    counts = pd.crosstab(*map(np.array, columns), rownames=["Actual"], colnames=["Predicted"])
    counts = counts.iloc[rng.permutation(4), rng.permutation(4)]
    for data in (map(series, columns), [counts.T if transposed else counts]):
        result = metrics.confusion(*data, pos_label=names[2], ci=None)
        assert result.recall.value == pytest.approx(sk.recall_score(true == 2, said == 2))
        assert result.mcc.value == pytest.approx(sk.matthews_corrcoef(true, said))


@given(SEEDS, NAMES)
def test_images_in_any_order(seed, names):
    rng = np.random.default_rng(seed)
    sides = list(zip(*(samples.scene(seed=seed + i) for i in range(6)), strict=True))
    shuffled = [
        [
            side[i] | {"image_id": i, "labels": [names[k] for k in side[i]["labels"]]}
            for i in rng.permutation(6)
        ]
        for side in sides
    ]
    assert metrics.detection(*shuffled).mean_ap == pytest.approx(metrics.detection(*sides).mean_ap)
    true, pred = rng.integers(3, size=(2, 6, 5, 7))
    order, expected = (
        rng.permutation(6),
        sk.jaccard_score(true.ravel(), pred.ravel(), average="macro"),
    )
    assert metrics.mask_iou(true[order], list(pred[order])).mean_iou == pytest.approx(expected)


@given(SEEDS, FRAMES, st.sampled_from([str, str.upper, str.title]))
def test_estimates_columns_in_any_order_case_and_container(seed, frame, case):
    given = samples.estimates(list("abc"), seed)
    headers = np.random.default_rng(seed).permutation(given.columns)
    result = metrics.effects(frame({case(h): given[h].tolist() for h in headers}))
    np.testing.assert_allclose(table(result), given.iloc[:, 1:])


FITS = {
    "logit": lambda X: metrics.effects(sm.Logit(PEOPLE.y, sm.add_constant(X)).fit(disp=0)),
    "phreg": lambda X: metrics.effects(sm.PHReg(PEOPLE.time, X, PEOPLE.died).fit()),
    "cox": lambda X: metrics.effects(
        CoxPHFitter().fit(X.join(PEOPLE[["time", "died"]]), "time", "died")
    ),
    "scikit-learn": lambda X: metrics.effects(unpenalised().fit(X, PEOPLE.y), X=X, y=PEOPLE.y),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", FITS)
@pytest.mark.parametrize("unit", [1e-4, 1e-3, 0.03, 1e3])
def test_a_covariates_units(name, unit):
    X = PEOPLE[["bmi", "smoker"]] - [25, 0]
    plain, scaled = (table(FITS[name](X * [k, 1])) for k in (1, unit))
    scaled[0, :3] **= unit
    np.testing.assert_allclose(scaled[:, [0, 3]], plain[:, [0, 3]], rtol=2e-3)
