"""Giving each text the fonts that its characters need."""

import difflib
import hashlib
import logging
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font, weight_dict
from matplotlib.text import Text

from evalplots._canvas.fonts.files import PREFIX, FontFile, keep_for, register
from evalplots._canvas.fonts.subsets import BOLD_WEIGHT, Face, face
from evalplots._canvas.text import MATH
from evalplots._canvas.theme import Style
from evalplots._validation import is_path

_REGIONS = {"zh": "SC", "zh-TW": "TC", "ja": "JP", "ko": "KR"}
_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")
_WIDE = "\u2e80-\U0003ffff"  # the range of CJK characters
_REGULAR_WEIGHT = 400

# What macOS and Windows come with, for an SVG whose viewer supplies the font.
_SYSTEM_FAMILIES = {
    "SC": ("PingFang SC", "Microsoft YaHei", "SimHei"),
    "TC": ("PingFang TC", "Microsoft JhengHei"),
    "JP": ("Hiragino Sans", "Yu Gothic", "Meiryo"),
    "KR": ("Apple SD Gothic Neo", "Malgun Gothic"),
}


# Song, Ming and Myeongjo faces. matplotlib 3.10 knows Noto's collection by its first face alone.
_SERIF_FAMILIES = {
    "SC": ("SimSun", "Songti SC", "STSong", "Source Han Serif SC", "Noto Serif SC"),
    "TC": ("PMingLiU", "MingLiU", "Songti TC", "Source Han Serif TC", "Noto Serif TC"),
    "JP": ("Yu Mincho", "MS Mincho", "Hiragino Mincho ProN", "Source Han Serif", "Noto Serif JP"),
    "KR": ("Batang", "AppleMyungjo", "NanumMyeongjo", "Source Han Serif K", "Noto Serif KR"),
}
_SERIF = re.compile("(?!.*Sans).*(Serif|Times|Roman|STIX|Tinos|Termes|Georgia|Cambria|Garamond)")


class _ViewersFamily(str):
    """A family for an SVG's viewer. That this machine lacks it is not worth matplotlib's log."""


