"""The numbers that tune contacts and foot locking. Lengths and speeds are for an adult, and scale with the legs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ContactSettings:
    near_floor: float = 0.04  # metres within which a resting foot is taken to be on the floor
    sole_error: float = 0.045  # metres by which two soles on one floor may disagree
    still_speed: float = 0.3  # m/s under which a point is at rest
    still_per_travel: float = 0.12  # plus this share of the hips' speed: a runner's foot is never as still
    entry_share: float = 0.7  # hysteresis: share of that speed which a contact must get under at some time
    tipped: float = 0.02  # metres that a planted point may be above the other end of its foot
    upright_angle: float = 35.0  # degrees by which a sole on a step may tilt
    flicker_time: float = 0.06  # seconds: shorter contacts, and shorter breaks in one, are dropped
    step_time: float = 0.12  # seconds for which a step must carry the body; the top of a jump is over sooner
    creep: float = 0.05  # metres: a point that moves this far in `creep_time` is pivoting or being dragged
    creep_time: float = 0.5
    speed_window: float = 0.02  # seconds, each way, over which a point's speed is measured
    travel_window: float = 0.1  # and that of the hips


@dataclass(frozen=True)
class LockSettings:
    ease: float = 0.2  # seconds over which a correction fades around a contact
    hip_time: float = 0.15  # seconds, each way, over which a move of the hips is spread
    jitter_time: float = 0.026  # seconds, each way, within which a change is noise
    snap_height: float = 0.06  # metres: a contact this near the floor is held on it
    knee_slack: float = 0.005  # share of its length that a corrected leg keeps in hand: about 11 degrees at the knee


CONTACTS, LOCK = ContactSettings(), LockSettings()
