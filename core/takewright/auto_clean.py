"""Despikes, fills, smooths and locks a whole take, doing only what is safe without a look."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from takewright.arrays import Array
from takewright.feet.contacts import contacts_of
from takewright.feet.errors import measure_feet
from takewright.feet.locking import lock_feet
from takewright.maths.series import run_totals
from takewright.motion import Motion
from takewright.repair.denoising import denoise_markers
from takewright.repair.gaps import describe_gaps, fill_gaps
from takewright.repair.settings import SETTINGS
from takewright.repair.spikes import remove_sure_spikes
from takewright.runtime.progress import Progress, part_of, silent
from takewright.selection import positive
from takewright.solving.actor import Actor
from takewright.solving.pipeline import solve_all
from takewright.tracks import Labelled, MarkerTracks, as_tracks


@dataclass(frozen=True)
class CleanSettings:
    """Which steps of an automatic clean-up are taken."""

    despike: bool = True
    fill: bool = True
    smooth: bool = True
    lock: bool = True
    longest: float | None = None  # seconds; longer gaps are left

    def __post_init__(self) -> None:
        if self.longest is not None:
            positive(self.longest, "the longest gap")


@dataclass(frozen=True, eq=False)
class CleanTake:
    """The result of an automatic clean-up. `tracks.unfilled` lists the gaps that it left."""

    tracks: MarkerTracks
    motions: list[Motion]  # one for each actor
    spikes: Array  # (frames, markers): the samples that were taken out
    summary: str  # one line on what was done to the markers, and what was left


_ALL_STEPS = CleanSettings()


def clean_take(
    take: Labelled,
    actors: Sequence[Actor | str | Path] = (),
    *,
    settings: CleanSettings = _ALL_STEPS,
    progress: Progress = silent,
) -> CleanTake:
    """Despike and smooth the markers, solve them, fill their gaps, and lock the feet. The take is not altered.

    Args:
        take: A labelled take, or the result of a repair.
        actors: Calibrated actors or their files, as for `solve_all`.
        settings: Turns steps off, or limits the gaps that are filled.
        progress: Called with a stage's name and the share done.
    """
    progress("Cleaning markers", 0)
    tracks, spikes = _despiked_and_smoothed(as_tracks(take), settings)
    motions = solve_all(tracks, actors, progress=part_of(progress, 0.15, 0.75))
    progress("Filling gaps", 0.75)
    if settings.fill:  # these fills have no weight in a solve, so none need follow
        tracks = fill_gaps(tracks, longest=settings.longest, motion=motions)
    progress("Locking feet", 0.95)
    motions = [lock_still_feet(motion) if settings.lock else motion for motion in motions]
    progress("Locking feet", 1)
    return CleanTake(tracks, motions, spikes, _summary(tracks, spikes, settings))


def clean_markers(take: Labelled, motions: Sequence[Motion] = (), settings: CleanSettings = _ALL_STEPS) -> CleanTake:
    """The marker steps of `clean_take`, for a take that is solved already. Its `motions` only guide the fill."""
    tracks, spikes = _despiked_and_smoothed(as_tracks(take), settings)
    if settings.fill:
        tracks = fill_gaps(tracks, longest=settings.longest, motion=motions)
    return CleanTake(tracks, list(motions), spikes, _summary(tracks, spikes, settings))


def real_slides(motion: Motion) -> Array:
    """(frames, 4): the contacts that travel further than noise explains, in the order of `CONTACT_NAMES`."""
    return run_totals(contacts_of(motion, None).planted, measure_feet(motion).drift > SETTINGS.real_slide) > 0


def lock_still_feet(motion: Motion) -> Motion:
    """As `lock_feet`, but the `real_slides` are freed."""
    contacts = contacts_of(motion, None)
    return lock_feet(replace(motion, contacts=replace(contacts, planted=contacts.planted & ~real_slides(motion))))


def _despiked_and_smoothed(raw: MarkerTracks, settings: CleanSettings) -> tuple[MarkerTracks, Array]:
    tracks = remove_sure_spikes(raw) if settings.despike else raw
    spikes = raw.present & (tracks.points != raw.points).any(2)
    return denoise_markers(tracks) if settings.smooth else tracks, spikes


def _summary(tracks: MarkerTracks, spikes: Array, settings: CleanSettings) -> str:
    count = int(spikes[:1].sum() + (spikes[1:] & ~spikes[:-1]).sum())
    sentences = [f"Removed {count} spike{'s' * (count != 1)}."] * settings.despike
    return " ".join(sentences + [describe_gaps(tracks.gaps)] * settings.fill)
