"""The numbers that tune the assignment of tracklets to markers. Metres and seconds; scores are log odds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AssignmentSettings:
    # Rounds.
    max_rounds: int = 7
    settled_change: float = 1e-3  # share of the samples that a last round may still relabel
    unsettled_change: float = 0.01  # above which the fourth round still distrusts its neighbours' labels
    discovery_tolerance: float = 0.015  # of a marker found in one frame, with no layout
    signature_prior: float = 2.0  # keyframes that a slot's last signature is worth

    # The network's score.
    network_weight: float = 0.7
    likelihood_floor: float = 3e-4
    ghost_density: float = 0.02  # of a ghost's likelihood at any one slot
    stray_penalty: float = 20.0  # for a point that is nowhere near the body
    unseen_penalty: float = 2.0  # for a tracklet that no keyframe shows
    length_gain: float = 0.3  # a tracklet's scores grow by this for each e-fold of `length_unit` in its length
    length_unit: float = 0.1

    # The score from distances between markers, with a Student's t loss.
    sample_spacing: float = 0.2
    learning_frames: int = 240
    neighbours: int = 10
    max_neighbours_counted: int = 5  # a few distances fix a point, so more of them count for no more
    vague_scale: float = 0.06  # a distance that varies this much says nothing
    min_scale: float = 0.002
    scale_per_separation: float = 0.025  # what is far apart on the body is never quite rigid
    neighbour_reach: float = 0.3  # a neighbour this far away counts as twice as loose
    wobble_speed: float = 4.0  # m/s at which skin and tracking errors have doubled
    max_distance_cost: float = 6.0
    distance_gain: float = 0.7
    trusted_age: float = 1.3  # what rides on the body this long is a marker, even if it fits badly
    misfit_score: float = 3.0  # under which a label is judged again without its neighbours' labels
    misfit_age: float = 0.15

    # The score from how long markers and ghosts last.
    near_body: float = 0.3
    lifetime_range: tuple[float, float] = (-5.0, 8.0)

    # The score from a column's other tracklets.
    column_prior: float = 1.0  # tracklets of a few frames that the belief in no habit is worth
    column_reliability: float = 0.6  # the share of tracklets that must keep to their column's label
    column_weight: float = 2.0

    # Rigid plates.
    plate_partners: int = 4
    plate_rigidity: float = 0.0015
    plate_width: float = 0.2
    plate_scale: float = 0.003
    plate_spacing: float = 0.4  # between the samples of a tracklet
    plate_network_weight: float = 0.3

    # The vote.
    min_share: float = 0.3
    max_overlap: float = 0.05  # a tracklet may begin or end on a ghost, and must not lose its label for that

    # Adding, merging and dropping slots. Presence is the share of the actor's time in which a slot is filled.
    lasting_time: float = 0.5  # longer than a ghost usually lives
    lasting_share: float = 0.3  # or this share of a short take
    max_slots: int = 220
    spare_on_body: float = 0.02  # the network's probability, for a lasting tracklet to be given a new slot
    spare_presence: float = 0.1  # for a new slot
    same_place: float = 0.05  # on the template
    near_place: float = 0.1
    twin_difference: float = 0.01  # in their distances to other markers, under which two slots are one marker
    spare_twin_difference: float = 0.045
    twin_overlap: float = 0.12  # share of the time for which both may be filled
    kept_presence: float = 0.3
    kept_spare_presence: float = 0.6
    steady_share: float = 0.4  # of a rarer slot's samples in lasting tracklets, with `steady_on_body`
    steady_on_body: float = 0.7
    rigid_scale: float = 0.012
    hidden_presence: float = 0.15  # for an expected, rigid marker that is `hidden_on_body`
    hidden_on_body: float = 0.75
    wand_presence: float = 0.7
    min_on_body: float = 0.45
    loosest_scale: float = 0.05

    # The check of doubtful tracklets against predictions, and against a skeleton's in particular.
    certain_confidence: float = 0.93
    certain_score: float = 17.0
    worth_checking: float = 2e-4  # share of the samples that must be in the balance
    skeleton_poses: int = 28
    skeleton_spacing: float = 0.5
    vague_prediction: float = 0.07  # a prediction this loose says nothing
    residual_freedom: int = 10  # of the residuals' t distribution
    prediction_weight: float = 0.8
    worst_prediction: float = -9.0
    distance_weight_beside_prediction: float = 0.7
    doubt_penalty: float = 1.5  # a wrong label does more harm than a gap
    weak_score: float = 5.0  # a label under this is dropped if the fitted skeleton is `ghost_residual` from it
    ghost_residual: float = 0.021
    ghost_age: float = 0.7  # and it is younger than this
    possible_share: float = 0.003  # of a tracklet's votes, for a label to be checked

    # The check against a regression on neighbouring markers.
    regression_rounds: int = 2
    example_score: float = 10.0
    donors: int = 5
    donor_score: float = 4.0
    local_frames: int = 60  # examples from within `local_time` of the sample
    local_time: float = 1.5
    global_frames: int = 100  # and from the whole take
    min_examples: int = 8
    independent_examples: float = 8.0
    ridge: float = 0.003
    regression_noise: float = 0.004


ASSIGNMENT = AssignmentSettings()
