"""The numbers that tune the naming of markers. Distances are metres on the template, and scores are log odds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NamingSettings:
    # Matching found markers to a layout.
    exact_score: float = 9.0  # of a marker that sits exactly at a name's place
    usual_tolerance: float = 0.03
    network_error: float = 0.012  # by which the network's mean may be off
    quadratic_limit: float = 4.0  # of the cost, which then grows by its logarithm times `tail_weight`
    tail_weight: float = 2.5
    twin_distance: float = 0.06  # a trunk marker with no mirror image this near may be worn on either side
    other_side_penalty: float = 2.0
    size_error: float = 0.15  # share by which a distance on the actor may differ from the template's
    cluster_size: int = 3  # markers along one limb, `joint_margin` clear of its joints
    joint_margin: float = 0.045
    cluster_side: float = 0.02  # from the limb's axis to their mean, for them to be on one side of it
    leftover_distance: float = 0.2  # within which a leftover marker takes a leftover name
    sharpness: float = 1.8  # the tolerances are generous, so the scores understate
    min_presence: float = 0.15  # share of the take, for a marker that no layout vouches for
    even_score: float = 7.0  # at which a label earns half the confidence of its vote
    score_scale: float = 3.0
    vote_exponent: float = 1.5

    # Recognising a built-in layout. Shares are of the markers found.
    max_added: float = 0.07
    max_missing: float = 0.25  # on the parts of the body that wear any
    max_mismatch: float = 0.25
    bare_distance: float = 0.2  # from every found marker, beyond which a name lies on a bare part
    shared_names: float = 0.75  # of a take's names that a built-in layout must have; half for a chosen one

    # Names as evidence.
    contradiction_odds: float = 0.03  # of a marker being worn elsewhere than its name says
    sure_posterior: float = 0.6  # its mass and concentration, for a place to contradict a name
    name_prior: float = 0.01  # the posterior mass that a name adds to its own site
    agreement: float = 0.03  # from its site, within which a marker agrees with its name
    swap_distance: float = 0.07  # from a layout's place, past which it contradicts its name
    fragment_ratio: float = 2.5  # names for each point in view, above which they name fragments of tracks

    # Given names and pins as constraints.
    keep_name: float = 8.0
    least_own_score: float = 3.0
    likely: float = 15.0
    certain: float = 100.0
    gap_penalty: float = 4.0  # for an unnamed point to take a given name

    # Joint centres and segment origins.
    rigid_variation: float = 0.06  # share by which the distance between two origins may vary
    distal_ratio: float = 0.6  # of the last link of a leg's origins to the first, under which they are distal
    keypoint_hips: float = 0.68  # thighs between the hips, under which they are inside the body
    spine_error: float = 0.15  # share of the trunk by which a point may miss the joint that it is given

    learning_frames: int = 200
    plate_agreement: float = 0.003  # between takes, for a pair to be rigid


NAMING = NamingSettings()
