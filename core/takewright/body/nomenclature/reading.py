"""Reads a marker's name as a side, a site and qualifiers: `R.Knee.Medial`, `LKNI`, `GenouIntD`, `left_hip`."""

import re
import tomllib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import combinations
from pathlib import Path

import numpy as np

from takewright.arrays import Array, length
from takewright.body import rig
from takewright.names import split_name

_LONGEST, _MOST_WORDS = 48, 8  # of a name, that are read
_LEFT = "left|lft|gauche|links?|link[es][rs]?|izq|izquierd[oa]|esq|esquerd[oa]|sinistr[oa]|sx|左"
_RIGHT = "right|rgt|droite?|rechts?|rechte[rs]?|der|derech[oa]|dir|direit[oa]|destr[oa]|dx|右"
_INNER = "medial[eis]*|med|inner|inside|interne?|int|in|radial|radius|rad|thumb"
_INNER_CODES = "(kni|ani|iel|hme|fme|tam|mma|wra|rsp|stylr)$"
_CENTRE = "jc|cent(?:er|re)|joint|ctr"
_QUALIFIERS = (
    "lateral[eis]*|lat|outer|outside|out|externe?|ext|anterior|ant|posterior|post|front|back|rear|side|top|tip|mid|"
    "upper|up|high|lower|low|down|superior|sup|inferior|inf|proximal|prox|distal|dist|ulnar?|uln|wand|cluster|marker|of"
)
_AFFIX = rf"{_LEFT}|{_RIGHT}|{_INNER}|{_CENTRE}|{_QUALIFIERS}|\d"
_OBJECT = re.compile(
    "club|stick|bat|racket|racquet|raquette|puck|box|chair|wheel|wheelchair|roue|seat|dossier|table|floor|ground|"
    "forceplate|fp|treadmill|tread|pedal|pedale|bike|handle|poignee|barbell|prop|sword|rod|pole|cane|crutch|"
    "walker|block|start|target|headset|hmd|glass|glasses|camera|cam|shaft|rigid"
)
_SPELT_OUT = {"lt": "left", "rt": "right", "ft": "front", "bk": "back"}  # before another word, as in `LtFtHip`
_TWINS = {"l": "r", "r": "l", "g": "d", "d": "g"}

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Site:
    """An entry of `sites.toml`, which explains the fields."""

    name: str
    words: str
    place: Vector
    box: tuple[Vector, Vector]
    inner: Vector | None = None
    landmark: bool = False
    joint: str = ""
    segment: str = ""

    @property
    def is_sided(self) -> bool:
        """Whether it keeps clear of the body's middle, so that a name without a side leaves two places open."""
        return self.box[0][0] > 0


@cache
def _load_sites() -> tuple[Site, ...]:
    table = tomllib.loads(Path(__file__).with_name("sites.toml").read_text("utf-8"))
    return tuple(Site(name, **fields) for name, fields in table.items())


@dataclass(frozen=True)
class Meaning:
    """What a name says. Laboratories disagree, so it is evidence and no more."""

    site: Site | None = None
    side: int = 0  # 1 for left, -1 for right, 0 for the middle or unsaid
    is_inner: bool = False  # medial, or on the thumb's side of the wrist
    is_centre: bool = False  # it calls itself a joint centre
    is_object: bool = False  # it names a thing, such as a club or a chair
    strays: int = 0  # letters beside the site's word that the reading leaves unexplained

    @property
    def landmark(self) -> str:
        """The bony point: a key of `sites.toml`, with `inner_` before it for the medial or radial one; or empty."""
        if not self.site or not self.site.landmark or self.is_centre:
            return ""
        return f"inner_{self.site.name}" if self.is_inner and self.site.inner else self.site.name

    @property
    def place(self) -> Array:
        """(3,) where such a marker usually is on the template. With no side, a limb is taken to be the left."""
        assert self.site
        place = np.array(self.site.inner if self.is_inner and self.site.inner else self.site.place, float)
        return place * [self.side or self.site.is_sided, 1, 1]

    def distance(self, positions: Array) -> Array:
        """Metres from each of the template `positions` (N, 3) to the part of the body that the name allows."""
        outwards = self.side * positions[:, 0] if self.side else np.abs(positions[:, 0])
        on_left = np.c_[outwards, positions[:, 1:]]
        lowest, highest = self.site.box if self.site else ((0, -9, -9), (9, 9, 9))
        return length(on_left - np.clip(on_left, lowest, highest))

    def bone(self, part: str) -> str:
        """The rig's name for `part`, which is the site's `joint` or `segment`, on this side; or empty."""
        name = {1: "Left", -1: "Right", 0: ""}[self.side] + part
        return name if part and name in rig.INDEX else ""