_reported_families: set[str] = set()


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Whether a message of matplotlib's says something new, of a family that the user chose.

    matplotlib reports a missing family each time that it measures or draws a text.
    """
    arguments = tuple(record.args or ())
    if any(isinstance(argument, _ViewersFamily) for argument in arguments):
        return False
    if not (arguments and "not found" in str(record.msg)):
        return True
    family = str(arguments[0]).strip("[']")  # it is named alone or in a list
    is_new = family not in _reported_families
    _reported_families.add(family)
    return is_new


logging.getLogger("matplotlib.font_manager").addFilter(_is_worth_logging)


def keeps_text(figure: Any) -> bool:
    """Whether the figure is being saved as an SVG that names its fonts and does not hold them."""
    is_svg = figure.canvas.get_default_filetype() == "svg"
    return bool(is_svg and mpl.rcParams["svg.fonttype"] == "none")


@dataclass(frozen=True)
class UserFont:
    """The font that the user named with `font=`."""

    path: str
    name: str | None  # the family, if it is an installed one
    is_cjk: bool
    is_truetype: bool

    def family(self, weight: int) -> str:
        """A name by which matplotlib finds the whole font, also in a new process."""
        if self.name:
            return self.name
        alias = PREFIX + hashlib.sha256(self.path.encode()).hexdigest()[:12]
        return register(self.path, alias, weight)


def read_font(font: object) -> UserFont | None:
    """Check `font=`, which is an installed family, a font file or None, and describe the font."""
    if font is None:
        return None
    if not is_path(font):
        raise TypeError(f"font must be a family name or a path; got {type(font).__name__}.")
    text = os.fspath(font)
    has_font_suffix = Path(text).suffix.lower() in _SUFFIXES
    if isinstance(font, str) and not has_font_suffix and not Path(text).is_file():
        return _describe(_installed(text), text)
    path = Path(text).expanduser().resolve()
    if not path.is_file():
        raise ValueError(f"font={text!r}: there is no such file.")
    return _describe(str(path), None)


def _installed(family: str) -> str:
    """The file of an installed family. If there is none, the ValueError suggests a similar name."""
    try:
        return str(findfont(FontProperties(family=[family]), fallback_to_default=False))
    except ValueError:
        known = {entry.name for entry in fontManager.ttflist if not entry.name.startswith(PREFIX)}
        similar = difflib.get_close_matches(family, known, n=1)
        hint = f" (try {similar[0]!r})" if similar else ""
        raise ValueError(
            f"font={family!r} is no installed family{hint}. "
            "Pass the path of a .ttf, .otf or .ttc file, or leave it out: CJK text needs no font."
        ) from None


def _describe(path: str, name: str | None) -> UserFont:
    """Open a font file to see what kind it is. `name` is its family, if it is installed."""
    try:
        font = get_font(path)
    except (OSError, RuntimeError) as error:
        raise ValueError(f"font={path!r} is not a .ttf, .otf or .ttc font: {error}") from None
    is_cjk = any(font.get_char_index(ord(character)) for character in "中一あ한")
    with Path(path).open("rb") as file:
        is_truetype = file.read(4) in (b"\0\1\0\0", b"true")
    return UserFont(path, name, is_cjk, is_truetype)


@lru_cache
def _face_index(path: str, family: str | None, region: str) -> int:
    """Which face of a font collection to use; 0 for a file with only one.

    It is the most regular one of that `family`, or else of that `region`, or else the first.
    """
    from fontTools.ttLib import TTCollection

    with Path(path).open("rb") as file:
        if file.read(4) != b"ttcf":
            return 0
        fonts = TTCollection(file, lazy=True).fonts
        names = [font["name"].getBestFamilyName().casefold() for font in fonts]
        weights = [
            font["OS/2"].usWeightClass if "OS/2" in font else _REGULAR_WEIGHT for font in fonts
        ]
    named = [i for i, name in enumerate(names) if family and name == family.casefold()]
    regional = [i for i, name in enumerate(names) if name.endswith(f" {region.casefold()}")]
    candidates = named or regional
    return min(candidates, key=lambda i: abs(weights[i] - _REGULAR_WEIGHT), default=0)


def _region(lang: str, characters: set[str]) -> str:
    """The region whose CJK glyph forms to use: the language's, or one guessed from the script."""
    if lang in _REGIONS:
        return _REGIONS[lang]
    text = "".join(characters)
    if re.search("[ぁ-ヺ]", text):  # kana
        return "JP"
    if re.search("[가-힣]", text):  # Hangul
        return "KR"
    return "SC"


def _serif_families(region: str) -> list[str]:
    """The names of a region's serif CJK families, in order of preference."""
    return [*_SERIF_FAMILIES[region], f"Noto Serif CJK {region}"]


class _FontSource(NamedTuple):
    """A font file, and the family to take from it if it is a collection."""

    path: str
    family: str | None


def _faces(user: UserFont | None, region: str, serif: bool, bold: bool) -> Iterable[Face]:
    """Yield the faces to take missing characters from: the user's, serif ones, then Noto Sans."""
    from noto_cjk_sans_otc import FONT_PATH

    sources = []
    if user is not None:
        sources.append(_FontSource(user.path, user.name))
    if serif:
        sources += _installed_serifs(region)
    sources.append(_FontSource(str(FONT_PATH), None))
    for path, family in sources:
        yield face(path, _face_index(path, family, region), bold)


def _installed_serifs(region: str) -> list[_FontSource]:
    """The region's best serif CJK font and then Noto's serif collection, if they are installed."""
    # The regular weight comes last, and so replaces the other files of its family.
    entries = sorted(fontManager.ttflist, key=lambda entry: entry.weight == _REGULAR_WEIGHT)
    paths = {
        entry.name: entry.fname
        for entry in entries
        if not Path(entry.fname).name.startswith(PREFIX)
    }
    sources = []
    for family in _serif_families(region):
        if family in paths:
            sources.append(_FontSource(paths[family], family))
            break
    if collection := paths.get("Noto Serif CJK JP"):
        sources.append(_FontSource(collection, None))
    return sources


