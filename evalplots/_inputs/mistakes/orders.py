"""Arguments in the order, or of the kind, that another library or a tutorial takes."""

from collections.abc import Collection, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from evalplots._inputs.arrays import headers_of, to_array
from evalplots._inputs.predictions import holds_fractions, is_estimator


class Advice(NamedTuple):
    """Why a call failed, and the arguments of one that works."""

    cause: str
    arguments: str
    function: str = ""  # if it is another than the one that was called


_TWO_MODELS = 'y_true, {"A": score_a, "B": score_b}'
_COUNTS = "tp=15, fn=5, fp=10, tn=70"
_STUDIES = '{"Study A": table_a, "Study B": table_b}'
_LABELLED_TABLE = (
    'pandas.DataFrame(table, index=["Unexposed", "Exposed"], columns=["No", "Yes"]), '
    'exposed="Exposed", pos_label="Yes"'
)
_ESTIMATES = (
    'pandas.DataFrame({"OR": [1.2, 2.0], "lower": [1.0, 1.5], "upper": [1.5, 2.8]}, '
    'index=["Age", "Smoking"])'
)
# The usual first arguments, by the name of a function's second parameter or else its first.
_USUAL = {
    "y_pred": "y_true, y_pred",
    "y_score": "y_true, y_score",
    "models": _TWO_MODELS,
    "pred": "true, pred",
    "results": '{"A": scores_a, "B": scores_b}',
}
_USUAL_OF_FUNCTION = {
    "plot_subgroups": "y_true, y_score, by=site",
    "subgroups": "y_true, y_score, by=site",
    "choose_threshold": 'y_true, y_score, "f1"',
    "plot_time_auc": "ep.Censored(time, event), risk",
    "plot_survival": "ep.Censored(time, event), by=stage",
    "survival": "ep.Censored(time, event), by=stage",
    "time_auc": "ep.Censored(time, event), risk",
    "draw_iou": "true_box, predicted_box",
    "plot_nomogram": "model, data=frame",
    "nomogram": "model, data=frame",
    "plot_effect_curve": 'model, "age"',
    "effect_curve": 'model, "age"',
    "draw_worst_images": "ep.metrics.detection(true, pred)",
    "plot_class_ap": "ep.metrics.detection(true, pred)",
    "plot_detection_errors": "ep.metrics.detection(true, pred)",
    "plot_case_scores": "ep.metrics.segmentation(true, pred)",
    "plot_class_iou": "ep.metrics.mask_iou(true, pred)",
    "effects": "model",
    "optimism": "y_true, LogisticRegression(), X=X",
}
_OF_NUMBERS = ("plot_regression", "plot_residuals", "plot_agreement")


def usual_arguments(function: str, parameters: Collection[str], args: Sequence[Any]) -> str:
    """Return a function's usual first arguments, in the form that is nearest to the user's."""
    kinds = [_kind(value) for value in args[:2]]
    if function in _USUAL_OF_FUNCTION:
        return _USUAL_OF_FUNCTION[function]
    if "odds_ratio" in function and len(args) < 2:
        by_kind = {"model": "model", "table": _LABELLED_TABLE, "mapping": _STUDIES}
        return by_kind.get(kinds[0], _COUNTS) if kinds else _COUNTS
    if "confusion" in function and kinds == ["table"]:
        return "matrix"
    if kinds[:1] == ["outcome"]:
        return 'outcome, {"A": risk_a, "B": risk_b}' if "models" in parameters else "outcome, risk"
    if kinds == ["name", "name"]:
        return f"{args[0]!r}, {args[1]!r}"
    if kinds[1:] == ["model"]:
        return "y_true, model, X=X_test"
    return next(usual for parameter, usual in _USUAL.items() if parameter in parameters)


def order_advice(
    function: str, parameters: Collection[str], args: Sequence[Any], keywords: Mapping[str, Any]
) -> Advice | None:
    """Recognise a failed call's positional arguments; None if they show no usual mistake."""
    kinds = [_kind(value) for value in args]
    if function in ("draw_iou", "draw_mask_iou"):
        return _of_pictures(args, kinds, usual_arguments(function, parameters, args))
    if "odds_ratio" in function:
        return _of_uncut_scores(kinds) or _of_tables(args, kinds)
    if function == "optimism":
        return _of_optimism(kinds)
    if "y_true" not in parameters or not args:
        return None
    return (
        _of_frame_first(args, kinds)
        or _of_options(function, parameters, args, keywords)
        or _of_predictions(function, parameters, args, kinds)
    )


def _of_uncut_scores(kinds: list[str]) -> Advice | None:
    """Recognise scores beside labels, where an odds ratio needs labels on both sides."""
    if sorted(kinds) != ["labels", "scores"]:
        return None
    cause = "An odds ratio needs two columns of labels. Cut the scores first."
    return Advice(cause, "y_true, y_score >= 0.5")


