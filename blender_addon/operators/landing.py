"""Brings what the worker made into the scene: the take's parts, and the keys that show them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bpy.types import Context, Object

from takewright.baking.keying import Keying
from takewright.editing import archive
from takewright.errors import TakewrightError
from takewright.runtime.memory import release_free_memory
from takewright.worker import remote
from takewright.worker.client import Steps
from takewright.worker.messages import Reply
from takewright.worker.remote import Edit, request

from ..properties.sidebar import OpenStep
from ..scene import outputs, playhead, solo, store, targets
from .base import WORKER, WRITING, WorkerOperator


class EditOperator(WorkerOperator):
    reshapes = False  # our armatures are fitted to a changed skeleton, and not made anew

    def edit(self, context: Context, take: Object, edit: Edit, *, afresh: bool = False) -> Steps[Object]:
        """Changes the take, and its keys with it. Returns the take, which an undo may have moved."""
        uid = take.session_uid
        stamps = store.stored(take).stamps
        keying = targets.make_keying(context.scene, take)
        asked = keying
        if afresh:
            # Beside a character, our own armature is keyed only where it changes: it would double the cost.
            beside = [(kind, index) for kind, index in keying.current if kind == "actor" and keying.rig(index)]
            asked = replace(keying, current=list(beside))
        reply = yield from WORKER.call(edit, store.stored(take), asked, afresh)
        delivery = outputs.Delivery(reply.keys, keying, reshape=self.reshapes)

        # The artist may have changed a setting or a rig meanwhile, or edited the keys at any time.
        while True:
            take = _find_unchanged(uid, stamps)
            keying = targets.make_keying(context.scene, take)
            edited = yield from outputs.find_edited_targets(context.scene, take, delivery.keys)
            unknown = {
                target: targets.keying_as_written(link, keying)
                for target, link in edited.items()
                if target not in delivery.as_written
            }
            if keying == delivery.keying and not unknown:
                break
            if unknown:
                recreated = yield from WORKER.call(request(remote.keys.recreate_keys, unknown), store.stored(take))
                delivery.as_written |= recreated.answer
            result = reply.applied_to(store.stored(_find_unchanged(uid, stamps)))
            again = yield from WORKER.call(request(remote.keys.rekey), result, replace(keying, current=[]))
            reply = replace(reply, parts=reply.parts | again.parts, stamps=reply.stamps | again.stamps)
            delivery = replace(delivery, keys=again.keys, keying=keying)

        session = yield from store.decode_edit(take, reply.parts)
        yield WRITING, 0
        store.put(take, reply.parts, reply.stamps, session)
        reply.parts.clear()  # the take has its own copy
        yield WRITING, 0
        notes = yield from outputs.write_keys(context, take, delivery)
        self.tell(reply, *notes)
        release_free_memory()
        return take

    def edit_markers(self, context: Context, take: Object, edit: Edit) -> Steps[Object]:
        """Changes labels or repairs, and solves again the frames that this changed."""
        return self.edit(context, take, request(remote.solve_edits.edit_and_solve, edit))

    def update_keys(self, context: Context, take: Object, *, afresh: bool = False) -> Steps[Object]:
        return self.edit(context, take, request(remote.keys.rekey), afresh=afresh)


def _find_unchanged(uid: int, stamps: Mapping[str, str]) -> Object:
    take = store.find_take(uid)
    if take is None or store.stored(take).stamps != stamps:
        raise TakewrightError("the take was changed or deleted meanwhile, so the result was dropped")
    return take


def add_take(context: Context, name: str, reply: Reply[Any], start: float | None = None) -> Object:
    take = store.new_take(context, name, reply.parts, reply.stamps)
    playhead.place(context.scene, take, context.scene.frame_start if start is None else start)
    solo.choose(context, take)
    OpenStep.reset()
    playhead.show_take(context.scene, take)
    return take


def add_solved_take(
    job: WorkerOperator, context: Context, name: str, raw: Reply[Any], start: float, solve: Edit
) -> Steps[Object]:
    """Solves a take that the worker has read. It is added only at the end, so that cancelling leaves nothing behind."""
    step = playhead.frame_rate(context.scene) / archive.decode_changes(raw.parts).rate
    keying = Keying(start, step, store.units_per_metre(context.scene), whole_frames=True)
    solved = yield from WORKER.call(solve, raw.stored, keying)
    whole = replace(solved, parts=raw.parts | solved.parts, stamps=raw.stamps | solved.stamps)
    take = add_take(context, name, whole, start)
    delivery = outputs.Delivery(solved.keys, targets.make_keying(context.scene, take))
    yield from outputs.write_keys(context, take, delivery)
    job.tell(solved)
    job.tell_verdict(context, take)
    return take