def _is_serif(text: Text, families: list[str]) -> bool:
    """Whether a text in these families has serifs, going by the first installed one's name."""
    if families[0] == "serif":
        return True
    for family in families:
        if path := _file_of(text.get_fontproperties(), family):
            return bool(_SERIF.match(get_font(path).family_name))
    return False


def keep_style(texts: Sequence[Text], style: Style) -> None:
    """Make texts keep the face that the style's generic family stood for when they were plotted.

    A style context has often ended by the time of drawing, as when a notebook shows a figure.
    """
    if not style.is_current:
        generic = style.font.get_family()[0]
        face_name = style.family[0]
        for text in texts:
            families = text.get_fontfamily()
            text.set_fontfamily([face_name if name == generic else name for name in families])
    if style.family[0] == "STIXGeneral":  # its own line spacing is half as wide again
        for text in texts:
            if "\n" in text.get_text():
                text.set_linespacing(1.2)


def _file_of(font: FontProperties, family: str) -> str | None:
    """The file that matplotlib finds for `font` in this family; None if it is not installed."""
    font = font.copy()
    font.set_family(family)
    try:
        return findfont(font, fallback_to_default=False)
    except ValueError:
        return None


def _lacking(text: Text, families: list[str], characters: set[str]) -> set[str]:
    """The characters that none of the families has, in the text's weight and style."""
    if not characters:
        return characters
    for family in families:
        if path := _file_of(text.get_fontproperties(), family):
            font = get_font(path)
            characters = {char for char in characters if not font.get_char_index(ord(char))}
    return characters


def _weight(text: Text) -> int:
    """The text's font weight as a number, such as 700 for "bold"."""
    weight = text.get_fontweight()
    return weight_dict[weight] if isinstance(weight, str) else int(weight)


class _Need(NamedTuple):
    """What one text needs from fallback fonts."""

    text: Text
    families: list[str]  # those that it has without ours
    lacking: set[str]  # the characters that our subsets must supply
    ours_first: bool  # whether our subsets go before `families`


def apply_fonts(texts: Iterable[Text], lang: str, user: UserFont | None, for_viewer: bool) -> None:
    """Set each text's families: its own, then the user's `font=`, then ours.

    A `font=` with no CJK in it could only be meant for Latin text, so it goes first.
    `for_viewer` adds common system families, for an SVG whose viewer supplies the fonts.
    """
    latin_font = user if user is not None and not user.is_cjk else None
    needs = []
    for text in texts:
        string = text.get_text()
        if r"\$" in string and "$" not in string.replace(r"\$", ""):
            text.set_parse_math(True)  # or the backslashes of `escape_mathtext` would show
        if string.isascii() and latin_font is None and not _has_ours(text):
            continue
        if not text.get_usetex() and text.get_fontproperties().get_file() is None:
            needs.append(_need_of(text, latin_font))

    region = _region(lang, _all_lacking(needs))
    by_look: dict[tuple[bool, bool], list[_Need]] = {}
    for need in needs:
        serif = bool(need.lacking) and _is_serif(need.text, need.families)
        bold = _weight(need.text) >= BOLD_WEIGHT
        by_look.setdefault((serif, bold), []).append(need)
    for (serif, bold), group in by_look.items():
        viewer_families = _viewer_families(region, serif) if for_viewer else []
        _meet_needs(group, _faces(user, region, serif, bold), viewer_families)


def _all_lacking(needs: list[_Need]) -> set[str]:
    """The characters that any of the texts lacks."""
    return set().union(*(need.lacking for need in needs))


def _viewer_families(region: str, serif: bool) -> list[str]:
    """The CJK families that the viewer of an SVG is likely to have, in order of preference."""
    sans = [f"Noto Sans {region}", *_SYSTEM_FAMILIES[region]]
    return _serif_families(region) + sans if serif else sans


class _Subset(NamedTuple):
    """A font that we made to supply some characters."""

    file: FontFile
    characters: set[str]
    source_family: str  # of the face that it was cut from


