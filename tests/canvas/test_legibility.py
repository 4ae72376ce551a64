"""Text fits at any size, and what the user sets stays set."""

import io

import catalogue
import matplotlib.pyplot as plt
import numpy as np
import pytest
import reading
import samples
import sweep
from PIL import Image

import evalplots as ep


@pytest.mark.parametrize("case", [c for c in sweep.cases(1, seed=4) if sweep.is_quick(c)], ids=str)
def test_sweep(case):
    found = sweep.check(case)
    is_tight = case.size[0] < 89 or case.count > 5 or case.names != "short"
    assert found == [] or (found is None and is_tight)


def test_the_check_finds_each_kind_of_fault():
    figure, ax = plt.subplots()
    ax.plot([0, 1], [0.5, 0.5], gid="evalplots:curve", label="line")
    ax.legend(loc="center")
    ax.text(0.1, 0.51, "one")
    ax.text(0.1, 0.51, "two")
    ax.text(0.3, 0.52, "pale", color="0.8")
    ax.text(0.6, 0.52, "small", size=4)
    ax.text(0.8, 0.5, "crossed", va="center")
    figure.text(0.99, 0.5, "far too long")
    kinds = {fault.partition(":")[0] for fault in reading.faults(figure)}
    assert kinds == {"overlap", "struck", "faint", "tiny", "cut off", "the legend hides a curve"}


@pytest.mark.parametrize(("classes", "mm"), [(10, 89), (30, 183)])
def test_every_number_of_a_normalised_matrix_is_shown(classes, mm):
    figure, ax = plt.subplots(figsize=ep.figsize(mm, aspect=0.9), layout="constrained")
    ep.plot_confusion_matrix(*samples.labels(classes), normalize=True, ax=ax)
    assert reading.faults(figure) == []
    assert len(reading.cells(ax)) == classes**2


@pytest.mark.filterwarnings("ignore:The figure is too small")
def test_zeros_go_first_and_the_diagonal_last():
    counts = np.diag([8] * 6) + np.eye(6, k=1, dtype=int) * 3
    counts[0, 5] = 123_456_789_012
    figure, ax = plt.subplots(figsize=(2, 2))
    ep.plot_confusion_matrix(counts, ax=ax)
    figure.draw_without_rendering()
    assert sorted(reading.cells(ax)) == ["3"] * 5 + ["8"] * 6
    ep.plot_confusion_matrix(
        counts[::-1].T[::-1].T + np.diag([10**11] + [0] * 5), ax=ax.clear() or ax
    )
    figure.draw_without_rendering()
    assert "3" not in reading.cells(ax)


def test_eight_long_names_are_all_readable():
    names = [f"Invasive carcinoma type {i}" for i in range(8)]
    _, ax = plt.subplots()
    ep.plot_confusion_matrix(*samples.labels(8), classes=names, ax=ax)
    assert reading.faults(ax) == []
    for axis in (ax.xaxis, ax.yaxis):
        assert [name.replace("\n", " ") for name in reading.tick_names(axis)] == names


@pytest.mark.parametrize("name", ["forest", "compare_metrics", "confusion_binary"])
def test_the_saved_size_is_the_size_asked_for(name):
    figure, ax = plt.subplots(figsize=ep.figsize(mm=89))
    catalogue.draw(name, samples.names(12 if name == "forest" else 3, "long"), ax=ax)
    assert reading.faults(figure) == []
    figure.savefig(file := io.BytesIO(), dpi=254, bbox_inches="tight", pad_inches=0)
    assert 600 < Image.open(file).width <= 890


@pytest.mark.parametrize("layout", ["constrained", "tight", "none"])
def test_the_saved_figure_is_the_one_on_the_screen(layout):
    figure, axes = plt.subplots(2, 2, figsize=(6, 5), layout=layout)
    for name, ax in zip(["forest", "confusion", "roc", "compare_metrics"], axes.flat, strict=True):
        catalogue.draw(name, ax=ax)
    figure.canvas.draw()
    shown = []
    figure.canvas.mpl_connect(
        "draw_event", lambda _: shown.append([ax.bbox.extents for ax in axes.flat])
    )
    figure.canvas.draw()
    figure.savefig(io.BytesIO())
    figure.canvas.draw()
    assert np.ptp(shown, axis=0).max() < 1


def test_a_forest_of_twelve_rows_loses_nothing_in_one_column():
    with plt.style.context("evalplots.paper"):
        frame = samples.estimates(samples.names(12, "long"))
        ax = ep.plot_odds_ratio(frame)
    drawn = reading.text(ax)
    assert ax.figure.get_figwidth() * 25.4 == pytest.approx(89, abs=0.01)
    assert reading.faults(ax) == []
    for row in frame.itertuples():
        assert row.name in drawn
        assert f"({row.low:.2f}–{row.high:.2f})" in drawn


