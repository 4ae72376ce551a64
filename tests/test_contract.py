"""What every plot promises."""

import catalogue
import matplotlib.pyplot as plt
import numpy as np
import pytest
import reading
import samples
from sklearn.linear_model import LogisticRegression

import evalplots as ep

ONE_FOR_EACH_FUNCTION = list({catalogue.call(name)[0]: name for name in catalogue.PLOTS}.values())
every_function = pytest.mark.parametrize("name", ONE_FOR_EACH_FUNCTION)


@every_function
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"lang": "fr"}, "lang must be"),
        ({"font": "No Such Family"}, "no installed family"),
        ({"colour_of_magic": 1}, "colour_of_magic"),
        ({"title": 3}, "title must be"),
    ],
)
def test_an_error_leaves_nothing_drawn(name, bad, message):
    with pytest.raises((ValueError, TypeError), match=message):
        catalogue.draw(name, **bad)
    assert plt.get_fignums() == []


@every_function
def test_clear_gives_back_a_plain_axes(name):
    figure, ax = plt.subplots()
    catalogue.draw(name, ax=ax)
    figure.draw_without_rendering()
    ax.clear()
    assert ep.results(ax) == []
    assert all(string.replace(".", "").isdigit() for string in reading.strings(figure))
    assert catalogue.draw(name, ax=ax) is ax


@every_function
@pytest.mark.filterwarnings("ignore:The figure layout has changed to tight")
def test_with_no_axes_given(name):
    ax = catalogue.draw(name)
    assert ax.figure.get_constrained_layout()
    plt.tight_layout()
    assert reading.faults(ax.figure) == []
    figure = plt.figure(figsize=(5, 4))
    assert catalogue.draw(name).figure is figure
    assert tuple(figure.get_size_inches()) == (5, 4)


def test_a_plot_never_lands_on_one_that_it_cannot_join():
    first = ep.plot_roc(samples.TRUTH, samples.SCORES)
    assert ep.plot_roc(samples.TRUTH, samples.SCORES) is first
    with pytest.raises(ValueError, match="already holds a plot"):
        ep.plot_confusion_matrix(samples.TRUTH, samples.PREDICTED, ax=first)
    assert ep.plot_confusion_matrix(samples.TRUTH, samples.PREDICTED).figure is not first.figure


def test_a_ready_result_is_drawn_as_it_is():
    result = ep.metrics.roc(samples.TRUTH, samples.SCORES)
    assert ep.results(ep.plot_roc(result)) == [result]
    with pytest.raises(ValueError, match="ci_method= has no effect"):
        ep.plot_roc(result, ci_method="delong")
    with pytest.raises(TypeError, match="cannot draw a Roc"):
        ep.plot_confusion_matrix(result)


def test_extra_keywords_style_the_main_artist():
    ax = ep.plot_roc(samples.TRUTH, samples.SCORES, c="red", lw=4, ls=":")
    (line,) = reading.artists(ax, "curve")
    assert (line.get_color(), line.get_linewidth(), line.get_linestyle()) == ("red", 4, ":")
    assert ep.plot_confusion_matrix([[1, 2], [3, 4]], vmax=10).images[0].get_clim() == (0, 10)


@pytest.mark.parametrize(
    "name", ["confusion", "roc", "compare_metrics", "compare_confusion", "forest", "class_iou"]
)
def test_users_text_is_drawn_as_typed(name):
    names = ["$", "$$", "$5-$10", "_hidden", r"a\b <50%"]
    _, ax = plt.subplots(figsize=(12, 8))
    drawn = reading.strings(catalogue.draw(name, names, ax=ax))
    assert all(any(line.partition(":")[0] == typed for line in drawn) for typed in names)


def test_a_shared_axis_never_gives_one_matrix_anothers_names():
    _, (left, middle, right) = plt.subplots(1, 3, sharey=True, figsize=(12, 4))
    catalogue.draw("confusion", ax=left)
    catalogue.draw("confusion", ax=middle, normalize=True)
    with pytest.raises(ValueError, match="shares its y axis"):
        catalogue.draw("confusion", ax=right, order="recall")
    assert reading.tick_names(left.yaxis) == ["cat", "dog", "bird", "fish"]


def test_names_given_to_legend_go_to_the_curves():
    ax = catalogue.draw("roc", band=True, n_boot=20)
    ax.figure.draw_without_rendering()
    colors = [handle.get_color() for handle in ax.legend(["a", "b", "c"]).legend_handles]
    assert colors == [curve.get_color() for curve in reading.artists(ax, "curve")]


@pytest.mark.parametrize("name", ["iou_scene", "mask", "roc_partial", "roc_classes", "compare_roc"])
def test_calling_legend_again_keeps_the_entries_and_their_title(name):
    ax = catalogue.draw(name, ax=plt.subplots(figsize=(9, 7))[1])
    entries, title = set(reading.legend(ax)), ax.get_legend().get_title().get_text()
    ax.legend(loc="upper right")
    ax.figure.draw_without_rendering()
    assert (set(reading.legend(ax)), ax.get_legend().get_title().get_text()) == (entries, title)


