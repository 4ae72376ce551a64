"""A figure's panels are laid out together, and nothing vanishes silently."""

import io
import re

import catalogue
import matplotlib.pyplot as plt
import numpy as np
import pymupdf
import pytest
import reading
import samples
import seaborn
import sweep
from matplotlib.colors import to_hex

import evalplots as ep

Y, MODELS = samples.models()
every_engine = pytest.mark.parametrize("layout", ["none", "tight", "constrained"])


def mm(width, height):
    return ep.figsize(width, aspect=height / width)


def flaws(figure):
    return reading.faults(figure) + reading.discords(figure)


@pytest.mark.parametrize("case", list(sweep.grids(14, seed=2)), ids=str)
def test_mixed_grids(case):
    found = sweep.check(case)
    least = 130 if set(case.plots) & catalogue.WIDE else 62  # mm
    assert found == [] or (found is None and case.mm / case.shape[1] < least)


def test_the_check_finds_panels_that_do_not_match():
    figure, axes = plt.subplots(1, 2)
    for ax, size in zip(axes, (6, 12), strict=True):
        ep.plot_roc(Y, MODELS["Bayes"], ax=ax).set_xlabel("x", size=size)
    axes[1].set_subplotspec(figure.add_gridspec(2, 2)[0, 1])
    assert reading.discords(figure) == ["sizes: axis labels", "edges: 0 and 1"]


@every_engine
@pytest.mark.parametrize(("kind", "metrics"), [("roc", 1), ("metrics", 5), ("difference", 5)])
def test_five_models_with_p_values_fit_in_one_column(kind, metrics, layout):
    y, models = samples.models(["Logistic", "Forest", "Boosting", "SVM", "Bayes"])
    _, ax = plt.subplots(figsize=mm(89, 67), layout=layout)
    drawn = reading.strings(ep.compare_models(y, models, kind=kind, reference="Bayes", ax=ax))
    assert sum("(" in line and line[-2].isdigit() for line in drawn) == metrics * (
        5 - (kind == "difference")
    )
    assert sum(bool(re.fullmatch(r"<?\d\.\d{3,4}", line)) for line in drawn) == metrics * 4
    assert reading.faults(ax) == []


@every_engine
@pytest.mark.parametrize("style", ["default", "evalplots.paper"])
def test_a_clinical_figure_fits_in_two_columns(style, layout):
    plt.style.use(style)
    figure, axes = plt.subplots(2, 3, figsize=mm(183, 135), layout=layout)
    a, b, c, d, e, f = axes.flat
    ep.compare_models(Y, MODELS, kind="roc", reference="Bayes", ax=a)
    ep.plot_pr_curve(Y, MODELS, ax=b)
    ep.plot_calibration(Y, MODELS, ax=c)
    ep.plot_decision_curve(Y, MODELS, ax=d)
    ep.plot_confusion_matrix(Y, MODELS["Forest"], threshold="youden", summary=True, ax=e)
    catalogue.draw("forest", ax=f)
    letters = ep.label_panels(figure)
    assert flaws(figure) == []
    assert [ax.bbox.width for ax in (a, b, c)] == pytest.approx([a.bbox.height] * 3)
    tops = [ax.get_legend().get_window_extent().y1 for ax in (a, b, c)]
    assert np.ptp(tops) < 1
    assert (e.get_title(), e.child_axes) == ("", [])
    x, y = np.reshape([letter.get_position() for letter in letters], (2, 3, 2)).T
    assert np.ptp(x, axis=1).max() == np.ptp(y, axis=0).max() == 0


def test_a_unit_square_fills_a_long_slot_and_takes_the_users_aspect():
    _, (long, _) = plt.subplots(2, figsize=(8, 5))
    _, own = plt.subplots()
    own.set_aspect(0.5)
    for ax in (long, own):
        ep.plot_roc(Y, MODELS["Bayes"], ax=ax).figure.draw_without_rendering()
    assert long.bbox.width > 2 * long.bbox.height
    assert own.bbox.height == pytest.approx(own.bbox.width / 2)


