"""The result of a repair that is shown and not yet applied. It is no part of the .blend, nor of undo."""

from typing import ClassVar

from takewright.editing.session import Session
from takewright.worker.requests.base import MarkerEdit
from takewright.worker.requests.repairs import Proposal


class Preview:
    kind = ""  # of the repair that is being previewed
    made_for: ClassVar[tuple[Session, MarkerEdit] | None] = None
    proposal: ClassVar[Proposal | None] = None
    summary = ""

    @classmethod
    def of(cls, session: Session) -> Proposal | None:
        return cls.proposal if cls.made_for and cls.made_for[0] is session else None

    @classmethod
    def clear(cls, kind: str = "") -> None:
        cls.kind, cls.made_for, cls.proposal, cls.summary = kind, None, None, ""
