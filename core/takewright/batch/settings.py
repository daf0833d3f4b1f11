"""What is asked of every take."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from takewright.auto_clean import CleanSettings
from takewright.body.layout import Layout
from takewright.errors import TakewrightError
from takewright.exporting import Output
from takewright.formats.markers.reading import READERS
from takewright.importing import read_markers
from takewright.labelling.pipeline import label
from takewright.retargeting.rig_files import BvhCharacter
from takewright.runtime.progress import Progress, silent
from takewright.solving.actor import Actor, load_actor
from takewright.solving.matching import name_actors
from takewright.solving.pipeline import calibrate
from takewright.takes import LabelledTake, MarkerCloud


@dataclass(frozen=True)
class Settings:
    """What is asked of every take of a batch. Whatever is left out is worked out from each take.

    Args:
        layout: The marker set.
        actors: Calibrated people. Each is used for whoever it fits, and gives their files and labels its name.
        actor_count: How many people a take shows.
        units: Of the takes, such as "mm".
        up: The takes' up axis, such as "Y".
        lock_feet: Whether planted feet are pinned to the ground.
        frame_numbers: The first and last frame to use, as the file numbers them. None is the take's own end.
        output: The results' rate, up axis and units, and whether a BVH starts with a T-pose.
        clean: Turns auto clean on, for the skeletons and the labelled files: `CleanSettings()` takes all its steps.
        character: A rig to write everyone's motion on, from `BvhCharacter.from_file`.
        mirrored: Whether the takes' axes are left-handed.
        trust_labels: Whether the files' own labels are taken as they are.
        recognise: Whether a built-in layout may be recognised.
    """

    layout: Layout | None = None
    actors: tuple[Actor, ...] = ()
    actor_count: int | None = None
    units: str | None = None
    up: str | None = None
    lock_feet: bool = False
    frame_numbers: tuple[int | None, int | None] = (None, None)
    output: Output = field(default_factory=Output)
    clean: CleanSettings | None = None
    character: BvhCharacter | None = None
    mirrored: bool | None = None
    trust_labels: bool = False
    recognise: bool = True

    def read(self, source: Path) -> MarkerCloud:
        cloud = read_markers(source, units=self.units, up=self.up, mirrored=self.mirrored)
        (first, last), start = self.frame_numbers, cloud.convention.first_frame
        end = start + len(cloud.points) - 1
        first, last = start if first is None else max(first, start), end if last is None else min(last, end)
        if first > last:
            raise TakewrightError(f"{source} has none of the frames asked for: its own are numbered {start} to {end}")
        return cloud.excerpt(slice(first - start, last - start + 1))

    def labelled(self, source: Path, progress: Progress = silent) -> LabelledTake:
        progress("Reading", 0)
        cloud = self.read(source)
        try:
            take = label(
                cloud,
                self.layout,
                actors=self.actor_count,
                trust_labels=self.trust_labels,
                recognise=self.recognise,
                progress=progress,
            )
        except TakewrightError as error:
            raise TakewrightError(f"{source}: {error}") from error
        return name_actors(take, self.actors) if self.actors else take

    def with_actors(self, files: Sequence[Path]) -> "Settings":
        """Each file is a saved actor, or a take from which everyone in it is calibrated.

        Someone who has no name of their own is called after the file.
        """
        actors = list(self.actors)
        for file in files:
            if file.suffix.lower() in READERS:
                take = replace(self, actor_count=None, frame_numbers=(None, None)).labelled(file)
                for name in take.actors:
                    own = ".".join(filter(None, (file.stem, name))) if _is_stock(name) else name
                    actors.append(calibrate(take.only(name), own))
            else:
                actor = load_actor(file)
                actors.append(replace(actor, name=file.stem) if _is_stock(actor.name) else actor)
        return replace(self, actors=tuple(actors))


def _is_stock(name: str) -> bool:
    """`Actor1` is another person in each take."""
    return bool(re.fullmatch(r"(Actor\d+)?", name))