@pytest.mark.parametrize("name", ["forest", "confusion", "classification_report"])
def test_a_curve_after_clear_has_its_frame_and_its_numbers(name):
    ax = catalogue.draw(name, ax=plt.subplots()[1])
    ax.figure.draw_without_rendering()
    ax.clear()
    catalogue.draw("roc", ax=ax)
    assert reading.strings(ax).count("0.8") == 2
    assert all(spine.get_visible() for spine in ax.spines.values())


def test_a_new_image_starts_a_new_figure():
    boxes, images = ([1, 1, 9, 9], [2, 2, 9, 9]), [np.full((20, 20), shade) for shade in (0.2, 0.7)]
    first, second = (ep.draw_iou(*boxes, image=image) for image in images)
    assert first.figure is not second.figure
    assert ep.draw_iou(*boxes) is ep.draw_iou(*boxes, image=images[1], ax=second) is second
    with pytest.raises(ValueError, match="another image"):
        ep.draw_iou(*boxes, image=images[0], ax=second)


@pytest.mark.parametrize(
    ("prepare", "joins"),
    [
        (lambda: plt.plot([0, 1], [0, 1]), {"roc"}),
        (lambda: plt.axhline(0.8), {"roc"}),
        (lambda: plt.plot(range(50)), set()),
        (lambda: plt.hist([3, 4, 4]), set()),
        (lambda: plt.subplot(projection="polar"), set()),
        (lambda: plt.imshow(np.eye(5)), {"iou_canvas"}),
        (lambda: plt.title("Mine"), {"roc", "iou_canvas", "confusion"}),
    ],
)
@pytest.mark.parametrize("name", ["roc", "iou_canvas", "confusion"])
def test_a_plot_joins_the_users_axes_only_where_it_belongs(prepare, joins, name):
    prepare()
    own = plt.gca()
    assert (catalogue.draw(name) is own) == (name in joins)


def test_no_plot_lands_in_a_report():
    page = ep.report(*samples.binary())
    assert ep.plot_decision_curve(*samples.binary()).figure is not page


@pytest.mark.parametrize("name", ["roc", "roc_classes", "compare_roc", "calibration_models"])
def test_one_legend_has_one_level(name):
    ax = catalogue.draw(name, ci=0.9)
    with pytest.raises(ValueError, match=r"ci=0\.9,"):
        catalogue.draw(name, ci=0.99, ax=ax)
    assert catalogue.draw(name, ci=0.99) is not ax


def test_one_legend_has_one_iou_threshold():
    loose, strict = (ep.metrics.detection(*samples.scene(), iou_threshold=t) for t in (0.5, 0.75))
    with pytest.raises(ValueError, match="differ in iou_threshold"):
        ep.plot_pr_curve({"a": loose, "b": strict})


@pytest.mark.parametrize("name", ["confusion", "roc", "forest"])
def test_dollars_are_drawn_as_typed_without_mathtext(name):
    plt.rcParams["text.parse_math"] = False
    drawn = reading.text(
        catalogue.draw(name, ["$50k", "$5-$10"], ax=plt.subplots(figsize=(9, 6))[1])
    )
    assert ("$50k" in drawn, "$5-$10" in drawn, "\\" in drawn) == (True, True, False)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("several", [False, True])
def test_a_report_asks_an_estimator_once(classes, several):
    asked = []

    class Model(LogisticRegression):
        def predict_proba(self, X):
            asked.append("scores")
            return super().predict_proba(X)

        def predict(self, X):
            asked.append("labels")
            return np.zeros(len(X), int)

    y = np.arange(90) % classes
    X = y[:, None] + np.random.default_rng(0).normal(size=(90, 2))
    model = Model().fit(X, y)
    figure = ep.report(y, {"a": model, "b": model} if several else model, X=X)
    assert asked.count("scores") == 1 + several >= asked.count("labels")
    if classes == 3 and not several:  # its own labels, not its highest scores
        assert ep.results(figure.axes[-1])[0].counts[:, 0].sum() == 90


@pytest.mark.parametrize("classes", [2, 3])
def test_a_model_needs_no_predict(classes):
    class Model:
        def predict_proba(self, X):
            return X

    y, X = np.arange(90) % classes, np.random.default_rng(0).dirichlet([1] * classes, 90)
    direct = ep.metrics.compare(y, {"a": Model()}, X=X)
    (reported,) = ep.results(ep.report(y, {"a": Model(), "b": Model()}, X=X).axes[-1])
    for result in (direct, reported):
        assert result.scores["a"]["accuracy"].value == np.mean(X.argmax(axis=1) == y)
