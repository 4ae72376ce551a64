"""Row plots give each scale an axis, and their marks the room that they need."""

import pickle

import catalogue
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import reading
import samples
from matplotlib.colors import same_color

import evalplots as ep

Y, SCORES = samples.models()
UNLIKE = {"metrics": ["auc", "brier", "net_benefit"], "threshold": 0.15}


def plots_of(ax):
    ax.figure.draw_without_rendering()
    return [ax, *ax.child_axes]


def test_each_scale_has_an_axis_that_holds_its_own_estimates():
    ax = ep.compare_models(Y, SCORES, **UNLIKE)
    scores = ep.results(ax)[0].scores
    for plot, metric in zip(plots_of(ax), UNLIKE["metrics"], strict=True):
        values = [scores[model][metric].value for model in SCORES]
        assert [dots.get_xdata()[0] for dots in reading.artists(plot, "dots")] == values
        left, right = plot.get_xlim()
        assert left < min(values) < max(values) < right < left + 0.3


def test_metrics_of_one_scale_share_an_axis_but_not_in_subgroups():
    assert len(plots_of(ep.compare_models(Y, SCORES))) == 1
    assert len(plots_of(catalogue.draw("subgroups"))) == 3


@pytest.mark.parametrize("layout", [None, "constrained"])
@pytest.mark.parametrize(("size", "is_across"), [((11, 1.8), True), ((5, 6), False)])
def test_the_slots_shape_decides_between_side_by_side_and_stacked(size, is_across, layout):
    _, ax = plt.subplots(figsize=size, layout=layout)
    boxes = np.array(
        [p.bbox.extents for p in plots_of(ep.compare_models(Y, SCORES, ax=ax, **UNLIKE))]
    )
    lefts, bottoms, rights, tops = boxes.T
    if is_across:
        assert np.ptp(tops) < 0.5
        assert (lefts[1:] > rights[:-1]).all()
    else:
        assert np.ptp(lefts) < 0.5
        assert (tops[1:] < bottoms[:-1]).all()
        assert np.ptp(tops - bottoms) < 2
    assert reading.faults(ax) == []


@pytest.mark.parametrize("name", sorted(catalogue.WIDE | {"compare_metrics", "forest"}))
def test_marks_have_two_fifths_of_the_width(name):
    ax = catalogue.draw(name)
    in_top_row = [plot for plot in plots_of(ax) if plot.bbox.y1 > ax.bbox.y1 - 1]
    assert sum(plot.bbox.width for plot in in_top_row) > 0.385 * ax.figure.bbox.width


def test_edits_of_each_axis_stay_through_a_resize_and_a_pickle():
    ax = ep.compare_models(Y, SCORES, **UNLIKE)
    ax.set_xlim(0.5, 1)
    ax.child_axes[0].set_xlim(0, 0.1)
    copy = pickle.loads(pickle.dumps(ax.figure))
    copy.set_size_inches(5, 6)
    first, second, _ = plots_of(copy.axes[0])
    assert (first.get_xlim(), second.get_xlim()) == ((0.5, 1), (0, 0.1))
    assert any(len(arrows.get_xdata()) for arrows in reading.artists(second, "arrows"))


def test_a_lone_unnamed_model_has_no_name():
    outcome, risks = samples.risks_at_a_horizon()
    assert "Model" not in reading.strings(ep.report(outcome, risks["A"]))


def test_a_column_of_one_value_and_a_rare_count_are_notes():
    strings = reading.strings(catalogue.draw("case_scores"))
    assert not {"Cases", "Missed"} & set(strings)
    assert "n = 20  ·  Kidney missed in 1 case" in strings


def test_a_column_of_ratios_has_one_number_of_decimals():
    frame = pd.DataFrame(
        {"name": ["A", "B"], "ratio": [1.5, 1.004], "low": [1.1, 1.003], "high": [2.0, 1.005]}
    )
    table = ep.table(ep.plot_odds_ratio(frame))
    assert list(table.iloc[:, 0]) == ["1.500 (1.100–2.000)", "1.004 (1.003–1.005)"]


@pytest.mark.parametrize(
    "draw",
    [
        lambda: catalogue.draw("forest_pooled").figure,
        lambda: catalogue.draw("subgroups").figure,
        lambda: ep.report(*samples.binary()),
    ],
    ids=["forest", "subgroups", "report"],
)
def test_a_styles_width_holds(draw):
    with plt.style.context("evalplots.thesis"):
        figure = draw()
        assert figure.get_figwidth() * 25.4 == pytest.approx(150, abs=0.1)
        assert reading.faults(figure) == []


def test_a_survival_reports_rows_fill_their_slot():
    *_, curve, rows = ep.report(*samples.risks_at_a_horizon()).axes
    plots = plots_of(rows)
    assert plots[0].bbox.y1 - plots[-1].bbox.y0 > 0.9 * curve.bbox.height