def read_names(names: Sequence[str]) -> list[Meaning]:
    """One subject's names. A letter that no word explains is a side if another name differs by just that."""
    spellings = ["".join(_split_words(name)) for name in names]
    meanings = [read_name(name) for name in names]
    return [
        meaning if meaning.side else replace(meaning, side=_find_side_by_twin(spelling, spellings))
        for meaning, spelling in zip(meanings, spellings, strict=True)
    ]


def _find_side_by_twin(spelling: str, others: list[str]) -> int:
    """The side of a name whose first or last letter is all that parts it from another, as in English or French."""
    if len(spelling) < 2:
        return 0
    first, last = spelling[0], spelling[-1]
    if first in "lr" and _TWINS[first] + spelling[1:] in others:
        return 1 if first == "l" else -1
    if last in _TWINS and spelling[:-1] + _TWINS[last] in others:
        return 1 if last in "lg" else -1
    return 0


@lru_cache(maxsize=4096)
def read_name(name: str) -> Meaning:
    """The reading that explains most of the name. Words that mean nothing to us, such as a prefix, are passed over."""
    words = _split_words(name)
    if any(map(_OBJECT.fullmatch, words)):
        return Meaning(is_object=True)
    spelling = "".join(words)
    named_sites = [site for site in _load_sites() if re.search(site.words, spelling)]
    readings = []
    for start, stop in combinations(range(len(words) + 1), 2):
        # The letters of `left` and `right` spell no site, such as `ft` or `gh`.
        side_length = len(words[start]) if words[start] in ("left", "right") else 0
        for site in named_sites:
            found = _compile_pattern(site.words).fullmatch("".join(words[start:stop]))
            if found and found.start("word") >= side_length and _count_explained(found):
                readings.append((site, found))
    if not readings:
        return Meaning(side=_find_side(words, ""))
    site, found = max(readings, key=lambda reading: _count_explained(reading[1]))

    before, _, after = spelling.partition(found["word"])
    has_inner_word = re.search(_INNER, f"{before} {after}") or re.search(_INNER_CODES, spelling)
    has_inner_letter = found["lead"][1:] in ("m", "i") or after in ("m", "i")
    return Meaning(
        site,
        side=_find_side(words, found["lead"]),
        is_inner=bool(has_inner_word or has_inner_letter),
        is_centre=bool(re.search(_CENTRE, spelling)),
        strays=_count_strays(found),
    )


def _count_strays(found: re.Match[str]) -> int:
    """The letters at either end of a reading, except one that gives the side."""
    letters = len(found["lead"]) + len(found["tail"])
    return letters - 1 if found["lead"].startswith(("l", "r")) else letters


def _count_explained(found: re.Match[str]) -> float:
    """About how many letters a reading accounts for; none if it rests on a short word among stray letters."""
    word = found["word"]
    if _count_strays(found) > len(word.encode()):
        return 0
    unexplained = len(found["lead"]) + len(found["tail"])
    # A qualifier such as `back` names a site only when nothing else does.
    bonus = 0 if re.fullmatch(_AFFIX, word) else 0.1 * len(word)
    return len(found.string) - 0.8 * unexplained + bonus


def _find_side(words: list[str], lead: str) -> int:
    """From a name's words, and the stray letters that `lead` its site's word."""
    spelling = "".join(words)
    for side, side_words, prefixes, letter in ((1, _LEFT, ("left", "左"), "l"), (-1, _RIGHT, ("right", "右"), "r")):
        has_word = any(re.fullmatch(side_words, word) for word in words) or spelling.startswith(prefixes)
        has_letter = lead.startswith(letter) or words[:1] == [letter]
        if has_word or has_letter:
            return side
    letters = [word for word in words if word in ("l", "r")]
    if len(letters) != 1 or (words[-1] in letters and len(spelling) < 4):
        return 0
    return 1 if letters == ["l"] else -1


def _split_words(name: str) -> list[str]:
    """Words and numbers, in lower case and without accents."""
    letters = unicodedata.normalize("NFKD", split_name(name)[1][-_LONGEST:])
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", plain)
    words = re.findall(r"[^\W\d_]+|\d+", spaced.casefold())[:_MOST_WORDS]
    return [_SPELT_OUT.get(word, word) for word in words[:-1]] + words[-1:]


@cache
def _compile_pattern(words: str) -> re.Pattern[str]:
    """Up to two stray letters may stand at each end, as in `LFHD` and `RTHAP`."""
    lead = "(?P<lead>(?:[lrm][a-z]?|[fbtiov])??)"
    affixes = f"(?:{_AFFIX}){{0,3}}"
    tail = r"(?P<tail>[a-z]{0,2}?)\d*"
    return re.compile(f"{lead}{affixes}(?P<word>{words}){affixes}{tail}")
