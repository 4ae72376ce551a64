"""The keywords of scikit-learn, seaborn, scikit-plot and yellowbrick, and what to type here."""

import difflib
import re
from collections.abc import Collection, Mapping
from typing import Any

from evalplots._inputs.mistakes.orders import Advice

# A value for each option that advice may name.
EXAMPLES = {
    "X": "X_test",
    "average": '["micro", "macro"]',
    "bins": "10",
    "box_format": '"xywh"',
    "by": "site",
    "ci": "0.95",
    "classes": '["cat", "dog"]',
    "colorbar": "False",
    "cv": "5",
    "data": "frame",
    "decimals": "2",
    "fontsize": "12",
    "image": "pixels",
    "iso_f1": "True",
    "label": '"Forest"',
    "lang": '"zh"',
    "metrics": '["accuracy", "f1"]',
    "normalize": "True",
    "palette": '["navy", "orange"]',
    "pos_label": "1",
    "threshold": "0.5",
    "true_labels": '["cat"], pred_labels=["cat"]',
    "values": "True",
}

# Our options, each with the names that it has elsewhere. Of several that fit, the first wins.
_OTHER_NAMES = {
    "classes": "labels display_labels target_names class_names class_labels true_labels "
    "pred_labels encoder classes_to_plot categories names",
    "label": "name estimator_name model_name labels names clf_names",
    "values": "annot include_values hide_counts show_values show_absolute",
    "colorbar": "cbar color_bar",
    "decimals": "digits precision",
    "normalize": "percent normalized normed show_normed",
    "fontsize": "text_fontsize font_size",
    "bins": "n_bins",
    "average": "micro macro plot_micro plot_macro curves multi_class",
    "palette": "colors cmap",
    "iso_f1": "iso_f1_curves",
    "metrics": "metric scoring",
    "threshold": "thresholds cutoff",
    "pos_label": "positive_label positive binary",
    "box_format": "format fmt bbox_format mode",
    "image": "img",
    "ci": "confidence confidence_level conf_level",
    "lang": "language",
    "by": "hue",
    "data": "df",
    "X": "X_test",
}
# The names that the data have elsewhere. Ours come first in the call, and need no keyword.
_DATA = (
    "y y_test y_pred y_score y_scores y_prob y_proba y_probas probas_list probas_pred scores cm "
    "confusion_matrix conf_mat matrix box1 box2 box_a box_b gt gt_box pred_box fpr tpr"
)
_ADVICE = {
    "estimator model clf X_train y_train is_fitted": "Nothing is fitted here. Pass a fitted model "
    "in place of its predictions, and the rows to predict as X=.",
    "fmt values_format": 'Say what the cells show with values="count" or values="percent", and '
    "how many digits with a number, such as decimals=1.",
    "feature_names": """Fit the model on a data frame, or rename its terms: names={"x0": "Age"}.""",
    "colors": "The colours say what each box is. Pass one color= for all outlines.",
    "response_method": "Pass the scores themselves, such as model.decision_function(X_test).",
    "figsize dpi": "Make the Axes first, with fig, ax = plt.subplots(figsize=(5, 4)), and pass it "
    "as ax=.",
    "save save_path savefig filename outpath path": "Save the figure afterwards, with "
    'ax.figure.savefig("figure.pdf").',
    "unit units": 'A continuous outcome takes it, as in ep.Continuous(y_true, unit="mm"), and so '
    "does plot_case_scores.",
    "sample_weight groups": "This takes only independent rows of equal weight.",
    "reference": "To test models against one of them, call ep.compare_models, which also draws "
    'curves with kind="roc" or kind="pr".',
    "by": "Call it once for each cohort. ep.table takes a mapping of their names to the results, "
    "and plot_roc, plot_calibration and plot_subgroups take by=.",
    "show": "Call plt.show() afterwards.",
    "xlabel ylabel xlim ylim grid": 'Set it on the Axes that is returned: ax.set(xlabel="Text").',
    "title_fontsize": "Set the title afterwards, with ax.set_title(text, fontsize=14).",
    "xticks_rotation x_tick_rotation rotation": "Names are turned where they need it. To choose, "
    'call ax.tick_params("x", labelrotation=45) afterwards.',
    "despine": 'Call ax.spines[["top", "right"]].set_visible(False) afterwards.',
    "im_kw curve_kwargs line_kw": "Pass the properties themselves, such as alpha=0.5.",
    "annot_kws text_kw": """Pass fontsize=12, or styles={"cell": {"color": "red"}}.""",
    "linewidths linecolor": """Pass styles={"rules": {"linewidth": 2, "color": "white"}}.""",
    "plot_chance_level chance_level_kw ref_line": "The reference line is always drawn. Pass "
    """styles={"guide": False} to hide it, or styles={"guide": {"color": "red"}}.""",
    "cbar_kws cbar_ax": "Pass colorbar=False, and add your own with "
    "ax.figure.colorbar(ax.images[0]).",
    "center robust": "Set the colour scale with vmin= and vmax=, or pass log=True.",
    "mask": "Choose the classes to show with classes= or top=.",
    "output_dict": "The numbers are in ep.results(ax)[0], and as text in ep.table(ax).",
    "zero_division": "An undefined value is shown as a dash. Leave it out.",
    "square support drop_intermediate hide_zeros per_class show_auc": "It is not needed. Leave it "
    "out.",
}


def keyword_advice(
    message: str, usual: str, parameters: Collection[str], keywords: Mapping[str, Any]
) -> Advice | None:
    """Say what to type in place of each keyword of another library; None if the call has none.

    `message` is that of the call's error, and `usual` has the function's usual first arguments.
    """
    unknown = [keyword for keyword in keywords if keyword not in parameters]
    # A keyword that is a property of an artist is fine, and then the error is about something else.
    is_named = any(re.search(rf"\b{keyword}['=]", message) for keyword in unknown)
    lacks_data = message.startswith("missing a required") or message.endswith(" is missing.")
    if not (is_named or lacks_data or "required positional" in message):
        return None

    sentences = []
    options = {}
    for keyword in unknown:
        option = _our_option(keyword, parameters)
        if option is None and keyword in message and not _advice_on(keyword):
            option = next(iter(difflib.get_close_matches(keyword, parameters, 1, 0.75)), None)
        if keyword in _DATA.split():
            sentences.append(f"There is no {keyword}=: the data come first, with no keyword.")
        elif option is not None:
            sentences.append(f"In place of {keyword}=, pass {option}=.")
            options[option] = EXAMPLES.get(option, "…")
        elif advice := _advice_on(keyword):
            sentences.append(f"There is no {keyword}=. {advice}")
            if "as ax=" in advice:
                options["ax"] = "ax"
    if not sentences:
        return None
    written = [f"{option}={value}" for option, value in options.items() if value != "…"]
    return Advice(" ".join(sentences), ", ".join([usual, *written]))


def _our_option(keyword: str, parameters: Collection[str]) -> str | None:
    """Return the function's option that does what another library's keyword does, if it has one."""
    if keyword == "labels" and "true_labels" in parameters:
        return "true_labels"
    for option, other_names in _OTHER_NAMES.items():
        if option in parameters and keyword in other_names.split():
            return option
    return None


def _advice_on(keyword: str) -> str:
    """Return what to do in place of a keyword that has no option here, or ""."""
    return next((advice for names, advice in _ADVICE.items() if keyword in names.split()), "")