@every_engine
def test_the_users_axes_only_follow_a_shared_scale(layout):
    figure, (ours, follower, other) = plt.subplots(1, 3, figsize=(6, 2.5), layout=layout)
    follower.sharey(ours)
    follower.plot([0, 1])
    follower.set_xlabel("Mine")
    ep.plot_roc(Y, MODELS, ax=ours)
    sizes = reading.sizes(figure)
    assert sizes["Mine"] == 10 > sizes["False positive rate"]
    assert follower.bbox.intervaly == pytest.approx(ours.bbox.intervaly)
    assert other.get_position().bounds == other.get_position(original=True).bounds
    assert other.bbox.height > ours.bbox.height


def test_a_facet_grid_is_one_figure():
    grid = seaborn.FacetGrid(samples.patients(), col="smoker", height=2.4)
    names = iter([["Bayes"], list(MODELS)])
    grid.map_dataframe(lambda data, color: ep.plot_roc(Y, {n: MODELS[n] for n in next(names)}))
    assert flaws(grid.figure) == []
    assert all(ax.get_legend().get_window_extent().y1 < ax.bbox.y0 for ax in grid.axes.flat)


def test_a_name_has_one_colour_in_a_figure():
    def colors(ax):
        pairs = zip(ax.get_legend().get_texts(), ax.get_legend().legend_handles, strict=True)
        return {text.get_text(): to_hex(handle.get_color()) for text, handle in pairs}

    left, right = (part.subplots() for part in plt.figure(figsize=(10, 5)).subfigures(1, 2))
    ep.plot_roc(Y, {name: MODELS[name] for name in ("Logistic", "Forest")}, ax=left)
    ep.plot_pr_curve(Y, {name: MODELS[name] for name in ("Bayes", "Forest")}, ax=right)
    assert colors(left)["Forest"] == colors(right)["Forest"]
    unnamed = ep.plot_calibration(Y, MODELS["Bayes"] / 2, ax=right.inset_axes((0, 0, 0.5, 0.5)))
    own = to_hex(reading.artists(unnamed, "curve")[0].get_color())
    assert len({*colors(left).values(), *colors(right).values(), own}) == 4


def test_a_metric_has_enough_decimals_and_the_same_ones():
    _, (left, right) = plt.subplots(1, 2, figsize=(12, 6))
    ep.plot_roc(*samples.binary(50_000, separation=5), ax=left)
    ep.plot_roc(Y, MODELS["Bayes"], ax=right).figure.draw_without_rendering()
    for ax in (left, right):
        assert re.fullmatch(r"AUC 0\.\d{4} \(95% CI 0\.\d{4}–0\.\d{4}\)", *reading.legend(ax))
    y, score = samples.binary(20_000)
    noisy = score + np.random.default_rng(0).normal(0, 0.01, len(y))
    drawn = reading.text(
        ep.compare_models(y, {"a": noisy, "b": score}, kind="difference", metrics="auc")
    )
    assert re.search(r"−0\.000\d+ \(", drawn)
    assert not re.search(r"0\.000+\b", drawn)


def test_a_figure_says_a_note_once():
    figure = ep.report(Y, MODELS["Bayes"], threshold="youden")
    assert reading.strings(figure).count("Threshold chosen on these data") == 1


def test_a_note_stays_with_each_panel_where_others_differ():
    figure, axes = plt.subplots(1, 3, figsize=(13, 5))
    for ax, rule in zip(axes, ("youden", 0.5, "f1"), strict=True):
        weights = 1 + Y * (rule == 0.5)
        ep.plot_roc(Y, MODELS["Bayes"], threshold=rule, sample_weight=weights, ax=ax)
    figure.draw_without_rendering()
    notes = [reading.artists(ax, "note")[0].get_text() for ax in axes]
    assert notes == ["Threshold chosen on these data", "Cases are weighted", notes[0]]


def test_each_threshold_label_is_nearest_to_its_own_point():
    ax = ep.plot_roc(Y, MODELS, threshold="youden", legend=False)
    assert reading.faults(ax) == []
    dots = [ax.transData.transform(dot.get_xydata()[0]) for dot in reading.artists(ax, "threshold")]
    labels = [label for label in reading.artists(ax, "callout") if label.get_visible()]
    printed = [f"≥ {result.point.printed}" for result in ep.results(ax)]
    assert labels
    assert all(text in reading.text(ax) for text in printed)
    for label in labels:
        box = label.get_window_extent()
        nearest = np.argmin([np.hypot(*(dot - np.clip(dot, box.p0, box.p1))) for dot in dots])
        assert label.get_text() == printed[nearest]


