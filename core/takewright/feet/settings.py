"""The numbers that tune contacts and foot locking. Lengths and speeds are for an adult, and scale with the legs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ContactSettings:
    near_floor: float = 0.045  # metres by which what rests on a floor or a step may seem to be off it
    still_speed: float = 0.3  # m/s under which a point is at rest
    still_per_travel: float = 0.12  # plus this share of the hips' speed: a runner's foot is never as still
    entry_share: float = 0.7  # hysteresis: share of that speed which a contact must get under at some time
    tipped: float = 0.02  # metres that a planted point may be above the other end of its foot
    upright_angle: float = 35.0  # degrees by which a sole on a step may tilt
    flicker_time: float = 0.06  # seconds: shorter contacts, and shorter breaks in one, are dropped
    step_time: float = 0.12  # seconds for which a step, or a part of the body, must bear weight
    creep: float = 0.05  # metres: a point that moves this far in `creep_time` is pivoting or being dragged
    creep_time: float = 0.5
    speed_window: float = 0.02  # seconds, each way, over which speeds are measured
    level_angle: float = 60.0  # degrees: a foot that is tipped further, as in kneeling, says little of the floor
    zero_floor: float = 0.025  # metres: a floor this near zero is at zero, as capture volumes are calibrated
    zero_floor_unseen: float = 0.06  # the same, if no foot ever stands level on it


@dataclass(frozen=True)
class BodyContactSettings:
    still_speed: float = 0.2  # m/s under which a part is at rest
    step_reach: float = 0.8  # metres from a footprint on a step within which the step is taken to extend
    braced_speed: float = 0.06  # m/s: a hand this still, while its shoulder moves, holds on to something
    braced_travel: float = 0.1  # metres that the shoulder must move meanwhile, and
    braced_ratio: float = 5.0  # times as far as the hand
    seated_offset: float = 0.17  # metres by which the trunk is behind the ankles, so that they cannot bear it
    seated_time: float = 0.3  # seconds


@dataclass(frozen=True)
class BeltSettings:
    window: float = 1.5  # seconds over which a treadmill's speed is measured
    slowest: float = 0.25  # m/s
    stance_height: float = 0.03  # metres above its lowest in the window at which a foot may be on the belt
    tolerance: float = 0.25  # share of the belt's speed by which a foot on it may differ
    agreement: float = 0.6  # share of the frames in stance that must be within that
    each_foot: float = 0.1  # share of the window for which each foot must be carried by it
    least_windows: int = 4  # in a row, of three to a window's length, unless the take is shorter
    travel_share: float = 0.4  # share of the belt's speed under which the feet count as staying in place


@dataclass(frozen=True)
class LockSettings:
    ease: float = 0.2  # seconds over which a correction fades around a contact
    hold_time: float = 10.0  # seconds for which a resting point is held before it has noticeably given way
    moving_speed: float = 0.16  # m/s at which a planted point is landing, pivoting or leaving, and is not held
    furthest: float = 0.02  # metres by which an ankle, a heel or a toe is ever moved, unless it is pinned
    floor_lift: float = 0.007  # metres by which a sole that rests off the floor is brought towards it
    estimate_leeway: float = 3.0  # times those three, for legs that were only estimated: their slides are errors
    pointed: float = 0.7  # share of a foot's length by which its heel is above its ball, when it is on its toe tips
    longest_foot: float = 0.24  # share of a person's leg, from the ankle to the ball, beyond which a foot is stiffer
    stumpy_iterations: int = 4  # for the legs of such a character
    pin_iterations: int = 20  # at most, for a foot or a character's limb: a pin may ask for much
    # Standard deviations of the corrections: the larger, the more readily a part gives way.
    shift: float = 0.007  # metres, of the root and of a footprint
    swing: float = 0.7  # degrees, of a whole leg about its hip
    knee: float = 1.5
    foot: float = 5.0
    # Standard deviations of the goals, in metres: the smaller, the more exactly one is met.
    ground: float = 0.002  # for what would be under the ground
    planted: float = 0.001  # for a character's planted sole
    pinned: float = 0.00003


CONTACTS, BODY_CONTACTS, BELT, LOCK = ContactSettings(), BodyContactSettings(), BeltSettings(), LockSettings()
