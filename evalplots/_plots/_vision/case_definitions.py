"""What legends, Methods and tables say of a segmentation's regions and of its surface Dice."""

from collections.abc import Iterator

from evalplots._plots._shared.citations import cited
from evalplots._plots._shared.names import variables_in_prose
from evalplots._plots._shared.prose import clauses, listed
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Segmentation


def region_sentences(tr: Translator, result: Segmentation) -> Iterator[str]:
    """Say which labels each region joins, if any region joins several."""
    if all(len(labels) == 1 for labels in result._regions.values()):
        return
    names = variables_in_prose(tr, map(str, result._regions))
    regions = []
    for name, labels in zip(names, result._regions.values(), strict=True):
        phrase = "{} (label {})" if len(labels) == 1 else "{} (labels {})"
        regions.append(tr(phrase, name, listed(tr, map(str, labels))))
    yield tr("Structures were formed from the labels of the masks: {}.", clauses(tr, regions))


def surface_dice_legend(tr: Translator, result: Segmentation, unit: str | None) -> Iterator[str]:
    """Define the surface Dice in short, and give its tolerance."""
    yield tr(
        "The surface Dice of Nikolov et al. is the share of the true and predicted surfaces that"
        " lies within a tolerance of the other surface."
    )
    yield _tolerance_sentence(tr, result, unit)


def surface_dice_methods(tr: Translator, result: Segmentation, unit: str | None) -> Iterator[str]:
    """Define the surface Dice with its source, and give its tolerance."""
    sentence = (
        "The {} was the share of the true and predicted surfaces that lay within a tolerance of"
        " the other surface, with each surface element weighted by its size."
    )
    yield tr(sentence, cited(tr("surface Dice"), "Nikolov et al., 2021"))
    yield _tolerance_sentence(tr, result, unit)


def shared_tolerance(tr: Translator, result: Segmentation, unit: str | None) -> str | None:
    """Return the tolerance with its unit, or None if the classes differ in it."""
    by_tolerance = _classes_by_tolerance(tr, result, unit)
    return next(iter(by_tolerance)) if len(by_tolerance) == 1 else None


def _tolerance_sentence(tr: Translator, result: Segmentation, unit: str | None) -> str:
    """Return a sentence that gives the tolerance of all classes, or of each."""
    if tolerance := shared_tolerance(tr, result, unit):
        return tr("The tolerance was {}.", tolerance)
    of_classes = [
        tr("{} ({})", tolerance, listed(tr, names))
        for tolerance, names in _classes_by_tolerance(tr, result, unit).items()
    ]
    return tr("The tolerances were as follows: {}.", clauses(tr, of_classes))


def _classes_by_tolerance(
    tr: Translator, result: Segmentation, unit: str | None
) -> dict[str, list[str]]:
    """Return the names of the classes that have each tolerance, which is given with its unit."""
    by_tolerance: dict[str, list[str]] = {}
    for name, tolerance in result._tolerances.items():
        if tolerance is not None:
            length = _length(tr, tolerance, unit or result._unit, result._has_spacing)
            by_tolerance.setdefault(length, []).append(str(name))
    return by_tolerance


def _length(tr: Translator, length: float, unit: str | None, has_spacing: bool) -> str:
    """Return a length with its unit, if that is known. With no spacing, it is in pixels."""
    number = tr.plain(f"{length:.6g}")
    if not has_spacing:
        return tr("1 pixel") if length == 1 else tr("{} pixels", number)
    return f"{number} {unit}" if unit else number
