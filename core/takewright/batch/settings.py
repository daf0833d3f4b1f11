"""What is asked of every take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from takewright.body.layout import Layout
from takewright.errors import TakewrightError
from takewright.formats.markers.reading import READERS
from takewright.importing import read_markers
from takewright.labelling.pipeline import label
from takewright.runtime.progress import Progress, silent
from takewright.solving.actor import Actor, load_actor
from takewright.solving.matching import name_actors
from takewright.solving.pipeline import calibrate
from takewright.takes import LabelledTake


@dataclass(frozen=True)
class Settings:
    """Whatever is left out is worked out from each take."""

    layout: Layout | None = None
    actors: tuple[Actor, ...] = ()  # calibrated: each is used for whoever it fits
    actor_count: int | None = None
    units: str | None = None
    up: str | None = None
    lock_feet: bool = False

    def labelled(self, source: Path, progress: Progress = silent) -> LabelledTake:
        progress("Reading", 0)
        cloud = read_markers(source, units=self.units, up=self.up)
        try:
            take = label(cloud, self.layout, actors=self.actor_count, progress=progress)
        except TakewrightError as error:
            raise TakewrightError(f"{source}: {error}") from error
        return name_actors(take, self.actors) if self.actors else take

    def with_actors(self, files: Sequence[Path]) -> "Settings":
        """Each file is a saved actor, or a take from which everyone in it is calibrated."""
        actors = list(self.actors)
        for file in files:
            if file.suffix.lower() in READERS:
                take = replace(self, actor_count=None).labelled(file)
                actors += [calibrate(take.only(name), name or file.stem) for name in take.actors]
            else:
                actors.append(load_actor(file))
        return replace(self, actors=tuple(actors))
