"""One take, from its file to the bytes of its results. Nothing is written here, so a job can safely run twice."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PureWindowsPath
from threading import Lock
from typing import Any

from takewright.batch.quality import describe_entry
from takewright.errors import TakewrightError
from takewright.exporting import encode_labelled, encode_motion
from takewright.names import is_stock_name
from takewright.runtime.devices import use_device
from takewright.runtime.progress import Progress, part_of, silent
from takewright.runtime.threads import meanwhile
from takewright.solving.actor import Actor
from takewright.solving.matching import match_actors
from takewright.storage.output_paths import for_each_actor
from takewright.takes import LabelledTake
from takewright.tracks import Labelled
from takewright.workflow import Result, Settings, label_file, solve_take

_one_at_a_time = Lock()  # warnings and the device belong to the process, and a Dask worker may have many threads
_NO_MEMORY = "there is not enough memory: solve a part with --frames, or a batch with fewer --workers"


@dataclass(frozen=True)
class Outcome:
    files: dict[str, bytes] = field(default_factory=dict)  # by path, as text, which any system can load
    facts: dict[str, Any] = field(default_factory=dict)  # the take's quality and warnings, or else its "error"


@dataclass(frozen=True)
class Job:
    source: Path
    bvh: Path
    labelled: Path | None
    settings: Settings

    def run(self, progress: Progress = silent) -> tuple[Result, dict[Path, bytes]]:
        """The result and its files: a BVH for each actor, and the labelled file if one is wanted."""
        take = label_file(self.source, self.settings, part_of(progress, 0, 0.45))
        # Calibration and the review each keep only one core busy, so the files are encoded beside them.
        labelled = None if self.settings.clean else meanwhile(partial(self._encode_markers, take))
        result = solve_take(take, self.settings, part_of(progress, 0.45, 1))
        labelled = labelled or meanwhile(partial(self._encode_markers, result.markers))
        review = meanwhile(lambda: result.review)
        files = self._encode_skeletons(result) | labelled.result()
        review.result()
        return result, files

    def _encode_markers(self, markers: Labelled) -> dict[Path, bytes]:
        return {self.labelled: encode_labelled(markers, self.labelled, self.settings.output)} if self.labelled else {}

    def _encode_skeletons(self, result: Result) -> dict[Path, bytes]:
        output, character = self.settings.output, self.settings.character
        if character and result.characters:
            motions = result.characters.motions
            if output.units is None:
                motions = [character.in_own_units(motion) for motion in motions]
            rig_output = replace(output, up=output.up or character.up)
            skeletons = [encode_motion(motion, rig_output, on_rig=True) for motion in motions]
        else:
            skeletons = [encode_motion(motion, output) for motion in result.motions]
        return dict(zip(name_results(self.bvh, result.take, self.settings.actors), skeletons, strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        # A WindowsPath cannot be loaded on Linux, nor a PosixPath on Windows.
        paths = (path and path.as_posix() for path in (self.source, self.bvh, self.labelled))
        return _received, (*paths, self.settings)

    def outcome(self, device: str) -> Outcome:
        with _one_at_a_time, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            try:
                use_device(device)
                result, files = self.run()
                facts = describe_entry(result)
            except MemoryError:
                return failure(_NO_MEMORY)
            except Exception as error:  # whatever is wrong with one take, the others go on
                return failure(str(error) if isinstance(error, TakewrightError) else f"internal error: {error!r}")
        messages = dict.fromkeys(str(warning.message) for warning in caught if warning.category is UserWarning)
        files_by_text = {path.as_posix(): data for path, data in files.items()}
        return Outcome(files_by_text, facts | {"warnings": list(messages)})


def name_results(path: Path, take: LabelledTake, actors: Sequence[Actor]) -> list[Path]:
    """The file of each person in the take. One who is among the calibrated `actors` bears that name in every take."""
    if len(take.actors) == 1 or not actors:
        return for_each_actor(path, take.actors)
    cast = match_actors([take.only(subject) for subject in take.actors], actors)
    pairs = zip(take.actors, cast, strict=True)
    names = [actor.name if actor and not is_stock_name(actor.name) else subject for subject, actor in pairs]
    return for_each_actor(path, tuple(names))


def _received(source: str, bvh: str, labelled: str | None, settings: Settings) -> Job:
    """On a system without drives, Z:/studio/take.c3d is /studio/take.c3d."""
    if not Path(source).is_absolute() and (drive := PureWindowsPath(source).drive).endswith(":"):
        source = source.removeprefix(drive)
    return Job(Path(source), Path(bvh), Path(labelled) if labelled else None, settings)


def failure(cause: str) -> Outcome:
    return Outcome(facts={"error": cause})