def test_explicit_sizes_win():
    figure, ax = plt.subplots(figsize=(2, 2))
    ep.plot_confusion_matrix([[70, 10], [5, 15]], classes=["ab", "cd"], fontsize=17, ax=ax)
    ax.set_title("Title", fontsize=19)
    ax.set_xlabel("Across", fontsize=13)
    ax.tick_params(labelsize=11)
    sizes = reading.sizes(figure)
    assert [sizes[string] for string in ("15", "Title", "Across", "ab")] == [17, 19, 13, 11]


def test_tick_labels_set_later_win():
    ax = catalogue.draw("confusion")
    ax.figure.draw_without_rendering()
    ax.set_xticklabels(["w", "x", "y", "z"], rotation=30)
    assert reading.tick_names(ax.xaxis) == ["w", "x", "y", "z"]
    assert {label.get_rotation() for label in ax.get_xticklabels()} == {30}
    assert reading.tick_names(ax.yaxis) == ["cat", "dog", "bird", "fish"]


def test_the_users_legend_keeps_its_entries_title_and_place():
    figure, ax = plt.subplots()
    ax.plot([0, 1], [0.2, 0.9], label="Published")
    ax.legend(title="Cohort", loc="upper left")
    ep.plot_roc(samples.TRUTH, samples.SCORES, label="Ours", ax=ax)
    figure.draw_without_rendering()
    assert [entry.partition(":")[0] for entry in reading.legend(ax)] == ["Published", "Ours"]
    assert ax.get_legend().get_title().get_text() == "Cohort"
    box = ax.get_legend().get_window_extent().transformed(ax.transAxes.inverted())
    assert (box.x0 < 0.05, box.y1 > 0.95) == (True, True)


def test_a_removed_legend_stays_away_and_limits_stay_put():
    _, ax = plt.subplots()
    ax.set_xlim(0, 0.4)
    ep.plot_roc(samples.TRUTH, samples.SCORES, ax=ax)
    ax.get_legend().remove()
    assert "AUC" not in reading.text(ax)
    assert ax.get_xlim() == (0, 0.4)


def test_no_grid_line_crosses_a_cell_under_a_seaborn_theme():
    with sweep.STYLES["darkgrid"]():
        ax = ep.plot_confusion_matrix([[70, 10], [5, 15]], classes=["健康", "患病"])
        assert "健康" in reading.strings(ax)
    assert not any(line.get_visible() for line in [*ax.get_xgridlines(), *ax.get_ygridlines()])


@pytest.mark.parametrize("style", ["evalplots.paper", "evalplots.thesis"])
def test_curves_are_solid_but_for_greyscale(style):
    with plt.style.context(style):
        lines = reading.artists(ep.plot_roc(*samples.models(list("abcd"))), "curve")
    assert {line.get_linestyle() for line in lines} == {"-"}
    plt.close()
    with plt.style.context([style, "evalplots.greyscale"]):
        ax = ep.plot_roc(*samples.models(list("abcd")))
        assert plt.rcParams["pdf.fonttype"] == 42
    assert reading.all_differ([line.get_linestyle() for line in reading.artists(ax, "curve")])


def test_a_plot_fits_in_an_inset():
    figure, ax = plt.subplots(figsize=(8, 6))
    ep.plot_roc(samples.TRUTH, samples.SCORES, ax=ax)
    inset = ax.inset_axes((0.65, 0.22, 0.3, 0.3))
    ep.plot_confusion_matrix(samples.TRUTH, samples.PREDICTED, ax=inset)
    assert reading.faults(figure) == []
    assert ax.bbox.contains(*inset.bbox.p0)
    assert inset.bbox.width > 0.15 * ax.bbox.width


def test_equal_matrices_in_a_plain_grid_have_equal_sizes():
    figure, axes = plt.subplots(1, 3, figsize=(12, 4))
    for ax in axes:
        catalogue.draw("confusion", ax=ax)
    figure.draw_without_rendering()
    assert np.ptp([ax.bbox.width for ax in axes]) < 1


def test_a_forests_names_answer_to_the_usual_calls():
    ax = catalogue.draw("forest")
    ax.set_yticklabels(["A", "B", "C", "D"])
    ax.tick_params(axis="y", labelsize=11)
    ax.set_ylabel("Term")
    assert reading.faults(ax) == []
    assert [reading.sizes(ax).get(name) for name in ("A", "D", "cat")] == [11, 11, None]
