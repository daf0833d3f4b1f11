"""Reads a marker's name as a side, a site and qualifiers: `R.Knee.Medial`, `LKNI`, `GenouIntD`, `left_hip`."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import combinations

import numpy as np

from takewright.arrays import Array, length
from takewright.body import rig
from takewright.body.nomenclature.sites import Site, sites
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
    "club|stick|bat|racket|racquet|raquette|puck|box|chair|wheel|roue|seat|dossier|table|floor|ground|forceplate|fp|"
    "treadmill|tread|pedal|pedale|bike|handle|poignee|barbell|prop|sword|rod|pole|cane|crutch|walker|block|start|"
    "target|headset|hmd|glass|glasses|camera|cam|shaft|rigid"
)
_TWINS = {"l": "r", "r": "l", "g": "d", "d": "g"}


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
        return "inner_" * bool(self.is_inner and self.site.inner) + self.site.name

    @property
    def place(self) -> Array:
        """(3,) where such a marker usually is on the template. With no side, a limb is taken to be the left."""
        assert self.site
        place = np.array(self.site.inner if self.is_inner and self.site.inner else self.site.place, float)
        return place * [self.side or self.site.is_sided, 1, 1]

    def distance(self, places: Array) -> Array:
        """Metres from each of `places` (N, 3) to the part of the template that the name allows."""
        folded = np.c_[self.side * places[:, 0] if self.side else np.abs(places[:, 0]), places[:, 1:]]
        lowest, highest = self.site.box if self.site else ((0, -9, -9), (9, 9, 9))
        return length(folded - np.clip(folded, lowest, highest))

    def bone(self, part: str) -> str:
        """The rig's name for `part`, which is the site's `joint` or `segment`, on this side; or empty."""
        name = {1: "Left", -1: "Right", 0: ""}[self.side] + part
        return name if part and name in rig.INDEX else ""


def read_names(names: Sequence[str]) -> list[Meaning]:
    """One subject's names. A letter that no word explains is a side if another name differs by just that."""
    spelled = {"".join(_tokens(name)) for name in names}
    meanings = []
    for name in names:
        meaning, flat = read_name(name), "".join(_tokens(name))
        for at, letters in ((0, "lr"), (len(flat) - 1, "lrgd")) if len(flat) > 1 and not meaning.side else ():
            if flat[at] in letters and flat[:at] + _TWINS[flat[at]] + flat[at + 1 :] in spelled:
                meaning = replace(meaning, side=1 if flat[at] in "lg" else -1)
                break
        meanings.append(meaning)
    return meanings


@lru_cache(maxsize=4096)
def read_name(name: str) -> Meaning:
    """The reading that explains most of the name. Words that mean nothing to us, such as a prefix, are passed over."""
    tokens = _tokens(name)
    if any(map(_OBJECT.fullmatch, tokens)):
        return Meaning(is_object=True)
    flat, runs = "".join(tokens), map("".join, (tokens[a:b] for a, b in combinations(range(len(tokens) + 1), 2)))
    named = [site for site in sites() if re.search(site.words, flat)]
    readings = [(site, found) for run in runs for site in named if (found := _pattern(site.words).fullmatch(run))]
    site, found = max(readings, key=lambda reading: _explained(reading[1]), default=(None, None))
    if found is None or not _explained(found):
        return Meaning(side=_side(tokens, ""))
    before, _, after = flat.partition(found["word"])
    is_inner = bool(re.search(_INNER, f"{before} {after}") or re.search(_INNER_CODES, flat))
    is_inner |= bool({found["lead"][1:], after} & {"m", "i"})
    side, is_centre = _side(tokens, found["lead"]), bool(re.search(_CENTRE, flat))
    return Meaning(site, side, is_inner, is_centre, strays=_strays(found))


def _strays(found: re.Match[str]) -> int:
    return len(found["lead"]) + len(found["tail"]) - found["lead"].startswith(("l", "r"))


def _explained(found: re.Match[str]) -> float:
    """About how many letters a reading accounts for; none if it rests on a short word among stray letters."""
    word, strays = found["word"], len(found["lead"]) + len(found["tail"])
    if _strays(found) > len(word.encode()):
        return 0
    # A qualifier such as `back` names a site only when nothing else does.
    return len(found.string) - 0.8 * strays + (0 if re.fullmatch(_AFFIX, word) else 0.1 * len(word))


def _side(tokens: list[str], lead: str) -> int:
    flat = "".join(tokens)
    for side, words, letter in ((1, _LEFT, "l"), (-1, _RIGHT, "r")):
        if any(re.fullmatch(words, token) for token in tokens) or re.match("left|左" if side > 0 else "right|右", flat):
            return side
        if lead.startswith(letter) or tokens[:1] == [letter]:
            return side
    letters = [token for token in tokens if token in ("l", "r")]
    return 0 if len(letters) != 1 or (tokens[-1] in letters and len(flat) < 4) else 1 if letters == ["l"] else -1


def _tokens(name: str) -> list[str]:
    """Words and numbers, in lower case and without accents."""
    letters = unicodedata.normalize("NFKD", split_name(name)[1][-_LONGEST:])
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", plain)
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())[:_MOST_WORDS]


@cache
def _pattern(words: str) -> re.Pattern[str]:
    """Up to two stray letters may stand at each end, as in `LFHD` and `RTHAP`."""
    lead, affixes, tail = "(?P<lead>(?:[lrm][a-z]?|[fbtiov])??)", f"(?:{_AFFIX}){{0,3}}", r"(?P<tail>[a-z]{0,2}?)\d*"
    return re.compile(f"{lead}{affixes}(?P<word>{words}){affixes}{tail}")
