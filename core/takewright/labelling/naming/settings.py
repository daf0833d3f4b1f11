"""The numbers that tune naming. Lengths are in metres. A score is the log of an odds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NamingSettings:
    # Matching found markers to a layout. Distances are on the template.
    exact_score: float = 9.0  # of a marker that sits exactly at a name's position
    network_error: float = 0.012  # by which the network's mean may be off
    quadratic_limit: float = 4.0  # of the cost, which then grows by its logarithm times `tail_weight`
    tail_weight: float = 2.5
    other_side_penalty: float = 2.0
    proportion_error: float = 0.15  # share by which a distance on the actor may differ from the template's
    cluster_size: int = 3  # markers along one limb, `joint_margin` clear of its joints
    joint_margin: float = 0.045
    same_part: float = 0.2  # within which a marker and a name are on the same part of the body

    # A label's confidence.
    sharpness: float = 1.8  # the tolerances are generous, so the scores understate
    even_score: float = 7.0  # at which a label earns half the confidence of its vote
    score_scale: float = 3.0
    vote_exponent: float = 1.5

    # Recognising a built-in layout. Shares are of the markers found.
    max_added: float = 0.07
    max_mismatch: float = 0.25
    shared_names: float = 0.75  # of a take's names that a built-in layout must have; half for a chosen one

    # Names as evidence.
    contradiction_odds: float = 0.03  # of a marker being worn elsewhere than its name says
    name_prior: float = 0.01  # the posterior mass that a name adds to its own site
    fragment_ratio: float = 2.5  # names for each point in view, above which they name fragments of tracks

    # Scores that given names and pins add.
    keep_name: float = 8.0
    gap_penalty: float = 4.0  # for an unnamed point to take a given name
    likely: float = 15.0
    certain: float = 100.0

    # Joint centres and segment origins.
    unexplained_share: float = 0.04  # of the points, that may be named for parts of the skin
    spine_error: float = 0.15  # share of the trunk's length by which a point may miss a joint of the spine
    rigid_variation: float = 0.06  # share by which the distance between two origins may vary
    distal_ratio: float = 0.6  # of the last link of a leg's origins to the first, under which they are distal
    keypoint_hips: float = 0.68  # thighs between the hips, under which they are inside the body

    # Rigid clusters that are all that is worn. Shares are of the median distance between two points.
    cluster_width: float = 0.2  # share within which a point has a neighbour on its cluster
    cluster_spread: float = 0.006  # share by which their distance may vary
    cluster_misfit: float = 1.2  # from a person's mean pose; 0.4 is usual
    stride_time: float = 0.3  # seconds of travel that say as much of the facing as a lean of that length


NAMING = NamingSettings()
