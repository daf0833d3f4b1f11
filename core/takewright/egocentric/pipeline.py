"""Refines a whole egocentric take."""

from takewright.arrays import Array
from takewright.egocentric.camera import Vector
from takewright.egocentric.fitting.aiming import aimed
from takewright.egocentric.fitting.energy import EnergySettings, lens_terms, terms_for
from takewright.egocentric.fitting.latent_fit import fit_latent
from takewright.egocentric.fitting.skeleton_fit import solve_joints
from takewright.egocentric.grounding.lag import lag_by_shake, lag_by_uncertainty
from takewright.egocentric.grounding.placement import Grounded, ground
from takewright.egocentric.grounding.timing import Sampled, resampled, sample, start_offset
from takewright.egocentric.notes import notes_on
from takewright.egocentric.result import EgoMotion
from takewright.egocentric.track import EgoTrack
from takewright.runtime.progress import Progress, part_of, silent
from takewright.runtime.threads import single_threaded_blas


@single_threaded_blas()
def refine(
    track: EgoTrack,
    *,
    scale: float | None = None,
    up: Vector | str | None = None,
    floor: float | None = None,
    time_offset: float | None = None,
    camera_offset: Vector | None = None,
    progress: Progress = silent,
) -> EgoMotion:
    """Steady motion on a level floor at zero, with a frame for each of the track's. What is not given is estimated.

    `scale` is metres to a unit of the camera track, and `up` a direction or an axis ("Z", "-Y") in its world.
    `floor` is the floor's height along `up` in metres, from that world's origin.
    `time_offset` is seconds to add to the poses' times to reach the camera's clock.
    `camera_offset` is where the poses' camera is on the tracked device: metres, and then a quaternion xyzw or not.
    """
    progress("Finding scale and floor", 0)
    camera = track.camera.knowing(scale, up).mounted(camera_offset)
    sampled = sample(track, camera, start_offset(track) if time_offset is None else time_offset)
    grounded = ground(sampled, floor)
    if time_offset is None:
        progress("Matching the clocks", 0.2)
        sampled, grounded = _synchronised(track, sampled, grounded, floor)
    latent, terms = latent_problem(track, sampled, grounded, EnergySettings())
    points = fit_latent(latent, terms, part_of(progress, 0.3, 0.7))

    def at_frames(values: Array) -> Array:
        return resampled(values, sampled.times, sampled.track_times)

    motion = solve_joints(points, grounded, sampled, track.rate, part_of(progress, 0.7, 1))
    rotations, positions = (
        grounded.placement.rotation @ sampled.track_rotations,
        at_frames(grounded.observations.positions),
    )
    progress("Solving", 1)
    return EgoMotion(
        **{name: getattr(motion, name) for name in ("skeleton", "root", "rotations", "rate", "contacts")},
        points=at_frames(points),
        before=track.joints @ rotations.swapaxes(1, 2) + positions[:, None],
        camera_rotations=rotations,
        camera_positions=positions,
        scale=grounded.placement.scale,
        is_scale_sure=grounded.is_scale_sure,
        up=grounded.placement.rotation[2],
        floor=-float(grounded.placement.shift[2]),
        time_offset=sampled.offset,
        notes=tuple(notes_on(sampled, grounded, motion)),
    )


def _synchronised(
    track: EgoTrack, sampled: Sampled, grounded: Grounded, floor: float | None
) -> tuple[Sampled, Grounded]:
    """Each of two searches may propose a lag, which is kept if the encoder is then more certain."""
    for search in (lag_by_shake, lag_by_uncertainty):
        if lag := search(sampled, grounded):
            lagged = sample(track, sampled.camera, sampled.offset + lag)
            other, shared = ground(lagged, floor), sampled.tracked & lagged.tracked
            if other.posterior.errors[shared].sum() < grounded.posterior.errors[shared].sum():
                sampled, grounded = lagged, other
    return sampled, grounded


def latent_problem(
    track: EgoTrack, sampled: Sampled, grounded: Grounded, weights: EnergySettings
) -> tuple[Array, dict[str, Array]]:
    """The latent to start from, and the terms of the energy."""
    lens = {}
    if track.detections:
        detections = track.detections[sampled.nearest]
        grounded, merit = aimed(grounded, detections)
        lens = lens_terms(grounded.observations, detections, merit * weights.lens)
    terms = terms_for(grounded.observations, grounded.posterior, sampled.tracked, grounded.heights, weights)
    return grounded.posterior.latent, terms | lens