def _make_subsets(characters: set[str], faces: Iterable[Face]) -> list[_Subset]:
    """Subsets that take each character from the first face that has it, if any does."""
    if not characters:
        return []
    subsets = []
    for source in faces:
        covered = {character for character in characters if source.covers(character)}
        if covered:
            subsets.append(_Subset(source.subset(covered), covered, source.family))
        characters = characters - covered
        if not characters:
            break
    return subsets


def _meet_needs(needs: list[_Need], faces: Iterable[Face], viewer_families: list[str]) -> None:
    """Cut the lacking characters from `faces`, and add those subsets to each text's families."""
    all_lacking = _all_lacking(needs)
    subsets = _make_subsets(all_lacking, faces)
    uncovered = all_lacking.difference(*(subset.characters for subset in subsets))
    source_families = [subset.source_family for subset in subsets]

    for text, families, lacking, ours_first in needs:
        n_supplied = {subset.file: len(subset.characters & lacking) for subset in subsets}
        files = [file for file, count in n_supplied.items() if count]
        if ours_first:
            # Where one font must serve the whole text, take the one that has most of it.
            files.sort(key=lambda file: -n_supplied[file])
        keep_for(text, set(files))
        ours = [file.family(_weight(text)) for file in files]
        if ours and viewer_families:
            ours += [_ViewersFamily(name) for name in source_families + viewer_families]

        chosen = ours + families if ours_first else families + ours
        # DejaVu comes with matplotlib, and has the symbols that neither font may have.
        if uncovered & lacking and "DejaVu Sans" not in families:
            chosen.append("DejaVu Sans")
        if chosen != text.get_fontfamily():
            text.set_fontfamily(chosen)


def _has_ours(text: Text) -> bool:
    """Whether the text's families include a font that we registered."""
    return any(family.startswith(PREFIX) for family in text.get_fontfamily())


def _need_of(text: Text, latin_font: UserFont | None) -> _Need:
    """Work out which characters a text needs from us. `latin_font` goes before its families.

    If the text has both a formula and CJK, the formula is rewritten to use the text's font.
    """
    families = _original_families(text)
    characters = set(text.get_text()) - {"\n"}
    if latin_font is not None:
        if not (latin_font.name or latin_font.is_truetype):
            # Such a file cannot be embedded as it is, so a subset of it sets the whole text.
            return _Need(text, families, characters, ours_first=True)
        families = list(dict.fromkeys([latin_font.family(_weight(text)), *families]))

    non_ascii = {character for character in characters if not character.isascii()}
    has_formula = text.get_parse_math() and re.search(MATH, text.get_text())
    if not has_formula:
        return _Need(text, families, _lacking(text, families, non_ascii), ours_first=False)

    # Mathtext reads the first family alone, and measures its "x" and "m".
    lacking = _lacking(text, families[:1], non_ascii)
    if any(re.match(f"[{_WIDE}]", character) for character in lacking):
        text.set_text(re.sub(MATH, _with_text_font, text.get_text()))
        return _Need(text, families, characters | {"x", "m"}, ours_first=True)
    return _Need(text, families, set(), ours_first=False)


def _original_families(text: Text) -> list[str]:
    """The text's families without those that we added, of which at least one is installed."""
    families = [
        family
        for family in text.get_fontfamily()
        if not (family.startswith(PREFIX) or isinstance(family, _ViewersFamily))
    ]
    if not any(_file_of(text.get_fontproperties(), family) for family in families):
        # matplotlib falls back on its default only if it finds no family, and it would find ours.
        families.append(fontManager.defaultFamily["ttf"])
    return families


def _with_text_font(formula: re.Match[str]) -> str:
    """The formula with its CJK in \\mathregular, which alone reaches the text's own font."""

    def as_mathrm(command: re.Match[str]) -> str:
        return r"\mathrm{" + command[1].replace(" ", r"\ ") + "}"

    text_command_with_cjk = rf"\\text\{{([^{{}}]*[{_WIDE}][^{{}}]*)\}}"
    unwrapped_cjk = rf"(?<!\\mathregular\{{)(?<![{_WIDE}])[{_WIDE}]+"
    math = re.sub(text_command_with_cjk, as_mathrm, formula[0])
    return re.sub(unwrapped_cjk, r"{\\mathregular{\g<0>}}", math)
