"""The worker process. It holds one session, and answers a call for each line on its standard input."""

import sys
import time
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from takewright.baking.keys import find_changed_keys
from takewright.baking.rigs import Rig
from takewright.editing import archive
from takewright.editing.reviewing import with_review
from takewright.editing.session import Session, split_summary
from takewright.errors import TakewrightError
from takewright.runtime.devices import device_used, use_device
from takewright.runtime.memory import release_free_memory, share_one_heap
from takewright.runtime.networks import SOLVING_GRAPHS, preload
from takewright.runtime.progress import Progress
from takewright.worker.messages import NO_MEMORY, Call, Reply, WorkerFault, new_stamp, open_mailboxes

_NAP = 0.01  # seconds between tries at a locked message
_SOLVING_MODULES = "editing.markers.relabelling", "baking.characters", "baking.poses"


class Worker:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._is_warm = False
        self._session: Session | None = None
        # Parts that have changed since. Going on from what was stored, and not from the edit's own result, makes the
        # next result the same whether or not the worker is restarted.
        self._unread: dict[str, bytes] = {}

    def reply_to(self, call: Call) -> Reply[Any] | TakewrightError:
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", UserWarning)
                reply = self._run(call)
            reply.notes.extend(str(one.message) for one in caught if issubclass(one.category, UserWarning))
            return reply
        except TakewrightError as error:
            return TakewrightError(str(error))
        except MemoryError:
            return TakewrightError(NO_MEMORY)
        except Exception as error:
            return WorkerFault(f"a fault in Takewright ({error!r})", traceback.format_exc())

    def rest(self) -> None:
        """Gets ready for the next call, while the client is busy with the reply to the last."""
        with suppress(TakewrightError, MemoryError):  # the next call meets the same fault, and reports it
            self._read_parts()
        release_free_memory()

    def warm_up(self) -> None:
        """Loads what Label & Solve needs, if that is likely to come next."""
        if self._session and not (self._session.ego or self._session.labels) and not self._is_warm:
            self._is_warm = True
            preload(*SOLVING_GRAPHS)
            for module in _SOLVING_MODULES:
                import_module(f"takewright.{module}")

    def _read_parts(self) -> None:
        if self._unread:
            self._session = archive.decode_changes(self._unread, self._session)
            self._unread = {}

    def _run(self, call: Call) -> Reply[Any]:
        use_device(call.device)
        if call.parts is not None:
            self._unread = self._unread | call.parts
            self._read_parts()
        earlier = None if call.parts is None else self._session
        answer = call.request(earlier, self._progress)
        if not _is_edit(answer):
            return Reply(answer, "", [], {}, {}, [], device_used())

        session, summary = split_summary(answer)
        if call.keying:
            session = self._retarget(session, None if call.afresh else earlier, call.keying.rigs)
            self._progress("Making keys", 0.95)
        with ThreadPoolExecutor(1) as beside:
            making_keys = beside.submit(find_changed_keys, session, earlier, call.keying) if call.keying else None
            # The review comes last, so that it describes the motion that is keyed.
            if earlier is None or call.afresh or _differs(session, earlier):
                session = with_review(session)
            parts = archive.encode_changes(session, earlier)
            keys = making_keys.result() if making_keys else []
        if parts:
            self._session, self._unread = earlier, parts
        stamps = {name: new_stamp() for name in parts}
        return Reply(None, summary, [], parts, stamps, keys, device_used())

    def _retarget(self, session: Session, earlier: Session | None, rigs: list[Rig | None]) -> Session:
        from takewright.baking.characters import with_characters  # which an import of markers need not wait for

        if any(rigs):
            self._progress("Retargeting", 0.93)
        return with_characters(session, earlier, rigs)


def _is_edit(answer: object) -> bool:
    match answer:
        case Session() | (Session(), str()):
            return True
    return False


def _differs(session: Session, earlier: Session) -> bool:
    return any(value is not getattr(earlier, name) for name, value in vars(session).items())


def main() -> None:
    share_one_heap()
    calls, replies = open_mailboxes(Path(sys.argv[1]))
    worker = Worker(replies.report)
    for _ in sys.stdin:  # which ends when the client does, however it ends
        while (call := calls.collect()) is None:
            time.sleep(_NAP)
        replies.post(worker.reply_to(call))
        del call
        worker.rest()
        worker.warm_up()


if __name__ == "__main__":
    main()