def _of_optimism(kinds: list[str]) -> Advice | None:
    """Recognise scikit-learn's order, which has the model first or the predictors by position."""
    if len(kinds) > 2 or kinds[:1] == ["model"]:
        cause = "The outcome comes first, then the model, and the predictors go in X=."
        return Advice(cause, _USUAL_OF_FUNCTION["optimism"])
    return None


def _of_frame_first(args: Sequence[Any], kinds: list[str]) -> Advice | None:
    """Recognise a data frame that comes before its columns' names."""
    if kinds[:2] != ["frame", "name"]:
        return None
    names = ", ".join(repr(value) for value in args[1:3])
    return Advice("The frame goes in data=, after the columns' names.", f"{names}, data=frame")


def _of_options(
    function: str, parameters: Collection[str], args: Sequence[Any], keywords: Mapping[str, Any]
) -> Advice | None:
    """Recognise a splitter in place of each row's fold, and subgroups passed by position."""
    if "folds" in keywords and _kind(keywords["folds"]) in ("number", "splits"):
        return Advice(
            "folds= takes each row's fold. To make it from a splitter: fold = np.empty(len(y)); "
            "for k, (_, test) in enumerate(cv.split(X, y)): fold[test] = k.",
            f"{usual_arguments(function, parameters, args)}, folds=fold",
        )
    if function.endswith("subgroups") and len(args) > 2:
        return Advice("The subgroups go in by=.", usual_arguments(function, parameters, args))
    return None


def _of_predictions(
    function: str, parameters: Collection[str], args: Sequence[Any], kinds: list[str]
) -> Advice | None:
    """Recognise mistakes in the truth and the predictions, of one model or of several."""
    if function in _OF_NUMBERS and kinds[0] != "model":
        return None  # what is a mistake with classes, such as a mapping of models, is none here
    if "models" in parameters:
        return _of_comparison(args, kinds)
    return _of_one_model(args, kinds, parameters, usual_arguments(function, parameters, []))


def _of_one_model(
    args: Sequence[Any], kinds: list[str], parameters: Collection[str], usual: str
) -> Advice | None:
    """Recognise mistakes in a call that takes the truth and then scores or labels."""
    takes_scores = "y_score" in parameters
    if kinds[0] == "model":
        cause = "The truth comes first, then the fitted model, and its rows go in X=."
        return Advice(cause, "y_test, model, X=X_test")
    if kinds[0] == "display":
        return Advice("Pass the data of scikit-learn's display, and not the display.", usual)
    if takes_scores and len(args) > 1 and _is_curve(args[0], args[1]):
        cause = (
            "These look like the points of a curve, as from roc_curve or precision_recall_curve. "
            "Pass the true labels and the scores that you gave it: the intervals need them."
        )
        return Advice(cause, usual)
    if kinds[:2] in (["scores", "labels"], ["mapping", "labels"]):
        return Advice("The true labels come first, and the predictions second.", usual)
    if advice := _of_mappings(args, kinds, usual, takes_scores=takes_scores):
        return advice
    if takes_scores and _has_several_columns(args, kinds):
        return Advice("Several models go in a mapping, each under its name.", _TWO_MODELS)
    if len(args) > 2 and "rule" not in parameters:
        option = _likely_option(kinds[2], parameters)
        return Advice("Only the data are passed by position. Name the rest.", f"{usual}, {option}")
    return None


def _of_mappings(
    args: Sequence[Any], kinds: list[str], usual: str, *, takes_scores: bool
) -> Advice | None:
    """Recognise a mapping of the wrong things, or one that this function does not take."""
    if kinds == ["mapping"] and takes_scores and all(map(_is_pair, args[0].values())):
        cause = "For models with different cases, call once for each, on the same Axes."
        return Advice(cause, 'y_true, y_score, label="A", ax=ax')
    if kinds == ["mapping"] and "macro avg" in args[0]:
        return Advice("Pass the labels that you gave to classification_report.", usual)
    if kinds[1:] == ["mapping"] and not takes_scores:
        arguments = 'y_true, {"A": y_pred_a, "B": y_pred_b}, kind="confusion"'
        return Advice("This takes one model's predictions.", arguments, "ep.compare_models")
    return None


def _likely_option(kind: str, parameters: Collection[str]) -> str:
    """Return an example of the keyword that a third argument of this kind was meant for."""
    if kind != "name":
        return 'classes=["cat", "dog"]'
    return 'label="Forest"' if "label" in parameters else 'title="Test set"'


def _of_comparison(args: Sequence[Any], kinds: list[str]) -> Advice | None:
    """Recognise mistakes in a call that takes the truth and a mapping of models."""
    if kinds[0] == "mapping" and len(args) > 1:
        cause = "The true labels come first, and the models second."
        if any(map(is_estimator, args[0].values())):
            return Advice(cause, 'y_test, {"A": model_a, "B": model_b}, X=X_test')
        return Advice(cause, _TWO_MODELS)
    if kinds == ["mapping"] and {_kind(item) for item in args[0].values()} <= {"mapping", "number"}:
        cause = "This compares predictions or matrices. plot_cv_scores draws scores that are ready."
        scores = '{"A": {"accuracy": 0.9, "f1": 0.8}, "B": {"accuracy": 0.8, "f1": 0.7}}, ci=None'
        return Advice(cause, scores, "ep.plot_cv_scores")
    if kinds == ["mapping"] and {_kind(item) for item in args[0].values()} == {"scores"}:
        cause = "Predictions need y_true before them. For cross_val_score's, use plot_cv_scores."
        return Advice(cause, '{"A": scores_a, "B": scores_b}, cv=5', "ep.plot_cv_scores")
    if kinds[0] == "picture":  # a list of matrices has three axes too
        return Advice("Matrices go in a mapping, each under its name.", '{"A": cm_a, "B": cm_b}')
    if len(args) > 2:
        return Advice("Several models go in a mapping, each under its name.", _TWO_MODELS)
    return None


