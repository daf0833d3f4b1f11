"""The numbers that tune how people are told apart. Metres and seconds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SegmentationSettings:
    # Chests in one frame.
    agreement: float = 0.12  # within which two points' estimates of the chest agree
    chest_radius: float = 0.26  # within which there is no second body
    min_votes: int = 6
    stray_share: float = 0.002  # the nearness to a chest at which a point is half its own

    # Following a body from keyframe to keyframe.
    forget: float = 1.0  # unseen for this long, it has left
    absence: float = 0.3  # unseen for this long with all its tracks broken, it may be someone else
    step: float = 0.5  # that a chest may move at once, and then at `speed`
    speed: float = 4.0
    nearness_weight: float = 2.0  # in tracklets shared
    memory: float = 0.7  # of a body's share of a tracklet, from one keyframe to the next

    # Real bodies, by the mean concentration of their posteriors. Less will do if they bend, or have names.
    concentration: float = 0.62
    bending_concentration: float = 0.45
    named_concentration: float = 0.35
    bend: float = 0.015  # the median change of distances in `bend_time`
    bend_time: float = 0.25
    min_points: int = 14  # for a further body, or `min_share` of the first body's
    min_share: float = 0.75
    min_time: float = 0.7

    # Whose a tracklet may be.
    claim: float = 0.15  # a share of it that counts
    faint_claim: float = 0.02  # that is worth a second offer
    rival_claim: float = 0.6
    well_seen: int = 4  # keyframes
    reach: float = 1.5  # from the chest
    out_of_reach: float = 1.8
    rematches: int = 2
    firmly_held: float = 5.0  # log odds

    # Whether two appearances are one person.
    overlap: float = 0.2
    same_within: float = 0.008  # markers are never put on two people that much alike
    rigid_scale: float = 0.012
    min_rigid_pairs: int = 6


SEGMENTATION = SegmentationSettings()