def test_rows_that_cannot_fit_are_counted_and_the_size_suggested_holds_them():
    names = samples.names(40)
    figure, ax = plt.subplots(figsize=mm(89, 67), layout="constrained")
    ep.plot_odds_ratio(samples.estimates(names), ax=ax)
    with pytest.warns(ep.EvalplotsWarning, match="leaves out rows") as caught:
        figure.savefig(io.BytesIO(), format="pdf")
    drawn = reading.strings(figure)  # which would raise a second warning
    shown = [name for name in names if name in drawn]
    assert (len(caught), shown) == (1, names[: len(shown)])
    assert f"and {40 - len(shown)} more" in drawn
    assert max(ax.get_ylim()) < len(shown) - 0.25  # the next marker is out of view
    figure.set_size_inches(*map(float, re.findall(r"\d+\.\d", str(caught[0].message))))
    assert set(names) <= set(reading.strings(figure))


def test_a_header_promises_no_interval_that_is_left_out():
    _, ax = plt.subplots(figsize=mm(35, 60), layout="constrained")
    ep.compare_models(Y, MODELS, kind="roc", reference="Bayes", ax=ax)
    with pytest.warns(ep.EvalplotsWarning, match="intervals"):
        assert "CI" not in reading.text(ax)


@pytest.mark.parametrize("name", ["confusion", "forest", "roc"])
@pytest.mark.filterwarnings("ignore:The figure is too small")
def test_different_names_stay_different(name):
    names = [
        f"Invasive carcinoma of the breast, {kind} type, grade not known" for kind in "ABCDEFGHIJ"
    ]
    ax = catalogue.draw(name, names, ax=plt.subplots(figsize=mm(70, 70), layout="constrained")[1])
    short = [line for line in reading.strings(ax) if "…" in line]
    assert len(set(short)) >= 10


def test_names_that_differ_in_two_places_keep_both():
    names = [
        f"Invasive ductal carcinoma of the breast, grade {grade}, receptor {status}, operated on"
        for grade in ("I", "II")
        for status in ("positive", "negative")
    ]
    ax = catalogue.draw("roc", names, ax=plt.subplots(figsize=mm(50, 55), layout="constrained")[1])
    ax.figure.draw_without_rendering()
    assert reading.legend(ax)[3].startswith("…II…negative…: ")


def test_a_rare_outcomes_calibration_fills_its_axes():
    y, score = samples.binary(50_000, prevalence=0.01)
    ax = ep.plot_calibration(y, np.append(score[:-2] / 20, [0.7, 0.9]))
    assert reading.artists(ax, "curve")[0].get_xdata()[-1] > 0.4 * ax.get_xlim()[1]


def test_our_own_figures_are_large_enough():
    figures = [ep.plot_confusion_matrix(*samples.labels(n)).figure for n in (30, 39, 77, 100)]
    assert (np.diff([figure.get_figwidth() for figure in figures]) >= 0).all()
    assert len(reading.tick_names(figures[-1].axes[0].xaxis)) == 100
    frame = samples.estimates(samples.names(60, "long"))
    drawn = reading.text(ep.plot_odds_ratio(frame))
    assert all(f"({row.low:.2f}–{row.high:.2f})" in drawn for row in frame.itertuples())


@pytest.mark.parametrize("name", ["roc", "compare_metrics", "confusion_margins", "iou_scene"])
def test_what_is_shown_depends_on_neither_dpi_nor_format(name):
    figure, ax = plt.subplots(figsize=mm(80, 70), layout="constrained")
    catalogue.draw(name, ax=ax)
    shown = []
    for options in ({"dpi": 50}, {"dpi": 300}, {"format": "pdf"}, {"format": "svg"}):
        figure.savefig(io.BytesIO(), **options)
        texts = [(t.get_text(), t.get_size()) for t in ax.findobj(plt.Text) if t.get_visible()]
        shown.append((texts, ax.get_position().extents.round(4).tolist()))
    assert shown == shown[:1] * 4


