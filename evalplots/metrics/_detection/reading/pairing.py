"""Which of the truth's images each image of the predictions is."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from evalplots._inputs.labels import key_of
from evalplots._typing import Array
from evalplots._validation import check_choice, listing
from evalplots.metrics._detection.reading.sources import Image, Source, plain_id

_PAIR_BY = ("id", "name", "position")
UNPAIRED = -1
_AMBIGUOUS = -2


class Pairing(NamedTuple):
    """Which true image each predicted image is, and how that was decided."""

    way: str  # one of _PAIR_BY, or "mapping"
    partners: Array  # for each image of the predictions, its place in the truth, or under 0

    @property
    def unpaired(self) -> Array:
        """The positions of the predicted images that have no single partner."""
        return np.flatnonzero(self.partners < 0)


def possible_pairings(true: Source, pred: Source) -> dict[str, Pairing]:
    """Each way of pairing that the two sides allow."""
    partners = {}
    if all(None not in side.ids for side in (true, pred)):
        partners["id"] = _by_id(true, pred)
    images = [*true.images, *pred.images]
    are_only_numbered = all(image.file is None and isinstance(image.id, int) for image in images)
    if "id" in partners and are_only_numbered:
        partners["name"] = partners["id"]  # numbers have no other spelling
    elif all(image.file or image.id is not None for image in images):
        partners["name"] = _by_name(true, pred)
    if pred.kind == "dicts" and len(true.images) == len(pred.images):
        partners["position"] = list(range(len(true.images)))
    return {
        pair_by: Pairing(pair_by, np.array(places, np.intp)) for pair_by, places in partners.items()
    }


def given_pairing(
    true: Source, pred: Source, pairings: dict[str, Pairing], pair_by: Any
) -> Pairing:
    """The pairing that `pair_by=` asks for."""
    if isinstance(pair_by, Mapping):
        return _by_mapping(true, pred, pair_by)
    check_choice("pair_by, if no mapping,", pair_by, _PAIR_BY)
    if pair_by not in pairings:
        needs = {
            "id": "an 'image_id' for every image",
            "name": "a 'file_name' for every image",
            "position": "a dict of predictions for each image of the truth",
        }
        raise ValueError(f"pair_by={pair_by!r} needs {needs[pair_by]}.")
    return pairings[pair_by]


def usual_pairing(true: Source, pred: Source, pairings: dict[str, Pairing]) -> Pairing:
    """The pairing that the two sides themselves point to."""
    if true.kind == pred.kind == "dicts":
        return _usual_for_dicts(true, pred, pairings)
    if not pairings.keys() & {"id", "name"}:
        raise ValueError(
            "To pair with files, each dict needs an 'image_id' or a 'file_name' of its own. If "
            "the dicts are in the order of the truth's images, pass pair_by='position'."
        )
    if "YOLO" in (true.kind, pred.kind):  # whose ids are only names
        preferred = ["name"]
    elif _have_files(true, pred):
        preferred = ["name", "id"]
    else:
        preferred = ["id", "name"]
    # One way must serve for all: ids 1, 2, … and files 2.jpg, 1.jpg, … are never mixed.
    candidates = [pairings[pair_by] for pair_by in preferred if pair_by in pairings]
    return min(candidates, key=lambda pairing: len(pairing.unpaired))


def _have_files(true: Source, pred: Source) -> bool:
    """Whether every image on both sides names its file."""
    return all(image.file for side in (true, pred) for image in side.images)


def _usual_for_dicts(true: Source, pred: Source, pairings: dict[str, Pairing]) -> Pairing:
    """Pair two lists of dicts by id if they have ids, else by file name, else by position."""
    have_ids = [set(side.ids) != {None} for side in (true, pred)]
    are_batch_ids = true.ids == pred.ids and len(set(true.ids)) < len(true.ids)
    if all(have_ids) and not are_batch_ids:
        for name, side in (("true", true), ("pred", pred)):
            _check_ids_of_dicts(side.ids, name)
        return pairings["id"]
    if _have_files(true, pred) and _is_one_to_one(pairings["name"]):
        return pairings["name"]
    if "position" not in pairings:
        raise ValueError(
            f"true has {len(true.images)} images and pred {len(pred.images)}. Pass both for "
            "each, or give every image an 'image_id'."
        )
    return pairings["position"]


def _check_ids_of_dicts(ids: list[Any], name: str) -> None:
    """Refuse image ids that are missing or repeated on the side called `name`."""
    if None in ids:
        raise ValueError(f"{name}[{ids.index(None)}] has no 'image_id', though other images do.")
    repeated = [image_id for image_id, count in Counter(ids).items() if count > 1]
    if repeated:
        raise ValueError(f"{name} has the image_id {repeated[0]!r} more than once.")


def _is_one_to_one(pairing: Pairing) -> bool:
    """Whether every predicted image has a partner that no other one shares."""
    return not len(pairing.unpaired) and len(set(pairing.partners)) == len(pairing.partners)


def shifted(true: Source, pairing: Pairing, step: int) -> Pairing:
    """The pairing in which each partner is `step` places further on among the truth's images."""
    keys = [plain_id(key) for key in keys_of(true)]
    order = np.arange(len(keys))
    if pairing.way != "position" and all(isinstance(key, int) for key in keys):
        order = np.argsort(keys)
    neighbours = np.empty(len(keys), np.intp)
    neighbours[order] = np.roll(order, -step)
    partners = pairing.partners.copy()
    partners[partners >= 0] = neighbours[partners[partners >= 0]]
    return Pairing("mapping", partners)


def keys_of(source: Source) -> list[Any]:
    """What tells a source's images apart: their ids, or else their positions."""
    ids = source.ids
    if None in ids or len(set(ids)) < len(ids):
        return list(range(len(ids)))
    return ids


