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


def test_any_new_names_are_taken_and_a_free_place_is_found():
    ax = ep.plot_roc(Y, dict(zip("ABC", MODELS.values(), strict=True)))
    numbers = [row[3:] for row in reading.legend(ax)]
    ax.legend(["B", "A", "D"])
    assert reading.faults(ax) == []
    assert reading.legend(ax) == [f"{name}: {n}" for name, n in zip("BAD", numbers, strict=True)]


def test_numbers_follow_their_artist():
    for name in ("Logistic", "Bayes"):
        ax = ep.plot_roc(Y, MODELS[name], label="M")
    first, second = (row[3:] for row in reading.legend(ax))
    lines = reading.artists(ax, "curve")
    ax.legend(lines[::-1], ["Bayes", "Logistic"]).figure.draw_without_rendering()
    assert reading.legend(ax) == [f"Bayes: {second}", f"Logistic: {first}"]
    lines[0].set_label("New")
    ax.legend().figure.draw_without_rendering()
    assert reading.legend(ax) == [f"New: {first}", f"M: {second}"]


def test_rows_of_numbers_are_no_entries():
    ax = ep.plot_calibration(Y, MODELS["Bayes"])
    rows = reading.legend(ax)
    ax.legend(["My model"]).figure.draw_without_rendering()
    assert reading.legend(ax) == ["My model", *rows]
    assert ax.get_legend_handles_labels()[1] == ["Model"]


def test_more_columns_than_fit_become_fewer():
    figure, axes = plt.subplots(1, 2, figsize=(6, 3), layout="constrained")
    for ax in axes:
        ep.plot_roc(Y, MODELS, ax=ax)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.3), ncols=3)
    assert reading.faults(figure) == []
    assert ax.bbox.width > 0.15 * figure.bbox.width


def test_a_legend_wider_than_its_picture_is_drawn():
    ax = ep.draw_iou([], [[0, 0, 1, 9]], ax=plt.figure(figsize=(4, 3)).subplots())
    assert "False alarm" in reading.text(ax.figure)
    assert not reading.faults(ax.figure)


@pytest.mark.parametrize("has_legend", [False, True])
@pytest.mark.parametrize(
    ("method", "options"), [("errorbar", {"yerr": 0.1, "fmt": "o"}), ("bar", {}), ("stem", {})]
)
def test_a_users_container_stays_in_the_legend(method, options, has_legend):
    _, ax = plt.subplots()
    getattr(ax, method)([0.2], [0.7], label="Reader", **options)
    if has_legend:
        ax.legend()
    ep.plot_roc(*samples.binary(), label="A", ax=ax)
    ep.plot_roc(*samples.binary(), label="B", ax=ax)
    ax.figure.draw_without_rendering()
    assert [text.get_text()[:6].split()[0] for text in ax.get_legend().get_texts()] == [
        "Reader",
        "A",
        "B",
    ]
    ax.legend()
    ep.plot_roc(*samples.binary(), label="C", ax=ax)
    ax.figure.draw_without_rendering()
    assert sorted(text.get_text()[0] for text in ax.get_legend().get_texts()) == [*"ABCR"]
