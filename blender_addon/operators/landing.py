"""Brings what the worker made into the scene: the take's parts, and the keys that show them."""

from dataclasses import replace

import numpy as np
from bpy.types import Context, Object

from takewright.baking.keying import Keying
from takewright.errors import TakewrightError
from takewright.worker.client import Steps
from takewright.worker.messages import Reply
from takewright.worker.requests.base import Edit
from takewright.worker.requests.keys import KeysAsWritten, OnCharacters, Rekey

from ..scene import outputs, playhead, store, targets, viewports
from .base import WORKER, WRITING, Job


class EditJob(Job):
    reshapes = False  # our armatures are fitted to a changed skeleton, and not made anew

    def edit(self, context: Context, take: Object, request: Edit, *, afresh: bool = False) -> Steps[Object]:
        """Changes the take, and its keys with it. Returns the take, which an undo may have moved."""
        uid, stamps, keying = take.session_uid, store.stored(take).stamps, targets.keying_for(context.scene, take)

        def unchanged() -> Object:
            if (found := store.find_take(uid)) is None or store.stored(found).stamps != stamps:
                raise TakewrightError("the take was changed or deleted meanwhile, so the result was dropped")
            return found

        # Beside a character, our own armature is keyed only where it changes: it would double the cost.
        beside = [target for target in keying.current if target[0] == "actor" and keying.rig(target[1])]
        asked = replace(keying, current=beside) if afresh else keying
        reply = yield from WORKER.call(OnCharacters(request, keying.rigs, afresh), store.stored(take), asked)
        delivery = outputs.Delivery(reply.keys, keying, reshape=self.reshapes)
        while True:
            # The artist may have changed a setting or a rig meanwhile, or edited the keys at any time.
            take = unchanged()
            keying = targets.keying_for(context.scene, take)
            edited = yield from outputs.edited_targets(context.scene, take, delivery.keys)
            unknown = {
                target: targets.keying_as_written(link, keying)
                for target, link in edited.items()
                if target not in delivery.as_written
            }
            if keying == delivery.keying and not unknown:
                break
            if unknown:
                delivery.as_written |= (yield from WORKER.call(KeysAsWritten(unknown), store.stored(take))).answer
            rekey, held = OnCharacters(Rekey(), keying.rigs), reply.over(store.stored(unchanged()))
            again = yield from WORKER.call(rekey, held, replace(keying, current=[]))
            reply = replace(reply, parts=reply.parts | again.parts, stamps=reply.stamps | again.stamps)
            delivery.keys, delivery.keying = again.keys, keying
        yield WRITING, 0
        store.put(take, reply.parts, reply.stamps)
        yield WRITING, 0
        self.tell(reply, *(yield from outputs.write_keys(context, take, delivery)))
        return take


def add_take(context: Context, name: str, reply: Reply[None], start: float | None = None) -> Object:
    take = store.new_take(context, name, reply.parts, reply.stamps)
    playhead.place(context.scene, take, context.scene.frame_start if start is None else start)
    session = store.session_of(take)
    points = session.refined.after if session.refined else session.ego.joints if session.ego else session.cloud.points
    sample = playhead.Clock.of(context.scene, take).sample(context.scene.frame_current_final)
    shown = points[np.clip(sample, 0, len(points) - 1)]
    if np.isfinite(shown).any():
        viewports.reveal(take, np.nanmedian(shown, axis=0))
    return take


def add_solved_take(
    context: Context, name: str, raw: Reply[None], start: float, rate: float, request: Edit
) -> Steps[Reply[None]]:
    """Runs a request on a take that is added only at the end, so that cancelling leaves nothing behind."""
    keying = Keying(start, playhead.frame_rate(context.scene) / rate, store.units_per_metre(context.scene))
    solved = yield from WORKER.call(request, raw.stored, keying)
    whole = replace(solved, parts=raw.parts | solved.parts, stamps=raw.stamps | solved.stamps)
    take = add_take(context, name, whole, start)
    yield from outputs.write_keys(context, take, outputs.Delivery(solved.keys, targets.keying_for(context.scene, take)))
    return solved
