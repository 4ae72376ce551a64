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

from evalplots._canvas.fonts.files import PREFIX, keep_for, register
from evalplots._canvas.fonts.subsets import Face, face
from evalplots._canvas.text import MATH
from evalplots._canvas.theme import Style

_REGIONS = {"zh": "SC", "zh-TW": "TC", "ja": "JP", "ko": "KR"}
_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")
_WIDE = "\u2e80-\U0003ffff"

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


logging.getLogger("matplotlib.font_manager").addFilter(
    lambda record: not any(isinstance(arg, _ViewersFamily) for arg in record.args or ())
)


def keeps_text(figure: Any) -> bool:
    """Whether the figure is being saved as an SVG that names its fonts and does not hold them."""
    is_svg = figure.canvas.get_default_filetype() == "svg"
    return bool(is_svg and mpl.rcParams["svg.fonttype"] == "none")


@dataclass(frozen=True)
class UserFont:
    """What `font=` named."""

    path: str
    name: str | None  # the family, if it is an installed one
    is_cjk: bool
    is_truetype: bool

    def family(self, weight: int) -> str:
        """A name by which matplotlib finds the whole font, also in a new process."""
        alias = PREFIX + hashlib.sha256(self.path.encode()).hexdigest()[:12]
        return self.name or register(self.path, alias, weight)


def read_font(font: object) -> UserFont | None:
    if font is None:
        return None
    if not isinstance(font, str | os.PathLike):
        raise TypeError(f"font must be a family name or a path; got {type(font).__name__}.")
    text = os.fspath(font)
    if (
        isinstance(font, str)
        and Path(text).suffix.lower() not in _SUFFIXES
        and not Path(text).is_file()
    ):
        return _describe(_installed(text), text)
    path = Path(text).expanduser().resolve()
    if not path.is_file():
        raise ValueError(f"font={text!r}: there is no such file.")
    return _describe(str(path), None)


def _installed(family: str) -> str:
    try:
        return str(findfont(FontProperties(family=[family]), fallback_to_default=False))
    except ValueError:
        known = {entry.name for entry in fontManager.ttflist if not entry.name.startswith(PREFIX)}
        similar = difflib.get_close_matches(family, known, n=1)
        raise ValueError(
            f"font={family!r} is no installed family{f' (try {similar[0]!r})' if similar else ''}. "
            "Pass the path of a .ttf, .otf or .ttc file, or leave it out: CJK text needs no font."
        ) from None


def _describe(path: str, name: str | None) -> UserFont:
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
    """Of a collection: the regular face of that name, or else that region's, or else the first."""
    from fontTools.ttLib import TTCollection

    with Path(path).open("rb") as file:
        if file.read(4) != b"ttcf":
            return 0
        fonts = TTCollection(file, lazy=True).fonts
        names = [font["name"].getBestFamilyName().casefold() for font in fonts]
        weights = [font["OS/2"].usWeightClass if "OS/2" in font else 400 for font in fonts]
    named = [i for i, name in enumerate(names) if family and name == family.casefold()]
    regional = [i for i, name in enumerate(names) if name.endswith(f" {region.casefold()}")]
    return min(named or regional or [0], key=lambda i: abs(weights[i] - 400))


def _region(lang: str, characters: set[str]) -> str:
    text = "".join(characters)
    guess = "JP" if re.search("[ぁ-ヺ]", text) else "KR" if re.search("[가-힣]", text) else "SC"
    return _REGIONS.get(lang, guess)


def _serif_families(region: str) -> list[str]:
    return [*_SERIF_FAMILIES[region], f"Noto Serif CJK {region}"]


def _faces(user: UserFont | None, region: str, serif: bool, bold: bool) -> Iterable[Face]:
    from noto_cjk_sans_otc import FONT_PATH

    sources: list[tuple[str, str | None]] = [] if user is None else [(user.path, user.name)]
    if serif:
        by_weight = sorted(fontManager.ttflist, key=lambda entry: entry.weight == 400)
        installed = {
            e.name: e.fname for e in by_weight if not Path(e.fname).name.startswith(PREFIX)
        }
        sources += [(installed[n], n) for n in _serif_families(region) if n in installed][:1]
        sources += [(path, None) for path in filter(None, [installed.get("Noto Serif CJK JP")])]
    for path, name in (*sources, (str(FONT_PATH), None)):
        yield face(path, _face_index(path, name, region), bold)


def _is_serif(text: Text, families: list[str]) -> bool:
    path = next(
        filter(None, (_file_of(text.get_fontproperties(), name) for name in families)), None
    )
    return families[0] == "serif" or bool(path and _SERIF.match(get_font(path).family_name))


def keep_style(texts: Sequence[Text], style: Style) -> None:
    """Keep a style's face once its context has ended, as it has when a notebook shows a figure."""
    if not style.is_current:
        generic, face_name = style.font.get_family()[0], style.family[0]
        for text in texts:
            text.set_fontfamily([face_name if f == generic else f for f in text.get_fontfamily()])
    if style.family[0] == "STIXGeneral":  # its own line spacing is half as wide again
        for text in texts:
            if "\n" in text.get_text():
                text.set_linespacing(1.2)


