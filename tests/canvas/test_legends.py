"""The table legend is a real legend."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
import reading
import samples
import seaborn
from matplotlib.text import Text

import evalplots as ep

Y, MODELS = samples.models()
MOVES = {
    "legend": lambda ax: ax.legend(loc="upper left"),
    "set_loc": lambda ax: ax.get_legend().set_loc("upper left"),
    "seaborn": lambda ax: seaborn.move_legend(ax, "upper left"),
}


def test_numbers_stand_in_right_aligned_columns():
    ax = ep.compare_models(Y, MODELS, kind="roc", reference="Bayes")
    ax.figure.draw_without_rendering()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == list(MODELS)
    cells = [t for t in ax.get_legend().findobj(Text) if t.get_gid() == "evalplots:table"]
    ends = np.reshape([cell.get_window_extent().x1 for cell in cells], (4, 2))
    assert [cell.get_text() for cell in cells[:2]] == ["AUC (95% CI)", "P (Holm)"]
    assert np.ptp(ends, axis=0).max() < 0.01


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("is_drawn", [False, True])
def test_a_moved_legend_keeps_its_numbers_and_stays_within_the_axes(move, is_drawn):
    y, models = samples.models(samples.names(3, "long"))
    figure, ax = plt.subplots(figsize=(3.5, 3.5), layout="constrained")
    numbers = [row.partition(": ")[2] for row in reading.legend(ep.plot_roc(y, models, ax=ax))]
    if is_drawn:
        figure.draw_without_rendering()
    MOVES[move](ax)
    figure.draw_without_rendering()
    assert reading.legend(ax) == [f"{name}: {n}" for name, n in zip(models, numbers, strict=True)]
    box = ax.get_legend().get_window_extent().transformed(ax.transAxes.inverted())
    assert (0 < box.x0 < 0.05, 0.95 < box.y1 < 1, box.x1 < 1) == (True, True, True)


@pytest.mark.parametrize("layout", ["none", "constrained"])
def test_a_legend_outside_the_axes_stays_on_the_page(layout):
    ax = ep.plot_roc(Y, MODELS, ax=plt.subplots(layout=layout)[1])
    seaborn.move_legend(ax, "upper left", bbox_to_anchor=(1, 1))
    assert reading.faults(ax) == []
    assert ax.get_legend().get_window_extent().x0 > ax.bbox.x1


def test_new_names_keep_their_numbers_through_a_later_call():
    ax = ep.plot_roc(Y, {name: MODELS[name] for name in ("Logistic", "Forest")})
    numbers = [row.partition(": ")[2] for row in reading.legend(ax)]
    ax.legend(["One", "Two"])
    ax.figure.draw_without_rendering()
    ax.get_legend().get_texts()[1].set_text("Second")
    ep.plot_roc(Y, MODELS["Bayes"], label="Third", ax=ax)
    assert reading.legend(ax)[:2] == [f"One: {numbers[0]}", f"Second: {numbers[1]}"]
    assert reading.legend(ax)[2].startswith("Third: 0.")


def test_a_second_model_turns_rows_of_measures_into_columns():
    ax = ep.plot_calibration(Y, MODELS["Forest"], label="Forest")
    assert [row.partition(":")[0] for row in reading.legend(ax)][:2] == ["Forest", "Slope"]
    ep.plot_calibration(Y, MODELS["Bayes"], label="Bayes", ax=ax)
    together = ep.plot_calibration(
        Y, {n: MODELS[n] for n in ("Forest", "Bayes")}, ax=plt.subplots()[1]
    )
    assert reading.legend(ax) == reading.legend(together)


def test_net_benefit_in_the_legend_is_that_of_the_cases():
    ax = ep.plot_decision_curve(Y, MODELS)
    flagged = MODELS["Forest"] >= 0.3
    benefit = np.mean(flagged * np.where(Y, 1, -0.3 / 0.7))
    assert reading.legend(ax)[1].split(", ")[1] == f"{benefit:.3f}"
    assert "At 0.3" in reading.strings(ax)
