"""Repairs to the markers, over the clean-up range."""

from bpy.types import Context, Object, PropertyGroup

from takewright.errors import TakewrightError
from takewright.worker.client import Steps
from takewright.worker.requests.repairs import Despike, Fill, Repair, Revert, Smooth

from ..scene import playhead, store
from .landing import EditJob


class _Repair(EditJob):
    needs = "labels"
    otherwise = ""  # what is said if nothing changed

    def request(self, settings: PropertyGroup, span: slice, markers: list[str] | None) -> Repair:
        return Revert(span, markers)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        own, span = take.takewright, playhead.cleanup_span(context.scene, take)
        if own.only_picked and not own.marker:
            raise TakewrightError("pick a marker first, or turn off Only the Picked Marker")
        markers = [own.marker] if own.only_picked else None
        before = store.stored(take).stamps
        take = yield from self.edit(context, take, self.request(own, span, markers))
        if store.stored(take).stamps == before:
            self.report({"INFO"}, self.otherwise)


class TAKEWRIGHT_OT_fill_gaps(_Repair):
    """Fill the gaps in the range, and solve those frames again. The raw points stay as they are"""

    bl_idname, bl_label = "takewright.fill_gaps", "Fill"
    otherwise = "No gap here can be filled by this method. Skeleton fills any"

    def request(self, settings: PropertyGroup, span: slice, markers: list[str] | None) -> Repair:
        return Fill(span, markers, settings.fill_method)


class TAKEWRIGHT_OT_despike(_Repair):
    """Replace samples in the range that jump off their marker's path, and solve those frames again"""

    bl_idname, bl_label = "takewright.despike", "Despike"
    otherwise = "No spikes were found"

    def request(self, settings: PropertyGroup, span: slice, markers: list[str] | None) -> Repair:
        return Despike(span, markers, settings.spike_size / 1000)


class TAKEWRIGHT_OT_smooth(_Repair):
    """Smooth the markers in the range with a Butterworth filter that has no lag, and solve those frames again"""

    bl_idname, bl_label = "takewright.smooth", "Smooth"
    otherwise = "There is nothing to smooth here"

    def request(self, settings: PropertyGroup, span: slice, markers: list[str] | None) -> Repair:
        return Smooth(span, markers, settings.cutoff)


class TAKEWRIGHT_OT_revert_repairs(_Repair):
    """Go back to the raw points in the range, without the filling, despiking and smoothing"""

    bl_idname, bl_label = "takewright.revert_repairs", "Back to Raw"
    otherwise = "Nothing has been repaired"


CLASSES = (TAKEWRIGHT_OT_fill_gaps, TAKEWRIGHT_OT_despike, TAKEWRIGHT_OT_smooth, TAKEWRIGHT_OT_revert_repairs)
