"""The numbers that tune the rigidity model and the fault detector. Lengths are in metres and times in seconds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RigiditySettings:
    samples: int = 100  # frames from which distances and shapes are learned
    neighbours: int = 5  # that judge a marker, and from which its triad is chosen
    distance_cost: float = 0.02  # when little moves everything seems rigid, and the nearest are the best bet
    least_height: float = 0.025  # of a triad's triangle, for it to show millimetres of slip
    least_spread: float = 0.005  # that one marker must stand out of the others' line, for any rotation to be seen
    same_person: float = 0.009  # markers are never put on two people so alike that rigid distances differ by less


@dataclass(frozen=True)
class FaultSettings:
    misfit: float = 0.05  # the residual from which a marker does not fit the body
    off_body: float = 0.15  # a marker that moves further has not slipped: it fell off, or is another point

    # A jump is a step that differs from the steps around it by more than the sum of these three.
    jump: float = 0.015
    real_acceleration: float = 60.0  # m/s^2 of real motion, which at low rates looks like a jump
    speed_share: float = 0.3  # of the usual step, since a fast limb also turns fast

    spreads: float = 3  # a jump or a sudden slip is also this many times the marker's usual jitter or wander
    widest_pop: int = 3  # frames
    moment: float = 0.03  # what happens within this time is sudden
    pause: float = 0.1  # a fault that pauses for less is still the same one
    lasting: float = 2.0  # a marker that stays longer in a new position is there for good
    minor_share: float = 1 / 3  # of a jump: distances that change by less than this have been kept

    judged_from: int = 12  # frames of a run in which its strain is measured
    telling_strain: float = 0.003  # a smaller difference between two readings decides nothing
    wrong_strain: float = 0.012  # from which a point is not where its marker is worn

    # A marker that falls off.
    fall_speed: float = 0.6  # m/s downwards, at a height of `off_body` over where it lands
    release_speed: float = 0.15  # m/s downwards, from which it has left the body
    rest_time: float = 0.3  # for which it then lies within `rest_radius`
    rest_radius: float = 0.004


@dataclass(frozen=True)
class SlipSettings:
    most: int = 12  # that are looked for in one take
    samples: int = 400  # frames that are searched at a time, at most
    sample_rate: float = 20  # Hz, at most
    least_time: float = 0.5  # on each side of a slip; a gap of this long hides how it happened
    least_distance: float = 0.018
    most_strays: float = 0.1  # share of one side's samples that may be nearer to the other side's position
    sharpness: float = 0.5  # the share of it that happens in a moment, beyond any steady slide
    firm_spreads: float = 8  # a slip that is not seen to be sudden is this many times the marker's wander


RIGIDITY = RigiditySettings()
FAULTS = FaultSettings()
SLIPS = SlipSettings()