def _index(spellings: Iterable[Iterable[Any]]) -> dict[Any, int]:
    """Each image's place under each of its spellings, unless two images share that one."""
    places: dict[Any, int] = {}
    for place, of_one_image in enumerate(spellings):
        for spelling in of_one_image:
            if places.setdefault(spelling, place) != place:
                places[spelling] = _AMBIGUOUS
    return places


def _look_up(places: dict[Any, int], spellings: Iterable[Any]) -> int:
    """Return the place of the first of `spellings` that is in the index, or UNPAIRED."""
    return next((places[spelling] for spelling in spellings if spelling in places), UNPAIRED)


def _id_spellings(image_id: Any) -> list[Any]:
    """Return the keys under which an id is looked up: as typed, then in its plain spelling."""
    return [("as typed", key_of(image_id)), plain_id(image_id)]


def _by_id(true: Source, pred: Source) -> list[int]:
    """Return each predicted image's place in the truth, by its id; negative if it has none."""
    places = _index(map(_id_spellings, true.ids))
    return [_look_up(places, _id_spellings(image_id)) for image_id in pred.ids]


def _name_of(image: Image) -> str | None:
    """Return an image's file name with forward slashes, or else its id, which may be one."""
    name = image.file or image.id
    return None if name is None else key_of(str(name)).replace("\\", "/")


def _name_spellings(image: Image) -> Iterator[Any]:
    """Yield an image's names from its whole path to its stem, with and without the extension."""
    name = str(_name_of(image))
    folders = name.split("/")
    for start in range(len(folders)):
        ending = "/".join(folders[start:])
        yield ending
        yield _without_extension(ending, is_file=image.file is not None)
    yield plain_id(_without_extension(folders[-1], is_file=image.file is not None))


def _without_extension(name: str, *, is_file: bool) -> str:
    """Cut a file extension off a name.

    A stem may have dots of its own, as Roboflow's do, so only a short ending is cut. Unless the
    name is known to be a file's, that ending must be all letters.
    """
    stem, extension = posixpath.splitext(name)
    is_extension = re.fullmatch(r"\.[A-Za-z][A-Za-z0-9]{1,3}", extension)
    return stem if is_extension and (is_file or extension[1:].isalpha()) else name


def stem_of(image: Image) -> str:
    """Return an image's name without its folders and extension."""
    return _without_extension(str(_name_of(image)).rpartition("/")[2], is_file=bool(image.file))


def _by_name(true: Source, pred: Source) -> list[int]:
    """Return each predicted image's place in the truth, by its name; negative if it has none."""
    places = _index(map(_name_spellings, true.images))
    return [_look_up(places, _name_spellings(image)) for image in pred.images]


def _by_mapping(true: Source, pred: Source, mapping: Mapping[Any, Any]) -> Pairing:
    """Pair the images by the user's mapping of predicted images to true ones."""
    partner_of = {plain_id(pred_key): true_key for pred_key, true_key in mapping.items()}
    places = _index(map(_id_spellings, keys_of(true)))
    partners = []
    for key in keys_of(pred):
        if plain_id(key) not in partner_of:
            raise ValueError(f"pair_by= lacks the image {key!r}, which pred has.")
        partner = partner_of[plain_id(key)]
        partners.append(_look_up(places, _id_spellings(partner)))
        if partners[-1] < 0:
            raise ValueError(
                f"pair_by= gives the image {partner!r}, which true "
                f"({listing(keys_of(true), 3)}) lacks."
            )
    return Pairing("mapping", np.array(partners, np.intp))


def check_pairing(true: Source, pred: Source, pairing: Pairing) -> None:
    """Refuse images that have no partner, or the same one.

    Only YOLO's labels may lack an image, since one with no objects needs no file there.
    """
    keys, partners = keys_of(pred), pairing.partners
    if (partners == _AMBIGUOUS).any():
        key = keys[int(np.argmax(partners == _AMBIGUOUS))]
        raise ValueError(
            f"Several of true's images share the name of pred's {key!r}, so it cannot pair with "
            "one. Pass the folder of one split, or a mapping of pred's images to true's as "
            "pair_by=."
        )
    unpaired = pairing.unpaired
    may_be_unlabelled = true.kind == "YOLO" and true.pictures is None
    if len(unpaired) and not (may_be_unlabelled and len(unpaired) < len(keys)):
        _refuse_unpaired(true, pred, unpaired)
    repeated = [place for place, count in Counter(partners[partners >= 0]).items() if count > 1]
    if repeated and pred.kind != "COCO":  # whose results may spell one id in two ways
        twins = [keys[place] for place in np.flatnonzero(partners == repeated[0])]
        raise ValueError(
            f"pred's images {listing(twins)} both pair with true's {keys_of(true)[repeated[0]]!r}."
        )


def _refuse_unpaired(true: Source, pred: Source, unpaired: Array) -> None:
    """Raise an error that names the first predicted image that the truth lacks."""
    keys = keys_of(pred)
    boxes = np.flatnonzero(pred.image == unpaired[0])
    where = pred.place(int(boxes[0])) if len(boxes) and pred.kind != "dicts" else "pred"
    if true.kind == "dicts":
        advice = "For an image with no objects, pass a dict with no boxes."
    else:
        advice = (
            "Pass both sides of one split. If the images are only named in another way, pass a "
            "mapping of pred's to true's as pair_by=."
        )
    raise ValueError(
        f"{where} has the image {keys[unpaired[0]]!r}, which true ({listing(keys_of(true), 3)}) "
        f"lacks. So do {len(unpaired)} of pred's {len(keys)} images in all. {advice}"
    )