def _file_of(font: FontProperties, family: str) -> str | None:
    font = font.copy()
    font.set_family(family)
    try:
        return findfont(font, fallback_to_default=False)
    except ValueError:
        return None


def _lacking(text: Text, families: list[str], characters: set[str]) -> set[str]:
    for family in families if characters else ():
        if path := _file_of(text.get_fontproperties(), family):
            font = get_font(path)
            characters = {c for c in characters if not font.get_char_index(ord(c))}
    return characters


def _weight(text: Text) -> int:
    weight = text.get_fontweight()
    return weight_dict[weight] if isinstance(weight, str) else int(weight)


class _Need(NamedTuple):
    text: Text
    families: list[str]  # its own
    lacking: set[str]  # the characters that those lack
    ours_first: bool


def apply_fonts(texts: Iterable[Text], lang: str, user: UserFont | None, for_viewer: bool) -> None:
    """Set each text's families: its own, then the user's `font=`, then ours.

    A `font=` with no CJK in it could only be meant for Latin text, so it goes first.
    """
    leads = user is not None and not user.is_cjk
    plans = []
    for text in texts:
        string = text.get_text()
        if r"\$" in string and "$" not in string.replace(r"\$", ""):
            text.set_parse_math(True)  # or the backslashes of `escape_mathtext` would show
        if (string.isascii() and not leads and not _has_ours(text)) or text.get_usetex():
            continue
        if text.get_fontproperties().get_file() is None:
            plans.append(_plan(text, user if leads else None))

    region = _region(lang, set().union(*(plan.lacking for plan in plans)))
    kinds: dict[tuple[bool, bool], list[_Need]] = {}
    for plan in plans:
        serif = bool(plan.lacking) and _is_serif(plan.text, plan.families)
        kinds.setdefault((serif, _weight(plan.text) >= 600), []).append(plan)
    for (serif, bold), own in kinds.items():
        viewers = [
            *_serif_families(region) * serif,
            f"Noto Sans {region}",
            *_SYSTEM_FAMILIES[region],
        ]
        _apply(own, _faces(user, region, serif, bold), viewers * for_viewer)


def _apply(plans: list[_Need], faces: Iterable[Face], viewers: list[str]) -> None:
    wanted = set().union(*(plan.lacking for plan in plans))
    fallbacks, named = [], []
    for source in faces if wanted else ():
        if covered := set(filter(source.covers, wanted)):
            named.append(source.family)
            fallbacks.append((source.subset(covered), covered))
        if not (wanted := wanted - covered):
            break

    for text, families, lacking, ours_first in plans:
        shares = {file: len(has & lacking) for file, has in fallbacks if has & lacking}
        # Where one font must serve the whole text, take the one that has most of it.
        files = sorted(shares, key=lambda file: -shares[file] * ours_first)
        keep_for(text, set(files))
        ours = [file.family(_weight(text)) for file in files]
        if ours and viewers:
            ours += map(_ViewersFamily, [*named, *viewers])
        # DejaVu comes with matplotlib, and has the symbols that neither font may have.
        last = ["DejaVu Sans"] if wanted & lacking and "DejaVu Sans" not in families else []
        chosen = [*ours, *families, *last] if ours_first else [*families, *ours, *last]
        if chosen != text.get_fontfamily():
            text.set_fontfamily(chosen)


def _has_ours(text: Text) -> bool:
    return any(family.startswith(PREFIX) for family in text.get_fontfamily())


def _plan(text: Text, leading: UserFont | None) -> _Need:
    families = [
        family
        for family in text.get_fontfamily()
        if not (family.startswith(PREFIX) or isinstance(family, _ViewersFamily))
    ]
    if not any(_file_of(text.get_fontproperties(), family) for family in families):
        # matplotlib falls back on its default only if it finds no family, and it would find ours.
        families.append(fontManager.defaultFamily["ttf"])
    characters = set(text.get_text()) - {"\n"}
    if leading is not None and not (leading.name or leading.is_truetype):
        return _Need(text, families, characters, True)
    if leading is not None:
        families = list(dict.fromkeys([leading.family(_weight(text)), *families]))
    unusual = {character for character in characters if not character.isascii()}
    if text.get_parse_math() and re.search(MATH, text.get_text()):
        # Mathtext reads the first family alone.
        if any(re.match(f"[{_WIDE}]", c) for c in _lacking(text, families[:1], unusual)):
            text.set_text(re.sub(MATH, _with_text_font, text.get_text()))
            return _Need(text, families, characters | {"x", "m"}, True)
        return _Need(text, families, set(), False)
    return _Need(text, families, _lacking(text, families, unusual), False)


def _with_text_font(formula: re.Match[str]) -> str:
    """Inside a formula, only \\mathregular reaches the text's own font."""
    math = re.sub(
        rf"\\text\{{([^{{}}]*[{_WIDE}][^{{}}]*)\}}",
        lambda text: r"\mathrm{" + text[1].replace(" ", r"\ ") + "}",
        formula[0],
    )
    return re.sub(
        rf"(?<!\\mathregular\{{)(?<![{_WIDE}])[{_WIDE}]+", r"{\\mathregular{\g<0>}}", math
    )
