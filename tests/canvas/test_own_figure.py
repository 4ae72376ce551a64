"""A figure that we make is laid out and drawn once, and still takes what the user adds."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
import reading
import samples

import evalplots as ep

Y, SCORE = samples.binary()


def pixels(figure):
    file = io.BytesIO()
    figure.savefig(file, format="png")
    file.seek(0)
    return plt.imread(file)


@pytest.mark.parametrize("plot", [ep.plot_roc, ep.report])
def test_saving_draws_once_and_keeps_the_engine(plot):
    figure, draws = plot(Y, SCORE).figure, []
    figure.canvas.mpl_connect("draw_event", draws.append)
    pixels(figure)
    assert len(draws) == 1
    assert figure.get_constrained_layout()


@pytest.mark.parametrize("plot", [ep.plot_roc, ep.plot_pr_curve, ep.plot_calibration])
def test_it_is_laid_out_as_matplotlibs_own_engine_would(plot):
    ax = plot(Y, SCORE)
    pixels(ax.figure)
    ours = ax.bbox.extents
    ax.figure.set_layout_engine("constrained")
    ax.figure.set_size_inches(ax.figure.get_size_inches() + 1e-4)  # so that it is fitted anew
    pixels(ax.figure)
    assert ax.bbox.extents == pytest.approx(ours, abs=1)


def test_a_title_and_a_colour_bar_get_their_room():
    ax = ep.plot_roc(Y, SCORE)
    figure = ax.figure
    title = figure.suptitle("A title", fontsize=24)
    bar = figure.colorbar(ax.scatter([0.5], [0.5], c=[3]), label="Dose")
    pixels(figure)
    assert title.get_window_extent().y0 > ax.bbox.y1
    assert ax.bbox.x1 < bar.ax.bbox.x0 < bar.ax.get_tightbbox().x1 <= figure.bbox.x1
    assert reading.faults(figure) == []


def test_outlines_of_many_numbers_have_the_ink_of_their_glyphs(monkeypatch):
    counts = np.random.default_rng(0).integers(1, 10, (52, 52))
    ax = ep.plot_confusion_matrix(counts, cmap="Greys", vmax=1000)
    as_outlines = 1 - pixels(ax.figure)[..., 0]
    monkeypatch.setattr("evalplots._canvas.elements.matrix.cells._MOST_GLYPH_CELLS", np.inf)
    as_glyphs = 1 - pixels(ax.figure)[..., 0]
    assert 0.5 < np.corrcoef(as_outlines.ravel(), as_glyphs.ravel())[0, 1] < 1


def test_edits_before_the_first_save_are_laid_out():
    ax = ep.plot_roc(Y, SCORE)
    ax.set_ylabel(ax.get_ylabel(), labelpad=40)
    pixels(ax.figure)
    assert ax.yaxis.label.get_window_extent().x0 >= 0

    ax = ep.plot_pr_curve(Y, SCORE)
    title = ax.set_title("High", y=1.1)
    pixels(ax.figure)
    assert title.get_window_extent().y1 < ax.figure.bbox.y1 + 2


def test_the_legend_makes_way_for_a_curve_that_the_user_moved():
    ax = ep.plot_roc(Y, SCORE)
    (curve,) = reading.artists(ax, "curve")
    curve.set_ydata(0.08 * curve.get_ydata())
    pixels(ax.figure)
    assert reading.faults(ax.figure) == []


def test_a_default_of_tight_layout_changes_nothing():
    usual = pixels(ep.plot_roc(Y, SCORE).figure)
    plt.close("all")
    with plt.rc_context({"figure.autolayout": True}):
        assert np.array_equal(pixels(ep.plot_roc(Y, SCORE).figure), usual)


def test_tight_layout_leaves_the_plot_large():
    ax = ep.plot_roc(Y, SCORE)
    with pytest.warns(UserWarning, match="changed to tight"):
        plt.tight_layout()
    pixels(ax.figure)
    assert ax.get_position().x1 > 0.93


def test_a_long_legend_leaves_the_plot_square():
    ax = ep.plot_roc(Y, dict.fromkeys(samples.names(60), SCORE))
    pixels(ax.figure)
    assert ax.bbox.height == pytest.approx(ax.bbox.width, abs=1)


def test_matrices_on_one_scale_change_their_colours_together():
    ax = ep.compare_models(*samples.models(), kind="confusion")
    ax.images[0].set_cmap("Reds")
    assert {image.get_cmap().name for image in ax.images} == {"Reds"}
