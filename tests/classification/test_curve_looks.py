"""What several models' curves show, and where their names and numbers stand."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import reading
import samples
from matplotlib.colors import to_hex
from matplotlib.text import Text
from sklearn.metrics import precision_score, recall_score

import evalplots as ep

Y, MODELS = samples.models()
CUTS = {"Logistic": 0.4, "Forest": 0.35, "Bayes": 0.3}


def histogram_colors(ax):
    bars = [bar for strip in ax.child_axes for bar in reading.artists(strip, "histogram")]
    return [to_hex(bar.get_facecolor()[0]) for bar in bars[::2]]


def test_three_calibration_curves_all_have_details_and_four_have_none():
    ax = ep.plot_calibration(Y, MODELS)
    curves = reading.artists(ax, "curve")
    assert histogram_colors(ax) == [to_hex(curve.get_color()) for curve in curves]
    assert len(reading.artists(ax, "band")) == 3

    ep.plot_calibration(Y, MODELS["Bayes"] ** 2, label="Squared", ax=ax)
    assert histogram_colors(ax) == reading.artists(ax, "band") == []
    assert "Shading" not in ep.caption(ax)
    assert "Histograms" not in ep.caption(ax)


def test_a_readers_row_has_its_sensitivity_and_specificity():
    labels = 1 * (MODELS["Forest"] > 0.5)
    ax = ep.plot_roc(Y, {"Reader": labels, "Logistic": MODELS["Logistic"]})
    assert {"Sensitivity", "Specificity"} <= set(reading.strings(ax))
    rates = recall_score(Y, labels), recall_score(Y, labels, pos_label=0)
    assert reading.legend(ax)[0] == "Reader: {:.3f}, {:.3f}".format(*rates)


def test_thresholds_of_separate_calls_move_to_a_column():
    _, ax = plt.subplots()
    for name, cut in CUTS.items():
        ep.plot_roc(Y, MODELS[name], label=name, threshold=cut, ax=ax)
        ax.figure.draw_without_rendering()
    assert [row.split(", ")[-1] for row in reading.legend(ax)] == ["0.40", "0.35", "0.30"]
    assert reading.artists(ax, "callout") == reading.artists(ax, "note") == []


def test_thresholds_keep_their_labels_where_there_is_no_legend():
    ax = ep.plot_roc(Y, MODELS, threshold=CUTS, legend=False)
    assert {"≥ 0.4", "≥ 0.35", "≥ 0.3"} <= set(reading.strings(ax))


def test_a_tradeoff_has_a_row_for_each_model_and_a_key():
    ax = ep.plot_pr_tradeoff(Y, MODELS, threshold=CUTS)
    ax.figure.draw_without_rendering()
    flagged = MODELS["Logistic"] >= 0.4
    rates = precision_score(Y, flagged), recall_score(Y, flagged)
    rows = reading.legend(ax)
    assert rows[0] == "Logistic: 0.40, {:.3f}, {:.3f}".format(*rates)
    assert rows[3:] == ["Precision", "Recall"]

    chosen = ep.plot_pr_tradeoff(Y, MODELS, threshold="f1", ax=plt.figure().gca())
    assert len(reading.artists(chosen, "curve")) == 6


def test_titles_of_a_row_share_a_line_also_when_set_again():
    figure, (left, right) = plt.subplots(1, 2, figsize=(8, 4))
    ep.plot_roc(Y, MODELS, ax=left, title="Title")
    ep.plot_calibration(Y, MODELS, ax=right, title="Title")
    for _ in range(2):
        figure.draw_without_rendering()
        heights = [ax.title.get_window_extent().y0 for ax in (left, right)]
        assert heights[0] == pytest.approx(heights[1], abs=0.5)
        left.set_title("Title")


def test_treat_all_is_nearest_to_its_line_or_is_a_note():
    _, (crowded, ax) = plt.subplots(1, 2, figsize=(4.8, 2.4))
    ep.plot_decision_curve(*samples.binary(separation=1.5, prevalence=0.15), ax=crowded)
    ep.plot_decision_curve(*samples.binary(), ax=ax)
    assert reading.strings(ax).count("Sloping line: treat all") == 1
    (label,) = (text for text in ax.texts if text.get_text() == "Treat all")
    box = label.get_window_extent()

    def distance(line):
        points = ax.transData.transform(line.get_path().interpolated(50).vertices)
        return np.nanmin(np.hypot(*(points - points.clip(box.min, box.max)).T))

    lines = reading.artists(ax, "strategy") + reading.artists(ax, "curve")
    assert min(lines, key=distance) is lines[0]


def test_no_swatch_lacks_a_name():
    ax = ep.plot_decision_curve(Y, MODELS["Forest"])
    ax.figure.draw_without_rendering()
    assert reading.legend(ax)[0].startswith("Net benefit: ")
    ep.plot_decision_curve(Y, MODELS["Bayes"], ax=ax)
    ax.figure.draw_without_rendering()
    assert [row.split(":")[0] for row in reading.legend(ax)] == ["Model 1", "Model 2"]


@pytest.mark.filterwarnings("ignore:The figure is too small")
def test_a_narrow_header_does_not_wrap_at_its_slash():
    _, ax = plt.subplots(figsize=(1.6, 2.4))
    ep.plot_calibration(
        Y, MODELS, ax=ax, metrics=["observed_expected", "slope", "intercept", "brier"]
    )
    assert "O/E" in reading.strings(ax)


def box_of(artist, string):
    (text,) = (text for text in artist.findobj(Text) if text.get_text() == string)
    return text.get_window_extent()


@pytest.mark.parametrize(
    ("plot", "name"), [(ep.plot_decision_curve, "Treat all"), (ep.plot_gain, "Perfect")]
)
def test_the_lines_of_several_prevalences_share_one_key(plot, name):
    ax = plot(Y, MODELS["Forest"], label="All")
    assert name in reading.strings(ax)
    plot(Y[:100], MODELS["Forest"][:100], label="Some", ax=ax)
    assert reading.strings(ax).count(name) == 1
    assert reading.legend(ax)[-1] == name
    dashed = [line.get_color() for line in ax.lines if line.is_dashed() and len(line.get_xdata())]
    assert dashed == [curve.get_color() for curve in reading.artists(ax, "curve")]


def test_subgroups_variable_heads_their_names_and_their_sizes_come_once():
    figure, axes = plt.subplots(1, 3, figsize=(15, 5))
    data = {"y": Y, "risk": MODELS["Forest"], "site": samples.sites(["North", "South"])}
    rows = pd.DataFrame(data)
    ep.plot_roc("y", "risk", by="site", data=rows, ax=axes[0])
    ep.plot_pr_curve("y", "risk", by="site", data=rows, ax=axes[1])
    ep.plot_roc("y", "risk", by="site", data=rows[:200], ax=axes[2])
    assert reading.strings(figure).count("Events/N") == 2  # the last panel has other cases
    legend = axes[0].get_legend()
    assert box_of(legend, "Site").y1 == pytest.approx(box_of(legend, "Events/N").y1, abs=1)
    legend.remove()
    assert reading.strings(figure).count("Events/N") == 2


def test_folds_have_keys_unless_they_are_hidden():
    options = {"folds": np.arange(len(Y)) % 3}
    assert {"Each fold", "± 1 SD"} <= set(reading.strings(ep.plot_roc(Y, MODELS, **options)))
    ax = ep.plot_roc(Y, MODELS, styles={"fold": False}, ax=plt.figure().gca(), **options)
    assert "Each fold" not in reading.strings(ax)


def test_a_lone_calibration_names_its_bars_and_aligns_its_decimals():
    ax = ep.plot_calibration(Y, MODELS["Forest"])
    assert "↑ Events   ↓ Non-events" in reading.strings(ax)
    places = re.findall(r": −?\d\.([\d\N{FIGURE SPACE}]+)", " ".join(reading.legend(ax)))
    assert [len(after_the_mark) for after_the_mark in places] == [3] * 4


def test_the_outcomes_keys_stand_above_the_header_in_the_strips_colours():
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 5))
    ep.plot_calibration(Y, MODELS["Forest"], ax=left)
    ep.plot_score_distribution(Y, MODELS["Forest"], threshold=0.5, ax=right)
    figure.draw_without_rendering()
    legend = right.get_legend()
    assert legend.get_texts()[1].get_window_extent().y0 > box_of(legend, "Estimate (95% CI)").y1
    assert [to_hex(reading.artists(right, "curve")[0].get_color())] == histogram_colors(left)


def test_a_thresholds_label_is_clear_of_the_bands_edge():
    ax = ep.plot_roc(*samples.binary(), threshold="youden", band=True, n_boot=200)
    ax.figure.draw_without_rendering()
    (label,), (band,) = reading.artists(ax, "callout"), reading.artists(ax, "band")
    outline = band.get_paths()[0].transformed(ax.transData)
    assert not outline.intersects_bbox(label.get_window_extent(), filled=False)


def test_log_axes_hold_every_bin_that_has_events():
    ax = ep.plot_calibration(*samples.rare_risks(), bins=8, log=True)
    (dots,) = reading.artists(ax, "curve") + reading.artists(ax, "dots")
    assert np.isfinite(dots.get_ydata()).all()
