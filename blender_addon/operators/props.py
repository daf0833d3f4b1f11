# mypy: disable-error-code="valid-type"
"""Props: defined from points, named, given a pivot, and kept for other takes."""

import numpy as np
from bpy.props import BoolProperty, FloatProperty, StringProperty
from bpy.types import Context, Event, Object

from takewright.arrays import length
from takewright.editing.documents import Document
from takewright.editing.props import PropPath
from takewright.errors import TakewrightError
from takewright.worker import remote
from takewright.worker.client import Steps
from takewright.worker.remote import Edit, request

from ..scene import playhead, store
from .base import TakeOperator
from .files import Opening, Saving
from .landing import EditOperator


def _get_chosen(take: Object) -> PropPath:
    props = store.session_of(take).props
    index = take.takewright.prop_index
    if not 0 <= index < len(props):
        raise TakewrightError("choose one of the take's props first")
    return props[index]


def _forget(context: Context, name: str) -> None:
    known = context.scene.takewright.known_props
    if name in known:
        known.remove(known.find(name))


class _PropEdit(EditOperator):
    needs = "labels"

    def define(self, context: Context, take: Object, edit: Edit, name: str) -> Steps[None]:
        """The prop of this name becomes the chosen one, and the scene keeps it for other takes."""
        take = yield from self.edit(context, take, edit)
        props = store.session_of(take).props
        index = [prop.name for prop in props].index(name)
        take.takewright.prop_index = index
        _forget(context, name)
        store.keep_document(context.scene.takewright.known_props, Document(name, props[index].text))


class _Naming(_PropEdit):
    name: StringProperty(name="Name", description="Of the prop", default="Prop")

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.interactive = True
        return set(context.window_manager.invoke_props_dialog(self))

    def new_name(self, take: Object) -> str:
        name = str(self.name).strip()
        if not name or any(prop.name == name for prop in store.session_of(take).props):
            raise TakewrightError(f"a prop needs a name of its own, not {name!r}")
        return name


class TAKEWRIGHT_OT_define_prop(_Naming):
    """Make a prop of the unlabelled points around the 3D cursor, as they are in this frame"""

    bl_idname = "takewright.define_prop"
    bl_label = "Define Prop"
    radius: FloatProperty(name="Radius", description="Metres from the cursor to its markers", default=0.4, min=0.01)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        name = self.new_name(take)
        session = store.session_of(take)
        sample = playhead.current_sample(context.scene, take)
        centre = np.array(take.matrix_world.inverted() @ context.scene.cursor.location) / take.takewright.scale
        near = np.flatnonzero(length(session.cloud.points[sample] - centre) < self.radius)
        columns = np.setdiff1d(near, session.take.columns[sample]).tolist()
        if len(columns) < 3:
            where = f"within {self.radius:.2g} m of the 3D cursor"
            raise TakewrightError(f"a prop needs three unlabelled points {where}, and there are {len(columns)}")
        yield from self.define(context, take, request(remote.prop_edits.add_prop, name, columns, sample), name)


class TAKEWRIGHT_OT_rename_prop(_Naming):
    """Name the chosen prop. It is then known by that name in later solves and other takes"""

    bl_idname = "takewright.rename_prop"
    bl_label = "Rename"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        old = _get_chosen(take).name
        name = self.new_name(take)
        yield from self.define(context, take, request(remote.prop_edits.rename_prop, old, name), name)
        _forget(context, old)


class TAKEWRIGHT_OT_pivot_prop(_PropEdit):
    """Put the chosen prop's origin at the 3D cursor, as the prop stands in this frame"""

    bl_idname = "takewright.pivot_prop"
    bl_label = "Pivot to Cursor"
    turn: BoolProperty(name="With Axes", description="Give it the cursor's axes as well", options={"SKIP_SAVE"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        name = _get_chosen(take).name
        sample = playhead.current_sample(context.scene, take)
        cursor = take.matrix_world.inverted() @ context.scene.cursor.matrix
        axes = np.array(cursor.to_3x3().normalized()) if self.turn else None
        position = np.array(cursor.translation) / take.takewright.scale
        yield from self.define(context, take, request(remote.prop_edits.move_pivot, name, sample, position, axes), name)


class TAKEWRIGHT_OT_remove_prop(_PropEdit):
    """Take the chosen prop out of the take. Its empty stays in the scene, with its keys"""

    bl_idname = "takewright.remove_prop"
    bl_label = "Remove Prop"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        take = yield from self.edit(context, take, request(remote.prop_edits.remove_prop, _get_chosen(take).name))
        take.takewright.prop_index = 0


class TAKEWRIGHT_OT_save_prop(Saving):
    """Write the chosen prop's name, markers and pivot to a file"""

    bl_idname = "takewright.save_prop"
    bl_label = "Save Prop"
    needs = "labels"
    suffix = ".json"
    ending = "_prop"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        yield from self.save(request(remote.prop_edits.save_prop, self.path(), _get_chosen(take).name), take)


class TAKEWRIGHT_OT_load_prop(Opening):
    """Open a prop file. Label & Solve then looks for that prop in each take"""

    bl_idname = "takewright.load_prop"
    bl_label = "Load Prop"
    needs = "nothing"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        reply = yield from self.ask(request(remote.prop_edits.open_prop, self.path()))
        _forget(context, reply.answer.name)
        store.keep_document(context.scene.takewright.known_props, reply.answer)


class TAKEWRIGHT_OT_forget_prop(TakeOperator):
    """Stop looking for this prop in other takes. Its file is left as it is"""

    bl_idname = "takewright.forget_prop"
    bl_label = "Forget Prop"
    needs = "nothing"
    name: StringProperty(name="Prop", description="The name of a known prop")

    def run(self, context: Context, take: Object) -> None:
        if self.name not in context.scene.takewright.known_props:
            raise TakewrightError(f"no prop named {self.name!r} is known")
        _forget(context, self.name)
