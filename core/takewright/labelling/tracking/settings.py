"""The numbers that tune tracking. Metres and seconds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TrackingSettings:
    # Linking neighbouring frames. A point's gate is the residual that its predicted position may have.
    max_rounds: int = 30
    gate_noise: float = 0.012  # however slow the motion
    gate_acceleration: float = 40.0  # m/s^2 that a prediction may overlook
    gate_per_step: float = 0.3  # share of the point's own step
    rival_ratio: float = 2.0  # the second nearest point is this many times as far, and `rival_margin` more
    rival_margin: float = 0.002
    tracked_share: float = 0.8  # of the links stay in one column if the capture system tracked the points
    tracked_sample: int = 200  # frames in which that is tried
    smooth_step: float = 0.008  # the change of step under which its link needs no check
    tracked_gate: float = 1.5  # its links then get a gate this many times as wide
    drift_frames: int = 7  # each way, over which the whole cloud's step is a median

    # Joining tracklets across a gap. The scale is that of the residual after coasting through it.
    longest_gap: float = 0.3
    max_successors: int = 150  # that are tried for one tracklet
    velocity_time: float = 0.025  # over which the speed at a tracklet's end is measured
    scale_noise: float = 0.003
    scale_speeds: tuple[float, ...] = (1.0, 0.15, 0.04)  # m/s, if the speed is known at neither end, one or both
    scale_per_travel: float = 0.08
    scale_per_swerve: float = 0.1
    scale_acceleration: float = 0.6
    chance_scale: float = 0.12  # at which a join says no more than chance
    max_join_odds: float = 6.0  # log odds

    # A marker that drops off.
    rest_time: float = 0.3
    rest_radius: float = 0.004
    fall_height: float = 0.15
    fall_speed: float = 0.6  # m/s downwards, at that height over where it lands
    release_speed: float = 0.15


TRACKING = TrackingSettings()
