"""Finds a problem again among many, although an edit may have moved its ends."""

from collections import defaultdict
from collections.abc import Iterable

from takewright.findings import Finding

_BLOCK = 256  # frames


class Lookup:
    """Of two problems that are alike, each holds the other's middle. So only those near that frame are compared."""

    def __init__(self, problems: Iterable[Finding]) -> None:
        self._by_block: dict[int, list[Finding]] = defaultdict(list)
        for problem in problems:
            for block in range((problem.start or 0) // _BLOCK, (problem.stop or 0) // _BLOCK + 1):
                self._by_block[block].append(problem)

    def find(self, wanted: Finding) -> Finding | None:
        middle = ((wanted.start or 0) + (wanted.stop or 0)) // 2
        return next((one for one in self._by_block.get(middle // _BLOCK, ()) if wanted.is_like(one)), None)
