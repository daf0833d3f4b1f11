"""One take, from its file to the bytes of its results. Nothing is written here, so a job can safely run twice."""

import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from threading import Lock
from typing import Any

from takewright.auto_clean import CleanTake, clean_take
from takewright.batch.picture import picture
from takewright.batch.quality import quality
from takewright.batch.settings import Settings
from takewright.errors import TakewrightError
from takewright.exporting import encode_labelled, encode_motion
from takewright.feet.locking import lock_feet
from takewright.motion import Motion
from takewright.runtime.devices import use_device
from takewright.runtime.progress import Progress, part_of, silent
from takewright.solving.pipeline import solve_all
from takewright.storage.output_paths import for_each_actor
from takewright.takes import LabelledTake
from takewright.tracks import as_tracks

_one_at_a_time = Lock()  # warnings and the device belong to the process, and a Dask worker may have many threads
_NO_MEMORY = "there is not enough memory: solve a part with --frames, or a batch with fewer --workers"


@dataclass(frozen=True)
class Outcome:
    files: dict[str, bytes] = field(default_factory=dict)  # by path, as text, which any system can load
    facts: dict[str, Any] = field(default_factory=dict)  # the take's quality and warnings, or else its "error"


@dataclass(frozen=True, eq=False)
class Solved:
    take: LabelledTake
    motions: list[Motion]
    files: dict[Path, bytes]
    clean: CleanTake | None


@dataclass(frozen=True)
class Job:
    source: Path
    bvh: Path
    labelled: Path | None
    settings: Settings

    def solve(self, progress: Progress = silent) -> Solved:
        settings, output = self.settings, self.settings.output
        take, solving = settings.labelled(self.source, part_of(progress, 0, 0.55)), part_of(progress, 0.55, 1)
        # On a copy, so that the points which solving caches are freed before the files are made.
        steps = settings.clean
        clean = clean_take(replace(take), settings.actors, settings=steps, progress=solving) if steps else None
        motions = clean.motions if clean else solve_all(replace(take), settings.actors, progress=solving)
        markers = clean.tracks if clean else take
        labelled = {self.labelled: encode_labelled(markers, self.labelled, output)} if self.labelled else {}
        skeletons = dict(zip(for_each_actor(self.bvh, take.actors), self._encoded(motions), strict=True))
        return Solved(take, motions, skeletons | labelled, clean)

    def _encoded(self, motions: list[Motion]) -> list[bytes]:
        output, character = self.settings.output, self.settings.character
        if character is None:
            return [encode_motion(lock_feet(one) if self.settings.lock_feet else one, output) for one in motions]
        moved = character.retargeted(motions, own_units=output.units is None)
        return [encode_motion(one, replace(output, up=output.up or character.up), on_rig=True) for one in moved]

    def __reduce__(self) -> tuple[Any, ...]:
        # A WindowsPath cannot be loaded on Linux, nor a PosixPath on Windows.
        paths = (path and path.as_posix() for path in (self.source, self.bvh, self.labelled))
        return _received, (*paths, self.settings)

    def outcome(self, device: str) -> Outcome:
        with _one_at_a_time, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            try:
                use_device(device)
                solved = self.solve()
                facts = quality(solved.take, solved.motions, solved.clean)
                tracks = solved.clean.tracks if solved.clean else as_tracks(solved.take)
                facts["picture"] = picture(tracks, solved.motions)
            except MemoryError:
                return failure(_NO_MEMORY)
            except Exception as error:  # whatever is wrong with one take, the others go on
                return failure(str(error) if isinstance(error, TakewrightError) else f"internal error: {error!r}")
        messages = dict.fromkeys(str(warning.message) for warning in caught if warning.category is UserWarning)
        files = {path.as_posix(): data for path, data in solved.files.items()}
        return Outcome(files, facts | {"warnings": list(messages)})


def _received(source: str, bvh: str, labelled: str | None, settings: Settings) -> Job:
    """On a system without drives, Z:/studio/take.c3d is /studio/take.c3d."""
    if not Path(source).is_absolute() and (drive := PureWindowsPath(source).drive).endswith(":"):
        source = source.removeprefix(drive)
    return Job(Path(source), Path(bvh), Path(labelled) if labelled else None, settings)


def failure(cause: str) -> Outcome:
    return Outcome(facts={"error": cause})
