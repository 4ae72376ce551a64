"""Confusion matrices and classification reports: their numbers, and what is printed."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import r_values
import reading
import samples
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import LogNorm
from samples import PREDICTED, SCORES, TRUTH
from sklearn import metrics as sk

import evalplots as ep
from evalplots.metrics import confusion

ROWS = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(1, 9)), min_size=2)


def test_the_screening_example():
    ax = ep.plot_confusion_matrix(TRUTH, PREDICTED, classes=["健康", "患病"], title="混淆矩阵")
    (result,) = ep.results(ax)
    assert reading.cells(ax) == ["70", "10", "5", "15"]
    assert reading.tick_names(ax.yaxis) == result.classes == ["健康", "患病"]
    values = [result.accuracy, result.precision, result.recall, result.f1, result.specificity]
    assert list(map(float, values)) == pytest.approx([0.85, 0.6, 0.75, 2 / 3, 0.875])


@given(ROWS)
@pytest.mark.filterwarnings("ignore")
def test_numbers_equal_scikit_learns(rows):
    true, predicted, weight = np.array([*rows, (0, 0, 1), (2, 2, 1)]).T
    result = confusion(true, predicted, sample_weight=weight / 7, ci=None)
    options = {"y_true": true, "y_pred": predicted, "sample_weight": weight / 7}
    np.testing.assert_allclose(result.counts, sk.confusion_matrix(**options))
    assert result.accuracy.value == pytest.approx(sk.accuracy_score(**options))
    assert result.balanced_accuracy.value == pytest.approx(sk.balanced_accuracy_score(**options))
    assert result.mcc.value == pytest.approx(sk.matthews_corrcoef(**options))
    kappa = sk.cohen_kappa_score(true, predicted, sample_weight=weight)
    assert result.kappa.value == pytest.approx(kappa)
    for name in ("precision", "recall", "f1"):
        score = getattr(sk, f"{name}_score")
        each = [estimate.value for estimate in result.per_class(name).values()]
        np.testing.assert_allclose(each, score(**options, average=None, zero_division=np.nan))
        for kind in ("macro", "weighted"):
            undefined = 0 if score is sk.precision_score else np.nan
            expected = score(**options, average=kind, zero_division=undefined)
            assert result.average(name, kind).value == pytest.approx(expected)


@pytest.mark.parametrize(("hits", "cases", "wilson", "exact"), r_values.PROPORTIONS)
def test_proportions_have_rs_intervals(hits, cases, wilson, exact):
    for method, limits in ((None, wilson), ("clopper-pearson", exact)):
        recall = confusion([[5, 5], [cases - hits, hits]], ci_method=method).recall
        assert (recall.low, recall.high) == pytest.approx(limits, abs=1e-8)


@pytest.mark.parametrize(
    ("normalize", "printed", "top"),
    [
        (True, ["0.89", "0.11", "0.15", "0.85"], 1),
        ("pred", ["0.86", "0.11", "0.14", "0.89"], 1),
        ("all", ["0.45", "0.05", "0.07", "0.43"], 134 / 300),
        (False, ["134", "16", "22", "128"], 134),
    ],
)
def test_normalising(normalize, printed, top):
    matrix, classes = [[134, 16], [22, 128]], ["Negative", "Positive"]
    ax = ep.plot_confusion_matrix(matrix, classes=classes, normalize=normalize, cmap="Greens")
    assert reading.cells(ax) == printed
    assert ax.images[0].get_clim() == pytest.approx((0, top))


@pytest.mark.parametrize("cmap", ["Blues", "viridis", "rocket", "coolwarm", "gray"])
def test_text_is_readable_on_every_colour(cmap):
    assert reading.faults(ep.plot_confusion_matrix(np.arange(36).reshape(6, 6), cmap=cmap)) == []


@pytest.mark.parametrize("kind", [int, float])
def test_counts_are_printed_in_full(kind):
    ax = ep.plot_confusion_matrix(np.array([[340, 1250], [102345, 0]], kind))
    assert reading.cells(ax) == ["340", "1,250", "102,345", "0"]


def test_a_share_is_never_rounded_to_all_or_nothing():
    ax = ep.plot_confusion_matrix([[997, 3], [0, 10]], normalize=True)
    assert reading.cells(ax) == ["0.997", "0.003", "0.000", "1.000"]
    ax = ep.plot_confusion_matrix([[10**6, 1], [0, 10]], normalize=True)
    assert reading.cells(ax)[:2] == [">0.999", "<0.001"]


def test_an_empty_row_is_dashes():
    ax = ep.plot_confusion_matrix(list("aaaa"), list("aaab"), normalize=True)
    assert reading.cells(ax) == ["0.75", "0.25", "–", "–"]


def test_one_class_of_a_binary_problem():
    assert confusion([1, 1, 1], [1, 1, 1]).counts.tolist() == [[0, 0], [0, 3]]


def test_classes_left_out_are_gathered_and_no_error_disappears():
    ax = ep.plot_confusion_matrix(list("aaaab"), list("acccb"), classes=["a", "b"], normalize=True)
    assert reading.cells(ax)[:3] == ["0.25", "0.00", "0.75"]
    assert reading.tick_names(ax.xaxis) == ["a", "b", "Other"]
    ax = ep.plot_confusion_matrix(["a", "c"], ["a", "d"], classes=["a"])
    assert ep.results(ax)[0].accuracy.value == 0.5
    assert reading.cells(ax)[-1] == "✓0\n✗1"
    assert confusion(["other", "b"], ["other", "b"], classes=["other"]).classes[1] == "(other)"


def test_different_names_on_each_axis_follow_their_classes():
    names = {"xticklabels": ["预测健康", "预测患病"], "yticklabels": ["实际健康", "实际患病"]}
    ax = ep.plot_confusion_matrix(TRUTH, PREDICTED, order="recall", **names)
    assert reading.cells(ax) == ["15", "5", "10", "70"]
    assert reading.tick_names(ax.xaxis) == ["预测患病", "预测健康"]
    assert reading.tick_names(ax.yaxis) == ["实际患病", "实际健康"]


def test_a_labelled_matrix_is_read_by_its_labels():
    frame = pd.DataFrame([[10, 70], [15, 5]], index=["no", "yes"], columns=["yes", "no"])
    assert confusion(frame).counts.tolist() == [[70, 10], [5, 15]]


def test_tags_percentages_margins_and_summary():
    options = {"tags": True, "values": "both", "margins": True, "summary": True}
    ax = ep.plot_confusion_matrix(TRUTH, PREDICTED, **options)
    assert reading.cells(ax) == ["TN\n70\n88%", "FP\n10\n12%", "FN\n5\n25%", "TP\n15\n75%"]
    assert [text.get_text() for text in reading.artists(ax, "margin")] == [
        *("Total", "80", "20", "Recall", "88%", "75%"),
        *("Total", "75", "25", "100", "Precision", "93%", "60%"),
    ]
    rows = ["Sensitivity: 0.750 (0.531–0.888)", "Specificity: 0.875 (0.785–0.931)"]
    assert reading.legend(ax)[:2] == rows


def test_tags_follow_the_positive_class():
    ax = ep.plot_confusion_matrix(TRUTH, PREDICTED, tags=True, pos_label=0)
    assert reading.cells(ax) == ["TP\n70", "FN\n10", "FP\n5", "TN\n15"]


def test_rare_classes_can_be_seen():
    matrix = [[9000, 1000], [1, 9]]
    ax = ep.plot_confusion_matrix(matrix, normalize=True, values="count")
    assert reading.cells(ax) == ["9,000", "1,000", "1", "9"]
    assert ax.images[0].get_array()[1, 1] == 0.9
    assert isinstance(ep.plot_confusion_matrix(matrix, log=True).images[0].norm, LogNorm)


def test_numbers_grow_with_their_cells_up_to_a_cap():
    def size(classes, inches):
        _, ax = plt.subplots(figsize=(inches, inches))
        return reading.sizes(ep.plot_confusion_matrix(77 * np.eye(classes, dtype=int), ax=ax))["77"]

    assert 10 == size(9, 5) < size(4, 5) < size(2, 5) <= size(2, 9) == 25


def test_small_cells_do_not_hold_back_large_ones_beside_them():
    figure, (left, right) = plt.subplots(1, 2, figsize=(8, 4))
    ep.plot_confusion_matrix([[70, 10], [5, 15]], ax=left)
    ep.plot_confusion_matrix(777 * np.eye(12, dtype=int), ax=right)
    sizes = reading.sizes(figure)
    assert sizes["777"] < sizes["True label"] < sizes["70"]


@pytest.mark.parametrize("classes", [2, 21])  # with a Text for each part, and with one artist
def test_a_percentage_is_smaller_than_its_count(classes):
    _, ax = plt.subplots(figsize=(9, 9))
    ep.plot_confusion_matrix(77 * np.eye(classes, dtype=int), values="both", ax=ax)
    sizes = reading.sizes(ax)
    assert sizes["100%"] < 0.9 * sizes["77"]


def test_a_cells_lines_make_room_for_the_users_size():
    styles = {"cell": {"fontsize": 30}}
    ax = ep.plot_confusion_matrix(TRUTH, PREDICTED, values="both", tags=True, styles=styles)
    assert reading.sizes(ax)["88%"] == 30
    assert reading.faults(ax) == []


def test_numbers_are_white_from_mid_blue_on():
    ax = ep.plot_confusion_matrix([[310, 47], [183, 187]])
    colors = {text.get_text(): text.get_color() for text in reading.artists(ax, "cell")}
    assert colors == {"310": "white", "47": "black", "183": "white", "187": "white"}


@pytest.mark.parametrize("plot", [ep.plot_confusion_matrix, ep.plot_classification_report])
def test_a_colour_bar_changes_no_shade(plot):
    bare, barred = (plot(TRUTH, PREDICTED, colorbar=shown).images[0] for shown in (False, True))
    np.testing.assert_array_equal(*(image.to_rgba(image.get_array()) for image in (bare, barred)))


def test_shades_follow_the_root_of_a_count_and_a_proportion_itself():
    matrix = [[100, 25], [4, 0]]
    assert ep.plot_confusion_matrix(matrix, values=False).images[0].norm(25) == 0.5
    assert ep.plot_confusion_matrix(matrix, normalize=True).images[0].norm(0.25) == 0.25


def test_a_colour_bar_is_drawn_where_colours_say_more_than_the_cells():
    def has_bar(**options):
        return ep.plot_confusion_matrix(TRUTH, PREDICTED, **options).images[0].colorbar is not None

    assert not has_bar()
    assert has_bar(values=False)
    assert has_bar(normalize=True, values="count")


def test_few_classes_get_a_small_figure_unless_a_size_was_chosen():
    assert ep.plot_confusion_matrix(TRUTH, PREDICTED).figure.get_figwidth() < 4.2
    with plt.rc_context({"figure.figsize": (5, 5)}):
        assert ep.plot_confusion_matrix(TRUTH, PREDICTED).figure.get_figwidth() == 5


def test_orders():
    matrix = np.diag([50, 90, 70, 60])
    matrix[0, 2], matrix[3, 1] = 30, 5

    def shown(order):
        ax = ep.plot_confusion_matrix(matrix, classes=list("abcd"), order=order)
        return "".join(reading.tick_names(ax.xaxis))

    assert (shown("support"), shown("recall")) == ("bacd", "adbc")
    assert {"".join(sorted(shown("confusion")[i : i + 2])) for i in (0, 2)} == {"ac", "bd"}


def test_top_shows_the_most_confused_of_very_many_classes():
    true = np.append(np.arange(20_000), [7] * 9 + [300] * 5)
    predicted = np.append(np.arange(20_000), [19_000] * 9 + [42] * 5)
    (result,) = ep.results(ep.plot_confusion_matrix(true, predicted, top=4))
    assert result.classes == ["7", "42", "300", "19000", "other"]
    assert result.accuracy.value == pytest.approx(20_000 / 20_014)
    with pytest.raises(ValueError, match="at most 5,000 classes"):
        ep.plot_confusion_matrix(true, predicted)


def test_the_pointer_reads_out_a_cell():
    ax = ep.plot_confusion_matrix(TRUTH, PREDICTED, classes=["well", "ill"], normalize=True)
    assert ax.format_coord(0.2, 0.9) == "True ill, predicted well: 5"


def test_scores_are_cut_at_a_threshold_that_is_printed():
    ax = ep.plot_confusion_matrix(TRUTH, SCORES, threshold=0.5)
    assert reading.cells(ax) == ["70", "10", "5", "15"]
    assert ax.get_xlabel() == "Predicted label, at threshold 0.5"


def test_each_class_against_the_rest():
    ax = ep.plot_confusion_matrix([0, 1, 2, 0, 1, 2], [0, 2, 1, 0, 0, 1], per_class=True)
    expected = [[[3, 1], [0, 2]], [[2, 2], [2, 0]], [[3, 1], [2, 0]]]
    assert ep.results(ax)[0].counts.tolist() == expected
    assert [image.get_array().tolist() for image in ax.images] == expected


def test_multilabel_input_is_tiled():
    rng = np.random.default_rng(0)
    true, scores = rng.random((50, 3)) < 0.4, rng.random((50, 3))
    expected = sk.multilabel_confusion_matrix(true, scores >= 0.5).tolist()
    assert confusion(true, scores, threshold=0.5).counts.tolist() == expected
    frames = [pd.DataFrame(columns, columns=list("abc")) for columns in (true, scores >= 0.5)]
    ax = ep.plot_confusion_matrix(frames[0], frames[1][["c", "a", "b"]])
    assert ep.results(ax)[0].counts.tolist() == expected
    assert {"a", "b", "c", "Yes", "No"} <= set(reading.strings(ax))


@given(ROWS, ROWS)
@pytest.mark.filterwarnings("ignore")
def test_shards_add_up(first, second):
    shards = [np.array([*rows, (2, 2, 1), (3, 3, 1)]).T for rows in (first, second)]
    total = sum(confusion(t, p, counts=n) for t, p, n in shards)
    true, predicted, counts = np.hstack(shards)
    expected = sk.confusion_matrix(true, predicted, sample_weight=counts)
    assert total.counts.tolist() == expected.tolist()
    assert repr(total.mcc) == repr(confusion(true, predicted, counts=counts).mcc)


def test_shards_keep_their_threshold_and_refuse_another():
    def half(start, threshold):
        return confusion(TRUTH[start::2], SCORES[start::2], threshold=threshold)

    point = (half(0, 0.5) + half(1, 0.5)).point
    assert (point.threshold, point.tp, point.fp, point.fn, point.tn) == (0.5, 15, 10, 5, 70)
    with pytest.raises(ValueError, match="different thresholds"):
        half(0, 0.5) + half(1, 0.3)


def test_the_report_prints_classification_reports_numbers():
    true, predicted = samples.labels(5)
    ax = ep.plot_classification_report(true, predicted)
    table = sk.classification_report(true, predicted, digits=3).splitlines()[1:]
    expected = [word for line in table for word in line[13:].split()]
    assert reading.cells(ax) == expected
    assert reading.tick_names(ax.yaxis)[-3:] == ["Accuracy", "Macro average", "Weighted average"]


def test_the_report_sorts_and_gives_intervals_on_request():
    ax = ep.plot_classification_report(confusion(TRUTH, PREDICTED), order="f1", ci=0.95)
    assert reading.tick_names(ax.yaxis)[:2] == ["1", "0"]
    assert reading.cells(ax)[1].split() == ["0.750", "(0.531–0.888)"]


def test_the_report_of_a_hundred_classes():
    assert len(reading.cells(ep.plot_classification_report(*samples.labels(100)))) == 410
    _, ax = plt.subplots(figsize=(3.5, 3))
    ep.plot_classification_report(*samples.labels(100), ax=ax)
    with pytest.warns(ep.EvalplotsWarning, match="class names and numbers in cells"):
        assert "Weighted average" in reading.text(ax)
    assert len(reading.cells(ax)) == 10


def test_a_matrix_of_many_classes_can_list_kappa():
    truth, predicted = [0, 0, 1, 1, 2, 2, 2, 1], [0, 1, 1, 1, 2, 0, 2, 2]
    ax = ep.plot_confusion_matrix(truth, predicted, summary=["accuracy", "kappa"])
    kappa = f"{sk.cohen_kappa_score(truth, predicted):.3f}"
    assert any(text.startswith(kappa) for text in reading.strings(ax))
    assert any(str(cell).startswith(kappa) for cell in ep.table(ax).loc["Overall"])
    with pytest.raises(ValueError, match=r"summary=\['ppv'\] needs two classes.*'kappa'"):
        ep.plot_confusion_matrix(truth, predicted, summary=["ppv"])


def test_a_detector_has_no_summary():
    true = [{"boxes": [[0, 0, 9, 9], [20, 0, 29, 9]], "labels": ["cat", "dog"]}]
    pred = [{"boxes": [[0, 0, 9, 8]], "labels": ["cat"], "scores": [0.8]}]
    with pytest.raises(ValueError, match="a detector has none"):
        ep.plot_confusion_matrix(ep.metrics.detection(true, pred), summary=["kappa"])
