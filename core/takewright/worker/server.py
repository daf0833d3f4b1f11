"""The worker process. It holds one session, and answers a call for each line on its standard input."""

import sys
import time
import traceback
import warnings
from pathlib import Path
from typing import Any

from takewright.baking.keys import changed_keys
from takewright.editing import archive
from takewright.editing.reviewing import reviewed
from takewright.editing.session import Session
from takewright.errors import TakewrightError
from takewright.runtime.devices import use_device
from takewright.runtime.progress import Progress
from takewright.worker.mailbox import mailboxes
from takewright.worker.messages import NO_MEMORY, Call, Reply, WorkerFault, new_stamp
from takewright.worker.requests.base import Task

_NAP = 0.01  # seconds between tries at a locked message


class Worker:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._session: Session | None = None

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

    def _run(self, call: Call) -> Reply[Any]:
        use_device(call.device)
        if call.parts:
            self._session = archive.decode_changes(call.parts, self._session)
        earlier = None if call.parts is None else self._session
        task = Task(earlier, self._progress)
        answer = call.request.run(task)
        if task.held and (earlier is None or _differs(task.held, earlier)):
            task.held = reviewed(task.held)
        parts = archive.encode_changes(task.held, earlier) if task.held else {}
        # Going on from what was stored makes the next result the same, whether or not the worker is restarted.
        stored, keys = archive.decode_changes(parts, earlier) if parts else self._session, []
        if task.held and call.keying:
            self._progress("Making keys", 0.95)
            keys = changed_keys(task.held, earlier, call.keying)
        self._session = stored
        return Reply(answer, task.summary, [], parts, {name: new_stamp() for name in parts}, keys)


def _differs(session: Session, earlier: Session) -> bool:
    return any(value is not getattr(earlier, name) for name, value in vars(session).items())


def main() -> None:
    calls, replies = mailboxes(Path(sys.argv[1]))
    worker = Worker(replies.report)
    for _ in sys.stdin:  # which ends when the client does, however it ends
        while (call := calls.collect()) is None:
            time.sleep(_NAP)
        replies.post(worker.reply_to(call))


if __name__ == "__main__":
    main()
