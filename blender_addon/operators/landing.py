"""Brings what the worker made into the scene: the take's parts, and the keys that show them."""

from dataclasses import replace

import numpy as np
from bpy.types import Context, Object

from takewright.baking.keys import Keying
from takewright.errors import TakewrightError
from takewright.worker.client import Steps
from takewright.worker.messages import Reply
from takewright.worker.requests.base import Edit
from takewright.worker.requests.keys import Rekey

from ..scene import outputs, playhead, store, viewports
from .base import WORKER, Job


class EditJob(Job):
    def edit(self, context: Context, take: Object, request: Edit, *, afresh: bool = False) -> Steps[Object]:
        """Changes the take, and its keys with it. Returns the take, which an undo may have moved."""
        uid, before, keying = take.session_uid, store.stored(take), outputs.keying_for(context.scene, take)
        reply = yield from WORKER.call(request, before, replace(keying, current=[]) if afresh else keying)
        keys = reply.keys
        while True:
            take = store.find_take(uid)
            if take is None or store.stored(take).stamps != before.stamps:
                raise TakewrightError("the take was changed or deleted meanwhile, so the result was dropped")
            asked, keying = keying, outputs.keying_for(context.scene, take)
            if keying == asked:
                break
            # The artist changed a setting or a rig meanwhile.
            keys = (yield from WORKER.call(Rekey(), reply.over(store.stored(take)), replace(keying, current=[]))).keys
        store.put(take, reply.parts, reply.stamps)
        self.tell(reply, *outputs.write_keys(context, take, keys, keying))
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
    outputs.write_keys(context, take, solved.keys, outputs.keying_for(context.scene, take))
    return solved