def _of_tables(args: Sequence[Any], kinds: list[str]) -> Advice | None:
    """Recognise mistakes in a call that takes a 2×2 table, its cases, or a model."""
    if not args:
        return None
    first = args[0]
    if kinds[0] == "number" or (len(args) == 1 and kinds[0] == "labels" and len(first) == 4):
        return Advice("Name the table's four counts, so that their order is certain.", _COUNTS)
    if type(first).__name__ in ("Table2x2", "Table"):
        return Advice("Pass the counts that statsmodels' table holds.", "table.table_orig")
    if type(first).__name__ == "Confusion":
        return Advice("Pass the matrix's counts, or the labels.", "matrix.counts")
    if type(first).__name__ == "StratifiedTable" or kinds == ["picture"]:
        cause = "Several 2×2 tables go in a mapping, each under its name. pool= combines them."
        return Advice(cause, _STUDIES)
    is_by_name = kinds == ["mapping"] and all(_kind(row) == "scores" for row in first.values())
    if is_by_name or kinds == ["scores"] or (len(args) > 1 and kinds[0] == "scores"):
        cause = "Ratios that are ready go in a data frame, with their limits."
        return Advice(cause, _ESTIMATES, "ep.plot_odds_ratio")
    if len(args) > 1 and kinds[0] == "table" and len(first) == 2:
        return Advice(
            "The names of a table's rows and columns go in a data frame.", _LABELLED_TABLE
        )
    return None


def _of_pictures(args: Sequence[Any], kinds: list[str], usual: str) -> Advice | None:
    """Recognise mistakes in a call that takes the true and the predicted boxes or masks."""
    if len(args) > 2:
        cause = "The truth comes first and the prediction second. The picture goes in image=."
        return Advice(cause, f"{usual}, image=pixels")
    if kinds[:1] == ["mapping"] and len(args[0]) == 4 and all(map(np.isscalar, args[0].values())):
        return Advice("A box is four numbers in a row.", "(x1, y1, x2, y2), (x1, y1, x2, y2)")
    return None


def _kind(value: Any) -> str:
    """Return a word for what an argument looks like, such as "labels", "scores" or "model"."""
    if isinstance(value, str) or hasattr(value, "__fspath__"):
        return "name"
    if isinstance(value, Real):
        return "number"
    if isinstance(value, Mapping):
        return "mapping"
    if is_estimator(value) or hasattr(value, "params"):
        return "model"
    if hasattr(value, "horizons") and hasattr(value, "event"):
        return "outcome"
    if type(value).__name__.endswith("Display"):
        return "display"
    if hasattr(value, "split") or (isinstance(value, list) and value and _is_pair(value[0])):
        return "splits"
    if headers_of(value) is not None:
        return "frame"
    if not hasattr(value, "__len__"):
        return "other"
    try:
        axes = to_array(value, "The argument").ndim
    except (TypeError, ValueError):
        return "other"
    if axes == 1:
        return "scores" if holds_fractions(value) else "labels"
    return {2: "table", 3: "picture"}.get(axes, "other")


def _is_pair(value: Any) -> bool:
    """Whether a value is a tuple of two columns, such as a split's rows."""
    return isinstance(value, tuple) and len(value) == 2 and all(map(np.ndim, value))


def _is_curve(x: Any, y: Any) -> bool:
    """Whether two columns lie from 0 to 1, and one runs steadily from one end to the other."""
    kinds = {_kind(x), _kind(y)}
    if "scores" not in kinds or not kinds <= {"scores", "labels"} or len(x) != len(y):
        return False
    points = np.column_stack([to_array(x, "x"), to_array(y, "y")])
    if points.dtype.kind != "f" or points.min() < 0 or points.max() > 1:
        return False
    steps = np.diff(points, axis=0)
    is_steady = (steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)
    spans_range = np.ptp(points, axis=0) == 1
    return holds_fractions(x) and bool((is_steady & spans_range).any())


def _has_several_columns(args: Sequence[Any], kinds: list[str]) -> bool:
    """Whether several models' scores follow the truth one after another, or in a list."""
    if kinds[1:3] == ["scores", "scores"]:
        return True
    if kinds[:2] != ["labels", "table"] or not isinstance(args[1], list | tuple):
        return False
    return len(args[1]) != len(args[0]) == len(args[1][0])
