"""The numbers that tune egocentric refinement, a class to a stage. Lengths are in metres and times in seconds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ClockSettings:
    """Matching the poses' clock to the camera's."""

    search: float = 2.0  # each way
    least_gain: float = 0.03  # a lag is believed if it takes away this share of the body's shake
    penalty: float = 0.05  # for each second of lag, since in a walk one stride looks like the next
    fewest_frames: int = 48
    most_frames: int = 750  # of the stretch that is searched
    encoder_step: int = 3  # frames, of the search by the encoder's uncertainty
    encoder_reach: int = 15
    encoder_gain: float = 0.015  # the share of that uncertainty which a lag must take away


@dataclass(frozen=True)
class FloorSettings:
    foot_error: float = 0.025  # in the height of a planted foot; it lasts for about a second
    toe_height: float = 0.037  # in leg lengths, as is the next
    ankle_above_toe: float = 0.045
    flat_quantile: float = 0.35  # heels lift more often than toes do, so a flat foot lies towards the low end
    floor_quantile: float = 0.25  # of the planted feet's heights, where the search for the floor starts
    tilt_sigma: float = 0.03  # radians by which the floor may disagree with the encoder's vertical
    loss_scales: tuple[float, ...] = (6, 4, 3, 2, 2, 2)  # of each reweighting, in `foot_error`
    wrong_floor: float = 0.5  # between the feet and a floor that was given, at which it is refused


@dataclass(frozen=True)
class LensSettings:
    unrelated: float = 0.5  # radians, usually, between a joint and its detection, at which they are refused
    most_merit: float = 8.0  # the detections' precision as a multiple of that of the joints' own directions


@dataclass(frozen=True)
class SkeletonSettings:
    neck_sigma: float = 0.02  # how far the rig may stand from each joint
    arm_sigmas: tuple[float, ...] = (0.008, 0.004, 0.003)
    leg_sigmas: tuple[float, ...] = (0.006, 0.004, 0.002, 0.002)
    loss_scales: tuple[float, ...] = (0.1, 0.05, 0.03)  # of the robust loss, in each step of the fit
    prior_weight: float = 4.0  # times the solver's anatomical pose prior
    trunk_quantile: float = 0.8  # of the trunk's length, which bending shortens
    hinge_prior: float = 0.2  # the weight of the likely axis of a nearly straight knee or elbow


CLOCK, FLOOR, LENS, SKELETON = ClockSettings(), FloorSettings(), LensSettings(), SkeletonSettings()
