"""Refines a whole egocentric take."""

from takewright.arrays import Array
from takewright.egocentric.camera import Vector
from takewright.egocentric.energy import Weights, lens_terms, terms_for
from takewright.egocentric.grounding import Grounded, ground
from takewright.egocentric.latent_fit import fit_latent
from takewright.egocentric.result import EgoMotion, remarks
from takewright.egocentric.skeleton_fit import solve_joints
from takewright.egocentric.timing import Sampled, resampled, synchronise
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
    progress("Matching the clocks", 0)
    sampled = synchronise(track, track.camera.knowing(scale, up).mounted(camera_offset), time_offset)
    progress("Finding scale and floor", 0.05)
    grounded = ground(sampled, floor)
    terms = energy_terms(track, sampled, grounded, Weights())
    points = fit_latent(grounded.belief.latent, terms, part_of(progress, 0.3, 0.7))

    def at_frames(values: Array) -> Array:
        return resampled(values, sampled.times, sampled.track_times)

    motion = solve_joints(points, grounded, sampled, track.rate, part_of(progress, 0.7, 1))
    turns, places = grounded.placement.carry(sampled.track_turns, at_frames(sampled.sightings.places))
    progress("Solving", 1)
    return EgoMotion(
        **{name: getattr(motion, name) for name in ("skeleton", "root", "rotations", "rate", "contacts")},
        points=at_frames(points),
        before=track.joints @ turns.swapaxes(1, 2) + places[:, None],
        camera_turns=turns,
        camera_places=places,
        scale=grounded.placement.scale,
        is_scale_sure=grounded.is_scale_sure,
        up=grounded.placement.turn[2],
        floor=-float(grounded.placement.shift[2]),
        time_offset=sampled.offset,
        notes=remarks(sampled, grounded),
    )


def energy_terms(track: EgoTrack, sampled: Sampled, grounded: Grounded, weights: Weights) -> dict[str, Array]:
    terms = terms_for(grounded.sightings, grounded.belief, sampled.tracked, grounded.heights, weights)
    if track.detections:
        terms |= lens_terms(grounded.sightings, track.detections[sampled.nearest], weights.lens)
    return terms
