"""The numbers that tune the problem list."""

from dataclasses import dataclass
from math import sqrt


@dataclass(frozen=True)
class ReviewSettings:
    """Lengths are in metres and times in seconds."""

    misfit: float = 0.04  # the residual from which a marker may have the wrong label
    pause: float = 0.1  # a fault that pauses for less is still the same one
    dropout: float = 0.25  # share of an actor's markers from which gaps at much the same time have one cause
    together: float = 0.6  # faults that share this much of their joint frames are one problem

    # Jumps: steps that differ from those around them.
    jump: float = 0.015
    real_acceleration: float = 60.0  # m/s^2 of real motion, which at low rates looks like a jump
    speed_share: float = 0.3  # of the usual step, which is added to that: a fast limb also turns fast
    widest_pop: int = 3  # frames
    unfollowed: float = 0.35  # of its jump, by which a marker that pops must leave the body or its neighbours
    bone_jump: float = 0.14  # radians
    real_angular_acceleration: float = 1000.0  # rad/s^2

    # Strain: how far a point is from keeping a marker's usual distances to its most rigid neighbours.
    neighbours: int = 5
    learned_from: int = 200  # frames
    judged_from: int = 12  # frames of a tracklet
    distance_cost: float = 0.02  # when little moves everything seems rigid, and the nearest are the best bet
    telling_strain: float = 0.003  # a smaller difference between two readings decides nothing
    wrong_strain: float = 0.012  # from which a point is not where its marker is worn
    swap_tries: int = 3  # other labels that are tried for a point
    longest_slip: float = 2.0  # between a jump and the next, for them to be one fault whatever the strain

    # Unlabelled points.
    continuing: float = 0.012  # from where a marker was heading, within which a point continues it
    fitting_strain: float = 0.004  # below which a point is a marker's, with no track to say so
    shortest_claim: int = 3  # frames

    # Harm: the error in the pose, for each metre of a fault.
    largest: float = 0.15  # a marker that is further off does no more, as the solver's loss is robust
    slip_share: float = 0.7
    skin_share: float = 0.25  # of a misfit that comes and goes smoothly, as moving skin does
    contact_share: float = 0.25
    # Harm: the error in the pose, in metres.
    lost_part: float = 0.15  # of a body part with none of its markers, which falls with the square of the share lost
    lost_after: float = 0.3  # seconds, up to which the solver bridges some of that
    wrong_label: float = 0.02  # of a label that is certainly in doubt, where nothing shows it to be wrong
    renamed: float = 0.01
    bone_length: float = 0.1  # for each radian of a pop
    shortest: float = 0.3  # seconds; an eye catches a briefer fault no less
    longest: float = 1.5  # and minds a longer one no more

    def harm(self, error: float, frames: int, rate: float) -> float:
        return float(error) * sqrt(min(max(frames / rate, self.shortest), self.longest))


SETTINGS = ReviewSettings()
