"""The numbers that tune the problem list and the verdict."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReviewSettings:
    """Lengths are in metres and times in seconds."""

    # The verdict. A pair is the limit of "good" and then that of "check".
    fit: tuple[float, float] = (0.015, 0.025)  # an actor's mean residual
    doubted_share: tuple[float, float] = (0.1, 0.4)  # of an actor's labels
    centre_factor: float = 2.0  # on the limits for residuals of joint centres, whose estimators keep no bone rigid
    noticed_after: float = 0.25  # a fault that lasts this long is a reason to check; a briefer one harms no less

    # The whole body jumps if its usual marker moves further than a misfit plus this many of its usual steps.
    jump_steps: float = 3.0

    # Faults that make one row.
    together: float = 0.6  # share of their joint frames that they have in common
    dropout: float = 0.25  # share of an actor's markers from which gaps at much the same time have one cause

    # Which problems are listed, and which of those share a row.
    least_harm: float = 0.004  # a problem that does less is only counted
    least_gap_harm: float = 0.015  # the same for a gap, under which nine in ten move no joint by a centimetre
    bridged_gap: float = 0.1  # the solver crosses a briefer gap as closely as that, whatever is hidden
    plain_harm: float = 0.015  # from which a problem has a row to itself
    recurring: int = 5  # so many of those, of one kind and in one limb, have one cause and share a row again
    standing_out: float = 1.5  # but not one that does this many times the harm of the next

    # An actor is out of the volume from when a `dropout` of their markers is gone for good.
    crossing: float = 1.0  # before that, in which they may lose one body part after another

    # A bone pops if its turn changes between frames by more than the sum of these.
    bone_jump: float = 0.14  # radians
    real_angular_acceleration: float = 1000.0  # rad/s^2 of real motion, which at low rates looks like a pop

    foot_error: float = 0.01  # of sliding or sinking that a viewer notices
    least_slide: float = 0.003  # that is counted at all

    # Harm: the error in the pose.
    worst_error: float = 0.15  # of a body part that has lost its markers; the solver's loss is robust beyond it
    slip_share: float = 0.7  # of the distance by which a marker pops or slips
    soft_share: float = 0.25  # of an error that comes and goes smoothly, as with moving skin or a sliding foot
    wrong_label: float = 0.02  # of a label that is certainly in doubt, where nothing shows it to be wrong
    bone_length: float = 0.1  # for each radian of a pop
    longest: float = 1.5  # an eye minds a longer fault no more


REVIEW = ReviewSettings()
