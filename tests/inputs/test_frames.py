"""`data=`, and seaborn's grids."""

import inspect

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import reading
import samples
import seaborn
from sklearn import metrics as sk

import evalplots as ep

Y, MODELS = samples.models(["a", "b"])
FRAME = pd.DataFrame({"label": Y, **MODELS, "said": 1 * (MODELS["a"] > 0.5), "w": 1 + MODELS["b"]})
FRAME = FRAME.assign(site=["x", "y"] * 150, sex=["f", "f", "m"] * 100)
every_library = pytest.mark.parametrize("make", [pd.DataFrame, pl.from_pandas, pa.table])


def test_every_function_that_takes_rows_takes_data():
    public = [getattr(module, name) for module in (ep, ep.metrics) for name in module.__all__]
    each = [inspect.signature(f).parameters for f in public if inspect.isfunction(f)]
    assert {"data" in own for own in each if "y_true" in own} == {True}


@every_library
def test_names_lists_and_mappings(make):
    ax = ep.plot_roc("label", {"A": "a", "B": "b"}, sample_weight="w", data=make(FRAME))
    theirs = [sk.roc_auc_score(Y, score, sample_weight=FRAME.w) for score in MODELS.values()]
    assert [curve.auc.value for curve in ep.results(ax)] == pytest.approx(theirs)
    y, scores = samples.multiclass(3)
    frame = make(pd.DataFrame(scores, columns=["p_0", "p_1", "p_2"]).assign(y=y))
    auc = sk.roc_auc_score(y, scores, multi_class="ovr")
    assert ep.metrics.roc("y", ["p_2", "p_0", "p_1"], data=frame).auc.value == pytest.approx(auc)
    result = ep.metrics.subgroups("y", ["p_0", "p_1", "p_2"], by=y * 0, data=frame)
    assert result.overall["model"]["auc"].value == pytest.approx(auc)


@every_library
def test_a_misspelt_name_is_refused_with_the_nearest(make):
    with pytest.raises(ValueError, match=r"y_true names 'Lable'.*nearest: 'label'"):
        ep.metrics.roc("Lable", "a", data=make(FRAME))
    with pytest.raises(TypeError, match="data="):
        ep.metrics.roc("label", "a")


@pytest.mark.parametrize("how", ["map", "map_dataframe"])
def test_a_grid_of_curves_has_its_keys_numbers_and_axes(how):
    grid = seaborn.FacetGrid(FRAME, col="site", hue="sex", height=4)
    getattr(grid, how)(ep.plot_roc, "label", "a").add_legend()
    assert [text.get_text() for text in grid.legend.get_texts()] == ["f", "m"]
    drawn = reading.text(grid.figure)
    for _, own in FRAME.groupby(["site", "sex"]):
        assert f"{sk.roc_auc_score(own.label, own.a):.3f} (" in drawn
    assert grid.axes[0, 0].get_xlabel() == "False positive rate"


@pytest.mark.parametrize("how", ["map", "map_dataframe"])
def test_a_grid_of_matrices(how):
    grid = getattr(seaborn.FacetGrid(FRAME, col="site"), how)(
        ep.plot_confusion_matrix, "label", "said"
    )
    grid.figure.draw_without_rendering()
    left = grid.axes[0, 0]
    assert (left.get_xlabel(), left.get_ylabel()) == ("Predicted label", "True label")
    assert (ep.results(left)[0].counts == sk.confusion_matrix(Y[::2], FRAME.said[::2])).all()
    with pytest.raises(ValueError, match="already holds a plot"):
        getattr(seaborn.FacetGrid(FRAME, hue="sex"), how)(ep.plot_confusion_matrix, "label", "said")
