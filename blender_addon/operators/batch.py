# mypy: disable-error-code="valid-type"
"""Many files to BVH files, with nothing added to the scene."""

from pathlib import Path
from typing import ClassVar

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Object

from takewright.worker.client import Steps
from takewright.worker.requests.solving import SolveBatch

from .importing import MarkerFiles
from .solving import subjects_of


class TAKEWRIGHT_OT_solve_batch(MarkerFiles):
    """Solve the chosen marker files, or else the whole folder, to BVH files and a report. A stopped batch resumes"""

    bl_idname, bl_label = "takewright.solve_batch", "Solve a Batch"
    bl_options: ClassVar[set[str]] = set()
    output: StringProperty(
        name="Write To", description="The folder for the results, counted from that of the takes", default="solved"
    )
    labelled: BoolProperty(name="Labelled C3D", description="Also write each take's labelled markers")
    lock_feet: BoolProperty(name="Lock Feet", description="Hold planted feet still and keep them out of the floor")
    clean: BoolProperty(name="Auto Clean", description="Despike, fill, smooth and lock each take, where that is safe")
    overwrite: BoolProperty(
        name="Overwrite", description="Replace files that no batch wrote for the same take", options={"SKIP_SAVE"}
    )

    def steps(self, context: Context, take: Object) -> Steps[None]:
        takes = self.paths(or_folder=True)
        beside = takes[0] if takes[0].is_dir() else takes[0].parent
        folder = beside / Path(bpy.path.abspath(self.output)).expanduser()
        files, subjects = [str(one) for one in takes], subjects_of(context.scene)
        yield from self.ask(
            SolveBatch(
                files,
                str(folder),
                subjects,
                self.labelled,
                self.lock_feet,
                clean=self.clean,
                overwrite=self.overwrite,
                **self.convention(),
            )
        )


CLASSES = (TAKEWRIGHT_OT_solve_batch,)
