"""The one route from a file to a finished result: read, label, solve, clean, lock, retarget and review.

The command line and batches run all of it. Blender holds a take between the steps, and calls them one at a time.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from takewright.body.layout import Layout
from takewright.errors import TakewrightError
from takewright.exporting import Output
from takewright.formats.markers.reading import READERS
from takewright.importing import read_markers
from takewright.labelling.naming.hints import Pin
from takewright.labelling.pipeline import label
from takewright.motion import Motion
from takewright.names import is_stock_name
from takewright.review.problems import find_problems
from takewright.review.verdict import Review
from takewright.runtime.progress import Progress, silent
from takewright.solving.actor import Actor, load_actor
from takewright.solving.matching import name_actors
from takewright.solving.pipeline import calibrate, solve_all
from takewright.takes import LabelledTake, MarkerCloud
from takewright.tracks import Labelled

if TYPE_CHECKING:
    from takewright.auto_clean import CleanSettings, CleanTake
    from takewright.retargeting.character import Retargeted
    from takewright.retargeting.rig_files import BvhCharacter


@dataclass(frozen=True)
class Settings:
    """What is asked of every take of a batch. Whatever is left out is worked out from each take.

    Args:
        layout: The marker set.
        actors: Calibrated people. Each is used for whoever it fits, and gives their files and labels its name.
        actor_count: How many people a take shows.
        units: Of the takes, such as "mm".
        up: The takes' up axis, such as "Y".
        lock_feet: Whether planted feet are held still.
        frame_numbers: The first and last frame to use, as the file numbers them. None is the take's own end.
        output: The results' rate, up axis and units, and whether a BVH starts with a T-pose.
        clean: Turns auto clean on, for the skeletons and the labelled files: `CleanSettings()` takes all its steps.
        character: A rig to write everyone's motion on, from `BvhCharacter.from_file`.
        mirrored: Whether the takes' axes are left-handed.
        trust_labels: Whether the files' own labels are taken as they are.
        recognise: Whether a built-in layout may be recognised.
        rate: Frames a second, of takes whose files state none.
    """

    layout: Layout | None = None
    actors: tuple[Actor, ...] = ()
    actor_count: int | None = None
    units: str | None = None
    up: str | None = None
    lock_feet: bool = False
    frame_numbers: tuple[int | None, int | None] = (None, None)
    output: Output = field(default_factory=Output)
    clean: "CleanSettings | None" = None
    character: "BvhCharacter | None" = None
    mirrored: bool | None = None
    trust_labels: bool = False
    recognise: bool = True
    rate: float | None = None

    def with_actors(self, files: Sequence[Path]) -> "Settings":
        """Each file is a saved actor, or a take from which everyone in it is calibrated.

        Someone who has no name of their own is called after the file.
        """
        actors = list(self.actors)
        for file in files:
            if file.suffix.lower() in READERS:
                take = label_file(file, replace(self, actor_count=None, frame_numbers=(None, None)))
                for subject in take.actors:
                    name = f"{file.stem}.{subject}".removesuffix(".") if is_stock_name(subject) else subject
                    actors.append(calibrate(take.only(subject), name))
            else:
                actor = load_actor(file)
                actors.append(replace(actor, name=file.stem) if is_stock_name(actor.name) else actor)
        return replace(self, actors=tuple(actors))


@dataclass(frozen=True, eq=False)
class Result:
    """What is delivered for one take. Its review judges exactly that."""

    take: LabelledTake
    motions: Sequence[Motion] = ()  # one for each actor, cleaned and locked if that was asked for
    clean: "CleanTake | None" = None
    characters: "Retargeted | None" = None
    reviewed: Review | None = None  # if that has been done

    @property
    def markers(self) -> Labelled:
        return self.clean.tracks if self.clean else self.take

    @cached_property
    def review(self) -> Review:
        return self.reviewed or Review(find_problems(self.markers, self.motions, self.characters))


def solve_take(take: LabelledTake, settings: Settings, progress: Progress = silent) -> Result:
    """The optional steps are imported only if they are asked for, since a short take would notice."""
    clean = None
    if settings.clean:
        from takewright.auto_clean import clean_take

        steps = replace(settings.clean, lock=settings.clean.lock or settings.lock_feet)
        clean = clean_take(take, settings.actors, settings=steps, progress=progress)
        motions = clean.motions
    else:
        motions = solve_all(take, settings.actors, progress=progress)
        if settings.lock_feet:
            from takewright.feet.locking import lock_feet

            motions = [lock_feet(motion) for motion in motions]
    characters = settings.character.retarget(motions) if settings.character else None
    return Result(take, motions, clean, characters)


def label_file(source: Path, settings: Settings, progress: Progress = silent) -> LabelledTake:
    progress("Reading", 0)
    cloud = read_cloud(source, settings)
    try:
        take = label_cloud(cloud, settings, progress=progress)
    except TakewrightError as error:
        raise TakewrightError(f"{source}: {error}") from error
    return name_actors(take, settings.actors) if settings.actors else take


def label_cloud(
    cloud: MarkerCloud, settings: Settings, pins: Sequence[Pin] = (), progress: Progress = silent
) -> LabelledTake:
    return label(
        cloud,
        settings.layout,
        actors=settings.actor_count,
        pins=pins,
        trust_labels=settings.trust_labels,
        recognise=settings.recognise,
        progress=progress,
    )


def read_cloud(source: Path, settings: Settings) -> MarkerCloud:
    cloud = read_markers(source, units=settings.units, up=settings.up, mirrored=settings.mirrored, rate=settings.rate)
    own_first = cloud.convention.first_frame
    own_last = own_first + len(cloud.points) - 1
    first, last = settings.frame_numbers
    first = own_first if first is None else max(first, own_first)
    last = own_last if last is None else min(last, own_last)
    if first > last:
        numbers = f"its own are numbered {own_first} to {own_last}"
        raise TakewrightError(f"{source} has none of the frames asked for: {numbers}")
    return cloud.excerpt(slice(first - own_first, last - own_first + 1))