def test_new_names_for_the_rows_reach_every_stacked_plot():
    ax = plt.subplots(figsize=(5, 7))[1]
    ep.compare_models(Y, SCORES, **UNLIKE, ax=ax)
    ax.set_yticklabels(["A", "B", "C"])
    ax.figure.draw_without_rendering()
    for pane in (ax, *ax.child_axes):
        assert {"A", "B", "C"} <= {text.get_text() for text in pane.texts}


def test_a_plot_that_the_user_removes_is_left_out():
    ax = ep.compare_models(Y, SCORES, **UNLIKE)
    ax.child_axes[0].remove()
    assert "Brier" not in reading.text(ax)


def test_a_title_over_several_plots_takes_none_of_their_width():
    ax = ep.compare_models(Y, SCORES, **UNLIKE, title="Title")
    ax.figure.draw_without_rendering()
    right = max(text.get_window_extent().x1 for text in ax.child_axes[-1].texts)
    assert right > 0.97 * ax.figure.bbox.x1


def test_larger_type_in_the_rows_does_not_shrink_the_title():
    ax = ep.plot_odds_ratio(samples.estimates(samples.names(4)), title="Title")
    size = ax.title.get_fontsize()
    ax.tick_params(labelsize=12)
    ax.figure.draw_without_rendering()
    assert ax.title.get_fontsize() == size


def test_intervals_and_the_key_follow_recoloured_dots():
    ax = ep.plot_subgroups(Y, SCORES, by=samples.sites(["N", "S"]))
    ax.figure.draw_without_rendering()
    reading.artists(ax, "dots")[0].set_color("red")
    ax.figure.draw_without_rendering()
    assert same_color(reading.artists(ax, "intervals")[0].get_color(), ["red"])
    key = [line for line in ax.lines if line.get_label() == "_nolegend_"]
    assert same_color(key[0].get_color(), "red")


def test_a_palette_may_name_a_lone_model_of_several_metrics():
    options = {"metrics": ["auc", "brier"], "palette": {"A": "red"}}
    ax = ep.plot_subgroups(Y, {"A": SCORES["Forest"]}, by=samples.sites(["N", "S"]), **options)
    assert same_color(reading.artists(ax, "dots")[0].get_color(), "red")


def test_one_narrow_ratio_adds_no_false_precision_to_the_others():
    limits = {"term": ["a", "b"], "low": [1.00001, 4.1], "high": [1.00003, 45]}
    ax = ep.plot_odds_ratio(pd.DataFrame({"OR": [1.00002, 12.3], **limits}))
    assert "1.00002 (1.00001–1.00003)" in reading.text(ax)
    assert "12.30 (4.10–45.00)" in reading.text(ax)


def test_a_recoloured_model_changes_on_every_axis_and_a_new_legend_has_its_dots():
    ax = ep.plot_subgroups(Y, SCORES, by=samples.sites(["N", "S"]), metrics=["auc", "brier"])
    dots = reading.artists(ax, "dots")[: len(SCORES)]
    dots[0].set_color("red")
    legend = ax.legend(["One", "Two", "Three"])
    ax.figure.draw_without_rendering()
    assert same_color(ax.child_axes[0].lines[0].get_color(), "red")
    assert reading.artists(ax, "guide")[0].get_color() == pytest.approx((1, 0.55, 0.55))
    assert "Forest" not in reading.strings(ax)
    assert [h.get_marker() for h in legend.legend_handles] == [d.get_marker() for d in dots]


def test_the_sides_of_a_forest_turn_with_its_axis():
    ax = ep.plot_odds_ratio(samples.estimates(samples.names(4)), favours=("Lower", "Higher"))
    ax.invert_xaxis()
    assert {"← Higher", "Lower →"} <= set(reading.strings(ax))


def test_all_pairs_of_many_models_are_refused_and_a_reference_serves():
    many = {f"M{i}": SCORES["Forest"] ** (1 + i / 10) for i in range(16)}
    with pytest.raises(ValueError, match=r"120 rows.*reference='M0'"):
        ep.compare_models(Y, many, kind="difference", metrics="brier")
    assert not plt.get_fignums()
    ax = ep.compare_models(Y, many, kind="difference", metrics="brier", reference="M0")
    assert len(ep.table(ax)) == 15


def test_too_many_models_or_rows_are_refused_before_any_drawing():
    with pytest.raises(ValueError, match="201 entries"):
        ep.plot_roc(Y, dict.fromkeys(range(201), SCORES["Forest"]))
    with pytest.raises(ValueError, match="the most is 2,500"):
        ep.plot_odds_ratio(samples.estimates([f"x{i}" for i in range(2600)]))
    assert not plt.get_fignums()
