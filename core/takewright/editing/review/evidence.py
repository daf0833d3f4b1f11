"""What the finders of problems share about one session."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from takewright.editing import masks
from takewright.editing.review.rigidity import Rigidity
from takewright.editing.session import Session
from takewright.findings import Finding, Fix
from takewright.maths.series import frames_in
from takewright.names import join_name, split_name
from takewright.review.body_parts import PARTS, parts_of
from takewright.review.settings import SETTINGS


class Evidence:
    """Every array is blank outside the frames that are solved."""

    def __init__(self, session: Session) -> None:
        take, span = session.take, masks.reviewed_span(session)
        self.session, self.rate, self.names, self.owners = session, session.rate, take.names, take.owners
        self.pause = frames_in(SETTINGS.pause, self.rate)
        self.parts = parts_of(take.markers)
        self.reviewed = np.zeros((session.span.stop, 1), bool)
        self.reviewed[span] = True
        self.measured = masks.measured(session) & self.reviewed
        self.residuals_mm = masks.residuals_mm(session)
        self.points = session.points(session.span).astype(np.float32, copy=False)  # of the measured samples
        if session.repairs is not None or span != session.span:
            self.points[~self.measured] = np.nan

    @cached_property
    def rigidity(self) -> Rigidity:
        return Rigidity(self.points, self.owners, masks.reviewed_span(self.session))

    def share_owner(self, one: int, other: int) -> bool:
        return self.owners[one] == self.owners[other]

    def share_part(self, one: int, other: int) -> bool:
        return self.share_owner(one, other) and self.parts[one] == self.parts[other]

    def problem(
        self,
        kind: str,
        markers: Sequence[int],
        span: slice,
        text: str,
        error: float,
        fix: Fix,
        frame: int | None = None,
    ) -> Finding:
        start, stop, names = int(span.start), int(span.stop), tuple(self.names[one] for one in markers)
        frame, harm = (
            (start + stop) // 2 if frame is None else int(frame),
            SETTINGS.harm(error, stop - start, self.rate),
        )
        return Finding(kind.lower(), "good", text, start, stop, names, frame, 0, harm, fix, self._title(markers))

    def _title(self, markers: Sequence[int]) -> str:
        owner, names = self.owners[markers[0]], [self.names[one] for one in markers]
        if len(markers) <= 2:
            return ", ".join(
                names[:1] + [split_name(name)[1] if self.share_owner(*markers) else name for name in names[1:]]
            )
        parts = {self.parts[one] for one in markers}
        return join_name(
            owner, f"{PARTS[parts.pop()]} ({len(markers)})" if len(parts) == 1 else f"{len(markers)} markers"
        )