def test_cells_are_vectors():
    figure = ep.plot_confusion_matrix(*samples.labels(100), values=False).figure
    for kind in ("pdf", "svg"):
        figure.savefig(file := io.BytesIO(), format=kind)
        with pymupdf.open(stream=file.getvalue(), filetype=kind) as document:
            assert document[0].get_image_info() == []
            assert len(document[0].get_cdrawings()) > 100**2


def test_absent_classes_get_a_note_and_no_row():
    true, predicted = samples.labels(3)
    options = {"classes": ["a", "b", "c", "unseen"]}
    scene = samples.scene(classes=3)
    for ax in (
        ep.plot_classification_report(true, predicted, **options),
        ep.plot_confusion_matrix(true, predicted, per_class=True, **options),
        ep.plot_class_iou(*samples.label_maps(3), **options),
        ep.plot_confusion_matrix(ep.metrics.detection(*scene, **options)),
    ):
        assert [line for line in reading.strings(ax) if "unseen" in line] == ["No cases: unseen"]


def test_a_grid_of_pictures_has_one_legend_and_few_labels():
    figure, axes = plt.subplots(2, 2, figsize=mm(183, 140), layout="constrained")
    for seed, ax in enumerate(axes.flat):
        true, pred = samples.scene(40, seed=seed)
        true |= {"iscrowd": np.arange(40) < (seed == 1)}
        ep.draw_iou(true, pred, image=samples.photo(), ax=ax)
    assert reading.faults(figure) == []
    (host,) = [ax for ax in axes.flat if ax.get_legend().get_visible()]
    assert reading.legend(host) == ["Hit", "False alarm", "Missed", "Crowd, ignored"]
    for ax in axes.flat:
        assert ax.get_xlabel().startswith(f"Hit {ep.results(ax)[0].tp}, False alarm")
        tags = [t.get_bbox_patch() for t in reading.artists(ax, "callout") if t.get_visible()]
        covered = sum(tag.get_window_extent().size.prod() for tag in tags)
        assert 0.03 < covered / ax.bbox.size.prod() <= 0.1


def test_letters_keep_clear_of_the_row_above_with_no_engine():
    figure, (top, (left, own)) = plt.subplots(2, 2, figsize=(7, 7))
    ep.plot_calibration(Y, MODELS["Bayes"], ax=top[0])
    ep.plot_roc(Y, MODELS, ax=top[1])
    ep.plot_pr_curve(Y, MODELS, ax=left)
    own.plot([0, 1])
    own.set_title("Mine,\nin two lines")
    ep.label_panels(figure)
    assert [f for f in reading.faults(figure) if "Mine" not in f] == []


def test_letters_go_to_the_users_axes_too_and_are_replaced():
    figure, axes = plt.subplot_mosaic("ba;cc", layout="constrained")
    ep.plot_roc(Y, MODELS["Bayes"], ax=axes["b"])
    figure.colorbar(axes["a"].imshow(np.eye(3), aspect="auto"))
    axes["c"].plot([0, 1])
    axes["c"].twinx().plot([1, 0])
    ep.label_panels(figure)
    letters = ep.label_panels(figure, "(A)")
    assert [text.get_text() for text in figure.texts] == ["(A)", "(B)", "(C)"]
    assert reading.faults(figure) == []
    for letter, ax in zip(letters, axes.values(), strict=True):
        box = letter.get_window_extent()
        assert (box.x0 < ax.bbox.x0, 0 < box.y1 - ax.bbox.y1 < 60) == (True, True)
    with pytest.raises(ValueError, match="first label"):
        ep.label_panels(figure, "panel")


@pytest.mark.parametrize("kind", ["eps", "ps"])
@pytest.mark.parametrize("layout", [None, "constrained"])
def test_a_postscript_file_holds_the_drawing(kind, layout, tmp_path):
    figure, ax = plt.subplots(layout=layout)
    ep.plot_roc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], threshold=0.5, ax=ax)
    figure.savefig(path := tmp_path / f"roc.{kind}")
    _, drawing = path.read_text().split("%%EndProlog")
    assert "/A glyphshow" in drawing  # of "AUC"
    assert "stroke" in drawing
