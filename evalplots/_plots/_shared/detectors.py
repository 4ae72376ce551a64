"""What every plot of a detector says of it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from evalplots._inputs.samples import Sample
from evalplots._plots._shared.citations import cited
from evalplots._plots._shared.layer import ONE_OF, ModelCases, Series, Statement, Topic
from evalplots._plots._shared.records import Record, TableWriter, joined_names
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Detection, DetectionErrors
from evalplots.metrics._classification.curve_request import CurveRequest
from evalplots.metrics._ready import check_has_no_effect


def holds_detections(given: Any) -> bool:
    """Whether a plot's first argument is a detection result, or a mapping of them."""
    results = given.values() if isinstance(given, Mapping) else [given]
    return any(isinstance(result, Detection) for result in results)


def detector_series(
    request: CurveRequest[Any], given: Any, y_score: Any, label: str | None, by: Any
) -> list[Series[Detection]]:
    """Return a series for each detector in `given`. Raise if an option for rows of cases is set."""
    results = request.ready_results(given, Detection, label, by)
    check_has_no_effect(next(iter(results.values())), "y_score", y_score, default=None)
    return [Series(name, result) for name, result in results.items()]


def ap_label(tr: Translator, result: Detection) -> str:
    """Return the name of a detector's average precision, with its IoU threshold or range."""
    is_coco = result.iou_threshold == "coco"
    span = tr.span(tr.plain(0.5), tr.plain(0.95)) if is_coco else tr.plain(f"{result._hit_iou:g}")
    return with_iou_type(tr, tr("AP at {} {}", tr("IoU"), span), result)


def with_iou_type(tr: Translator, name: str, result: Detection) -> str:
    """Return a number's name, with "Box" or "Mask" before it if the predictions have masks."""
    if result.iou_type == "mask":
        return tr("Mask {}", name)
    return tr("Box {}", name) if result._has_masks else name


def scope_of_boxes(tr: Translator, result: Detection | DetectionErrors) -> dict[str, str]:
    """Return notes by topic on what a detector's numbers leave out; "" where none applies."""
    notes = dict.fromkeys(["cap", "masks", "lvis"], "")
    is_of_masks = result.iou_type == "mask"
    if result.max_detections:
        most = tr.count(result.max_detections)
        if is_of_masks:
            notes["cap"] = tr("At most {} masks for each class and image", most)
        else:
            notes["cap"] = tr("At most {} boxes for each class and image", most)
    if is_of_masks:
        notes["masks"] = tr("Masks are scored, and not boxes")
    elif result._has_masks:
        notes["masks"] = tr("Boxes are scored, and not masks")
    if result._is_lvis:
        notes["lvis"] = tr("Only the classes verified in an image count there")
    return notes


def scope_sentences(tr: Translator, result: Detection | DetectionErrors) -> Iterator[str]:
    """Yield a sentence for each thing that a detector's numbers leave out."""
    for note in scope_of_boxes(tr, result).values():
        if note:
            yield tr("{}.", note)


def images_of(all_series: Iterable[Series[Any]]) -> list[ModelCases]:
    """Return how many images each detector was judged on."""
    cases = []
    for series in all_series:
        result = series.result
        if isinstance(result, DetectionErrors):
            images, objects = result.images, None
        else:
            images, objects = len(result.images), sum(result.support.values())
        sample = Sample(images, checksum=result._checksum)
        cases.append(ModelCases(series.name, sample, 0, noun="images", objects=objects))
    return cases


def matching_sentences(
    tr: Translator, result: Detection | DetectionErrors, *, is_of_ap: bool
) -> Iterator[str]:
    """Say at which IoU boxes match. Under "coco", only AP rests on more than one threshold."""
    if is_of_ap and result.iou_threshold == "coco":
        thresholds = tr.span(tr.plain(0.5), tr.plain(0.95))
        yield tr("AP is averaged over IoU thresholds of {}.", thresholds)
    elif isinstance(result, Detection):
        yield hit_sentence(tr, result._hit_iou)
    else:
        yield hit_sentence(tr, result.iou_threshold)
    yield from scope_sentences(tr, result)


def matching_statements(
    tr: Translator, result: Detection | DetectionErrors, of_counts: str = ""
) -> Iterator[Statement]:
    """Yield what the Methods say of how boxes were matched, and of the average precision.

    A plot that shows no average precision passes its own sentence on the IoU, as `of_counts`.
    """
    protocol = cited(tr("the COCO protocol"), "Lin et al., 2014")
    sentence = (
        "Predicted boxes were matched to annotated boxes by their intersection over union (IoU), "
        "following {}."
    )
    if result.iou_type == "mask":
        sentence = (
            "Instance masks were matched by the intersection over union (IoU) of their pixels,"
            " following {}."
        )
    yield Statement(Topic.DATA, tr(sentence, protocol))
    if isinstance(result, DetectionErrors):
        return  # whose own sentence gives its threshold
    iou = tr.plain(f"{result._hit_iou:g}")
    if of_counts:
        yield Statement(Topic.DETECTION_COUNTS, tr(of_counts, ONE_OF), item=iou)
        return
    thresholds = tr("at an IoU threshold of {}", iou)
    if result.iou_threshold == "coco":
        thresholds = tr(
            "as the mean over IoU thresholds of {}", tr.span(tr.plain(0.5), tr.plain(0.95))
        )
    sentence = "For each class, average precision was computed {}, with 101-point interpolation."
    yield Statement(Topic.DETECTION, tr(sentence, ONE_OF), item=thresholds)


def mean_ap_statement(tr: Translator) -> Statement:
    """Return what the Methods say of the mean over a detector's classes."""
    sentence = "Mean average precision was the unweighted mean over the classes."
    return Statement(Topic.DETECTION, tr(sentence))


def counted_boxes_sentence(tr: Translator, least_score: str, is_at_best_f1: bool) -> str:
    """Return the legend's sentence on the least score of the boxes that are counted."""
    if is_at_best_f1:
        sentence = "The confidence threshold is {}, which maximised F1 in these data."
        return tr(sentence, least_score)
    return tr("Detections with a confidence under {} are not counted.", least_score)


def hit_sentence(tr: Translator, iou_threshold: float) -> str:
    """Return the caption's sentence on the IoU that a hit needs."""
    sentence = "A correct detection matches an object of its class, with an IoU of at least {}."
    return tr(sentence, tr.plain(f"{iou_threshold:g}"))


def low_scores_note(tr: Translator, least_score: float, is_of_masks: bool = False) -> str:
    """Return the note that predictions under `least_score` do not count."""
    if is_of_masks:
        return tr("Masks with a score under {} are left out", tr.plain(least_score))
    return tr("Boxes with a score under {} are left out", tr.plain(least_score))


def class_ap_records(table: TableWriter, series: Series[Detection]) -> Iterator[Record]:
    """Yield a table row for each class's AP, and one for their mean."""
    tr = table.tr
    result = series.result
    for name in [*result.per_class, None]:
        cells = table.cell("average_precision", result.estimate(of=name), ap_label(tr, result))
        item = tr("Mean") if name is None else name
        row_name = joined_names(series.name, item)
        yield Record(row_name, None, cells, "Class", model=series.name, item=item)
