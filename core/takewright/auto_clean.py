"""Despikes, smooths, solves, fills and locks a whole take, doing only what is safe without a look."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from takewright.arrays import Array, length
from takewright.feet.contacts import find_contacts
from takewright.feet.locking import lock_feet
from takewright.markers.faults import find_faults
from takewright.motion import Motion
from takewright.repair.denoising import denoise_markers
from takewright.repair.gaps import describe_gaps, fill_gaps
from takewright.repair.spikes import remove_sure_spikes
from takewright.runtime.progress import Progress, part_of, silent
from takewright.runtime.threads import in_parallel, meanwhile, single_threaded_blas
from takewright.selection import check_positive
from takewright.solving.actor import Actor
from takewright.solving.pipeline import match_cast, prepare_cast, solve_cast
from takewright.solving.stretches import ChangedStretch, find_changed_stretches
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
            check_positive(self.longest, "the longest gap")


@dataclass(frozen=True, eq=False)
class CleanTake:
    """The result of an automatic clean-up. `tracks.unfilled` lists the gaps that it left."""

    tracks: MarkerTracks
    motions: list[Motion]  # one for each actor
    spikes: Array  # (frames, markers): the samples that were taken out
    summary: str  # one line on what was done to the markers, and what was left


_ALL_STEPS = CleanSettings()
_WIDEST_SEAM = 0.02  # metres by which a joint may differ between the solve of a stretch and that of the whole


@single_threaded_blas()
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
    progress("Calibrating", 0)
    smoothing = meanwhile(lambda: _despike_and_smooth(as_tracks(take), settings))
    # Calibrating on the raw markers gives the skeleton of a plain solve, so that the two can be compared.
    cast = [prepared.actor for prepared in prepare_cast(take, match_cast(take, actors))]
    return _solve_and_finish(*smoothing.result(), cast, settings, part_of(progress, 0.15, 1))


def clean_with_cast(take: Labelled, cast: Sequence[Actor], settings: CleanSettings, progress: Progress) -> CleanTake:
    """As `clean_take`, with one calibrated actor for each of `take.actors`."""
    progress("Cleaning markers", 0)
    return _solve_and_finish(*_despike_and_smooth(as_tracks(take), settings), cast, settings, progress)


@single_threaded_blas()
def _solve_and_finish(
    tracks: MarkerTracks, spikes: Array, cast: Sequence[Actor], settings: CleanSettings, progress: Progress
) -> CleanTake:
    motions = solve_cast(prepare_cast(tracks, cast), part_of(progress, 0.15, 0.5))
    if settings.despike and (pops := _find_pops(tracks, motions)).any():
        tracks, spikes = tracks.without(pops), spikes | pops
        progress("Solving", 0.5)
        motions = [
            _solve_again(tracks.only(name), actor, motion, pops[:, tracks.indices_of(name)])
            for name, actor, motion in zip(tracks.actors, cast, motions, strict=True)
        ]
    progress("Filling gaps", 0.7)
    tracks = _fill(tracks, motions, settings)  # these fills have no weight in a solve, so none need follow
    # The tracks from before the fill can then be let go.
    pairs = zip(tracks.actors, motions, strict=True)
    motions = [replace(motion, seen_markers=tracks.only(name).points) for name, motion in pairs]
    progress("Locking feet", 0.85)
    if settings.lock:
        motions = [lock_feet(motion) for motion in motions]
    progress("Locking feet", 1)
    return CleanTake(tracks, motions, spikes, _summarise(tracks, spikes, settings))


def clean_markers(take: Labelled, motions: Sequence[Motion] = (), settings: CleanSettings = _ALL_STEPS) -> CleanTake:
    """The marker steps of `clean_take`, for a take that is solved already. Its `motions` only guide the fill."""
    tracks, spikes = _despike_and_smooth(as_tracks(take), settings)
    tracks = _fill(tracks, motions, settings)
    return CleanTake(tracks, list(motions), spikes, _summarise(tracks, spikes, settings))


def _despike_and_smooth(raw: MarkerTracks, settings: CleanSettings) -> tuple[MarkerTracks, Array]:
    tracks = remove_sure_spikes(raw) if settings.despike else raw
    spikes = raw.present & (tracks.points != raw.points).any(2) if tracks is not raw else np.zeros_like(raw.filled)
    if settings.smooth:
        tracks = denoise_markers(tracks)
    return tracks, spikes


def _find_pops(tracks: MarkerTracks, motions: Sequence[Motion]) -> Array:
    """(frames, markers): the pops that the problem list would show. One between gaps shows only against the body."""
    residuals = np.full(tracks.filled.shape, np.nan, np.float32)
    for actor, motion in zip(tracks.actors, motions, strict=True):
        residuals[:, tracks.indices_of(actor)] = motion.residuals
    pops = np.zeros_like(tracks.filled)
    measured = tracks.without(tracks.filled) if tracks.filled.any() else tracks
    for fault in find_faults(measured.points, tracks.rate, tracks.names, residuals):
        if fault.kind == "pop":
            pops[fault.span, tracks.names.index(fault.marker)] = True
    return pops


def _solve_again(tracks: MarkerTracks, actor: Actor, motion: Motion, changed: Array) -> Motion:
    """One actor's motion, solved again around the `changed` samples (frames, markers). Its arrays are written to."""
    whole = slice(0, len(changed))
    stretches = find_changed_stretches(np.any(changed, axis=1), ~tracks.present, tracks.rate, whole)
    if not stretches:
        return motion

    def solve(stretch: ChangedStretch) -> Motion:
        usual = None if stretch.usual is None else motion.rotations[stretch.usual]
        return stretch.solve(tracks.excerpt(stretch.solved), actor, usual)

    # Some things show only in the whole take: a marker that slipped long before, or that unmarked legs are seated.
    has_slip = any(finding.kind == "slipped" for finding in motion.findings)
    solves = [] if has_slip else list(zip(stretches, in_parallel(solve, stretches), strict=True))
    if has_slip or any(_measure_seam(stretch, fresh, motion) > _WIDEST_SEAM for stretch, fresh in solves):
        return solve_cast(prepare_cast(tracks, [actor]))[0]
    for stretch, fresh in solves:
        stretch.blend(fresh, motion, whole)
    return replace(motion, contacts=find_contacts(motion))


def _measure_seam(stretch: ChangedStretch, fresh: Motion, motion: Motion) -> float:
    """The most metres by which the two solves' joints differ where one starts to fade into the other."""
    frames = stretch.replaced
    ends = [end for end in (frames.start, frames.stop - 1) if stretch.weights[end - frames.start] < 1]
    bones = range(motion.rotations.shape[1])
    old = motion.pose_bones(bones, np.array(ends, int))[1]
    new = fresh.pose_bones(bones, np.array(ends, int) - stretch.solved.start)[1]
    return float(length(new - old).max(initial=0))


def _fill(tracks: MarkerTracks, motions: Sequence[Motion], settings: CleanSettings) -> MarkerTracks:
    return fill_gaps(tracks, longest=settings.longest, motion=motions) if settings.fill else tracks


def _summarise(tracks: MarkerTracks, spikes: Array, settings: CleanSettings) -> str:
    sentences = []
    if settings.despike:
        count = np.count_nonzero(spikes[:1]) + np.count_nonzero(spikes[1:] & ~spikes[:-1])
        sentences.append("Removed 1 spike." if count == 1 else f"Removed {count} spikes.")
    if settings.fill:
        sentences.append(describe_gaps(tracks.gaps))
    return " ".join(sentences)
