"""The numbers that tune what the networks are shown, and how their posteriors are read. Metres and seconds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PerceptionSettings:
    # Keyframes.
    looks_per_tracklet: float = 5
    keyframe_rates: tuple[float, float] = (2.0, 6.0)  # the fewest and the most in a second
    min_keyframes: int = 100  # at the higher rate
    unseen_points: int = 5  # in one frame that no keyframe shows: tracking has broken down, so it becomes one

    # Views.
    group_gap: float = 0.8  # between groups of points that are shown separately
    stray_distance: float = 1.3  # from every group, beyond which a point is not shown
    crowd_points: int = 100  # a larger group is shown a person at a time
    trunk_radius: float = 0.2  # seen from above, as are the next two
    personal_space: float = 0.5
    context_radius: float = 0.7

    # Posteriors.
    negligible: float = 0.002  # probability
    region_count: int = 40  # broad patches on each side of the body
    region_radius: float = 0.1
    clearance_range: tuple[float, float] = (0.02, 0.15)  # a point weighs by the square of its clearance, within this
    pooling_rounds: int = 4
    elbow_reach: tuple[float, float] = (0.28, 0.57)  # the part of the template's arm between shoulder and wrist
    lone_hand_penalty: float = 3.0  # log odds
    tail_weight: float = 0.02  # of a marker's expected posterior, far from its place
    tail_variance: float = 6.0  # as a multiple of the core's
    mode_variance: float = 0.004  # of the kernel that finds a posterior's mode
    mode_spacings: float = 2.2  # or this many anchor spacings, if that is wider

    # Hands.
    forearm_start: float = 0.5  # points from this far out on the template's arm give the hand's frame
    finger_points: float = 4.6  # wrists and the back of a hand carry up to four markers; more means fingers
    off_hand: float = 0.9  # probability of being elsewhere, above which a point near a hand is not shown

    # How far from its place a marker is usually worn.
    finger_tolerance: float = 0.01
    extremity_tolerance: float = 0.017  # on a hand or a foot
    trunk_tolerance: float = 0.026
    limb_tolerances: tuple[float, float] = (0.018, 0.04)  # at `limb_distances` from the nearest joint
    limb_distances: tuple[float, float] = (0.03, 0.1)


PERCEPTION = PerceptionSettings()
