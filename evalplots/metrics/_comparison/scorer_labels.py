"""The labels of scikit-learn's scorers that are not declared as our own metrics."""

from dataclasses import replace

from evalplots.metrics._comparison.declarations import MULTILABEL_METRICS, declared
from evalplots.metrics._comparison.kinds.base import Metric
from evalplots.metrics._comparison.kinds.custom import CustomMetric
from evalplots.metrics._comparison.metric_names import usual_name

# By the scorer's name, less any "neg_".
_LABELS = {
    "explained_variance": "Explained variance",
    "max_error": "Maximum error",
    "mean_squared_error": "Mean squared error",
    "root_mean_squared_error": "RMSE",
    "mean_absolute_error": "MAE",
    "median_absolute_error": "Median absolute error",
    # scikit-learn gives a fraction, which the word "percentage" would make 100 times too small.
    "mean_absolute_percentage_error": "Mean absolute relative error",
    "mean_squared_log_error": "Mean squared log error",
    "root_mean_squared_log_error": "Root mean squared log error",
    "mean_poisson_deviance": "Mean Poisson deviance",
    "mean_gamma_deviance": "Mean gamma deviance",
    "d2_absolute_error_score": "D² of absolute error",
    "d2_brier_score": "D² of Brier score",
    "d2_log_loss_score": "D² of log loss",
    "top_k_accuracy": "Top-k accuracy",
    "precision_samples": "Sample-averaged precision",
    "recall_samples": "Sample-averaged recall",
    "f1_samples": "Sample-averaged F1",
    "jaccard": "Jaccard index",
    "jaccard_micro": "Micro Jaccard index",
    "jaccard_macro": "Macro Jaccard index",
    "jaccard_weighted": "Weighted Jaccard index",
    "jaccard_samples": "Sample-averaged Jaccard index",
    "roc_auc_ovr": "Macro one-vs-rest AUC",
    "roc_auc_ovo": "Macro one-vs-one AUC",
    "roc_auc_ovr_weighted": "Weighted one-vs-rest AUC",
    "roc_auc_ovo_weighted": "Weighted one-vs-one AUC",
    **{name: metric.label for name, metric in MULTILABEL_METRICS.items()},
}
# `compare` keys a scorer by its function, whose name is not always the scorer's.
_SCORER_OF_FUNCTION = {
    "explained_variance_score": "explained_variance",
    "jaccard_score": "jaccard",
    "top_k_accuracy_score": "top_k_accuracy",
}


def labelled_scorer(key: str, metric: Metric) -> Metric | None:
    """Return the metric with our label if `key` is its scorer's name, and otherwise None."""
    name = key.removeprefix("neg_")
    is_negated_loss = isinstance(metric, CustomMetric) and metric.scorer.negated
    scorer_name = metric.name if is_negated_loss else metric.known_name.removeprefix("neg_")
    if name != scorer_name:
        return None
    name = _SCORER_OF_FUNCTION.get(name, name)
    if name not in _LABELS:
        # Such as "matthews_corrcoef", which we call "mcc".
        return declared(usual_name(name)) if usual_name(name) != name else None
    return replace(metric, label=_LABELS[name], is_users=False, keeps_capital=name == "jaccard")
