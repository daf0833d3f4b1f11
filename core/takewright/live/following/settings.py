"""The numbers that tune following. Lengths are in metres, times in seconds and angles in radians.

A score is the log of an odds against being no marker of the actor's.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class FollowSettings:
    shortest_step: float = 1e-4  # between frames
    longest_step: float = 0.25  # any step outside these two is a break in the stream

    # The pose.
    walk: tuple[float, float] = (0.1, 0.1)  # variance gained in a second, by the hips' position and by each angle
    coasting: float = 0.04  # over which a motion that no marker shows dies away
    prior_rate: float = 30  # times a second that the pose prior counts
    habit: float = 1.0  # over which a limb's usual pose is averaged, to which it returns when hidden
    loss_scale: float = 0.008
    jolt: float = 0.025  # by which a marker must miss its prediction for the frame to be fitted coarse to fine,
    jolt_loss_scales: tuple[float, ...] = (0.06, 0.02)  # as a sudden move would otherwise count as an outlier

    # Labels. The scores are added to that of a point's position.
    usual_miss: float = 0.013  # of a marker from the model's along each axis, besides its miss in calibration
    even_score: float = 2.5
    held_score: float = 8.0  # for the label that a point has had for `proving_time`
    proving_time: float = 0.3
    past_weight: float = 0.5  # of the point's own scores over that time
    usual_gap: float = 0.1
    ghost_life: float = 0.1
    most_doubt: float = 4.0  # of a marker that has long been hidden, which a point that has long been seen makes up for
    worst_past: float = -8.0

    # Looks with the body network.
    look_intervals: tuple[float, float] = (0.05, 0.5)  # while the body or a limb is lost, and otherwise
    doubt_reach: float = 0.12  # from a missing marker, within which a spare point is worth a look
    fit_score: float = 6.0  # of a marker that the pose meets exactly
    kept_score: float = 1.5  # more, if its point has had that label for `proving_time`
    better: float = 3.0  # score by which another pose of a limb must beat the present one
    least_share: float = 0.25  # of the markers, with fewer of which the actor is out of view
    found_share: float = 0.5  # and that must fit for them to be found again

    # Calibration, on a window of the stream.
    first_window: float = 0.2
    growth: float = 0.5  # as a share of the window, after which it is calibrated again
    still_interval: float = 5.0  # or after this, while the actor has hardly moved
    longest_window: float = 30.0
    sure_window: float = 4.0  # from which the units and the up axis are not worked out again
    patience: float = 1.0  # for which a body may go unfollowed before the window starts anew
    glide: float = 0.5  # over which the skeleton and its pose go over to a new calibration's


FOLLOW = FollowSettings()
