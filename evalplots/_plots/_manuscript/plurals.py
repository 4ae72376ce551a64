"""The English sentences that change where several panels or rows share them."""

_PLURAL_OPENINGS = {
    "The P value is for the comparison with ": "P values are for comparisons with ",
    "The P value compares ": "P values compare ",
    "The P value is ": "P values are ",
    "The key gives ": "Keys give ",
    "The curve is ": "Each curve is ",
    "The histogram shows ": "Each histogram shows ",
    "The thick line is a LOWESS curve": "Thick lines are LOWESS curves",
    "Numbers at risk are given below the plot": "Numbers at risk are given below the plots",
}


def in_plural(sentence: str) -> str:
    """Return a sentence in the plural, if each panel has one of what it is about."""
    for singular, plural in _PLURAL_OPENINGS.items():
        if sentence.startswith(singular):
            return plural + sentence.removeprefix(singular)
    return sentence
