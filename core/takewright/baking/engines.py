"""What game engines want of a file, and the description of its clips that goes beside it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from takewright.arrays import Array, runs
from takewright.baking.animations import Animation
from takewright.errors import TakewrightError

_LOOP_PREFIX = re.compile(r"^(loop|cycle)", re.IGNORECASE)
_LOOP_SUFFIX = re.compile(r"(loop|cycle)[\d_\s]*$", re.IGNORECASE)  # Godot looks past a number at the end
_LONGEST_NAME = 63  # bytes that Blender keeps of a strip's name, which an FBX animation gets


@dataclass(frozen=True)
class Engine:
    suffix: str = ".glb"  # of the file, unless another is typed
    fbx_unit: float | None = None  # metres in an FBX file's unit; None for the scene's
    applies_scale: bool = False  # the armature's scale goes into its bones and meshes, so that no node is scaled
    is_z_up: bool = False  # in an FBX file
    loops_by_name: bool = False
    makes_bone_of_object: bool = False  # unless the armature object is called "Armature"

    def name_armature(self, name: str, has_root_bone: bool, travels: bool) -> str:
        """Unreal reads root motion from the top bone, so that must be the node which carries it."""
        if not self.makes_bone_of_object:
            return name
        if has_root_bone:
            return "Armature"
        return "root" if travels and name.lower() == "armature" else name

    def name_animation(self, animation: Animation) -> str:
        """Its name in the file. One of the rig's own animations keeps the one that it has."""
        name = animation.name
        if self.loops_by_name and animation.loop:
            name = name.removesuffix("-loop") + "-loop"
        elif self.loops_by_name and animation.root_motion:
            name = f"once-{name}" if _LOOP_PREFIX.search(name) else name
            name = f"{name}-once" if _LOOP_SUFFIX.search(name) else name
        if len(name.encode()) > _LONGEST_NAME:
            raise TakewrightError(f"the name {name!r} is too long for a clip")
        return name


ENGINES = {
    "GENERIC": Engine(),
    "GODOT": Engine(applies_scale=True, loops_by_name=True),
    "UNITY": Engine(".fbx", fbx_unit=1.0, applies_scale=True),
    "UNREAL": Engine(".fbx", fbx_unit=0.01, applies_scale=True, is_z_up=True, makes_bone_of_object=True),
}


def path_of_clip(path: Path, name: str) -> Path:
    """MODEL@CLIP, by which Unity joins the clip to its model. A clip's name cannot steer the path."""
    safe_name = re.sub(r"[^\w -]", "_", name)
    return path.with_name(f"{path.stem}@{safe_name}{path.suffix}")


def path_of_sidecar(path: Path) -> Path:
    return path.with_suffix(".clips.json")


def encode_sidecar(files: Mapping[Path, Sequence[Animation]], engine: Engine, rate: float) -> bytes:
    """Describes the clips in each file, of `rate` keys a second. The rig's own animations are not listed."""
    clips = [
        {"name": animation.name, "animation": engine.name_animation(animation), "file": path.name}
        | _describe_clip(animation, animation.planted, rate)
        for path, animations in files.items()
        for animation in animations
        if animation.planted is not None
    ]
    document = {"format": "takewright-clips", "version": 1, "frame_rate": round(rate, 6), "clips": clips}
    return (json.dumps(document, indent=1, ensure_ascii=False) + "\n").encode()


def _describe_clip(animation: Animation, planted: Array, rate: float) -> dict[str, Any]:
    seconds = (len(animation.moves) - 1) / rate
    plants = {}
    for side, foot in zip(("left", "right"), planted.T, strict=True):
        frames = [(start, stop - 1) for start, stop in runs(foot) if stop - start > 1]
        plants[side] = np.round(np.divide(frames, rate), 4).tolist()
    return {
        "loop": animation.loop,
        "seconds": round(seconds, 4),
        "root_motion": animation.root_motion,
        "speed": round(animation.root_distance / seconds, 4),
        "body_speed": round(animation.distance / seconds, 4),
        "plants": plants,
    }
