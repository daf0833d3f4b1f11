"""The numbers that tune labelling. Lengths are in metres and times in seconds. A score is the log of an odds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SharedLabellingSettings:
    sample_frames: int = 200  # that stand for the whole take
    faint: float = 0.02  # a probability under which something is not worth another look

    least_error: float = 0.002  # no distance between two points is known better than this
    usual_error: float = 0.003  # of a measured position
    worst_error: float = 0.012  # of a measured position; a point that is further off is another point
    fast: float = 4.0  # m/s of a running body, at which skin and tracking errors have doubled
    rigid_spread: float = 0.012  # a distance that varies less than this is rigid
    firm_residual: float = 0.021  # a marker that stays this near to one spot of a bone is firmly on it

    # Distances on the template.
    usual_tolerance: float = 0.03  # how far from where its name says a marker is usually worn
    near: float = 0.1

    # Concentration is the share of a posterior that lies in one region of the body.
    least_concentration: float = 0.5  # for a point's template position to mean anything
    sure_concentration: float = 0.62  # for the network to be sure of a marker, or on average of a body

    misfit_score: float = 3.0  # under which a label does not fit
    weak_score: float = 5.0  # under which a label may be taken away

    # Presence is the share of an actor's time in which a marker is seen.
    rare_presence: float = 0.15  # a marker that is seen less cannot be told from a run of ghosts
    usual_presence: float = 0.3  # one that is seen less needs further evidence


@dataclass(frozen=True)
class TrackingSettings:
    # Linking neighbouring frames. A point's gate is the residual that its predicted position may have.
    max_rounds: int = 30
    gate_acceleration: float = 40.0  # m/s^2 that a prediction may overlook
    gate_per_step: float = 0.3  # share of the point's own step
    rival_ratio: float = 2.0  # the second nearest point must be this many times as far
    tracked_share: float = 0.8  # of the links stay in one column if the capture system tracked the points
    smooth_step: float = 0.008  # the change of step under which such a link needs no check
    tracked_gate: float = 1.5  # and its gate is this many times as wide
    drift_frames: int = 7  # each way, over which the whole cloud's step is a median

    # Joining tracklets across a gap. The scale is that of the residual after coasting through it.
    longest_gap: float = 0.3
    max_successors: int = 150  # that are tried for one tracklet
    velocity_time: float = 0.025  # over which the speed at a tracklet's end is measured
    scale_speeds: tuple[float, ...] = (1.0, 0.15, 0.04)  # m/s, if the speed is known at neither end, one or both
    scale_per_travel: float = 0.08
    scale_per_swerve: float = 0.1
    scale_acceleration: float = 0.6
    chance_scale: float = 0.12  # at which a join says no more than chance
    max_join_score: float = 6.0


@dataclass(frozen=True)
class PerceptionSettings:
    # Keyframes, which are the frames that the network is shown.
    looks_per_tracklet: float = 5
    keyframe_rates: tuple[float, float] = (2.0, 6.0)  # the fewest and the most in a second
    least_keyframes: int = 100  # at the higher rate
    steady_keyframe_rate: float = 0.5  # the fewest in a second while nobody comes or goes
    unseen_points: int = 5  # in one frame that no keyframe shows: tracking has broken down, so it becomes one

    # Views, which are the points that it is shown together.
    context_radius: float = 0.8  # points that are further apart say nothing about each other
    stray_distance: float = 1.3  # from every group, beyond which a point is not shown
    crowd_points: int = 100  # a larger group is shown a person at a time
    trunk_radius: float = 0.26  # within which there is no second person's chest

    # Posteriors.
    negligible: float = 0.002  # probability
    region_count: int = 40  # broad patches on each side of the body
    clearance_range: tuple[float, float] = (0.02, 0.15)  # a point weighs by the square of its clearance, within this
    pooling_rounds: int = 4
    elbow_reach: tuple[float, float] = (0.28, 0.57)  # the part of the template's arm between shoulder and wrist
    lone_hand_penalty: float = 3.0  # on the score of a hand whose arm has no marker
    tail_weight: float = 0.02  # of a marker's expected posterior, far from its template position
    tail_variance: float = 6.0  # as a multiple of the core's
    mode_variance: float = 0.004  # of the kernel that finds a posterior's mode
    mode_spacings: float = 2.2  # or this many anchor spacings, if that is wider

    # Hands.
    forearm_start: float = 0.5  # points from this far out on the template's arm give the hand's frame
    finger_points: float = 4.6  # wrists and the back of a hand carry up to four markers; more means fingers

    # How far from its template position a marker is usually worn.
    finger_tolerance: float = 0.01
    extremity_tolerance: float = 0.017  # on a hand or a foot
    landmark_tolerance: float = 0.018  # beside a limb's joint
    trunk_tolerance: float = 0.026
    limb_tolerance: float = 0.04  # midway along a limb
    limb_distances: tuple[float, float] = (0.03, 0.1)  # from a joint, over which the one becomes the other


@dataclass(frozen=True)
class AppearanceSettings:
    # Chests in one frame.
    agreement: float = 0.12  # within which two points' estimates of the chest agree
    least_votes: int = 6
    stray_share: float = 0.002  # the nearness to a chest at which a point is half its own

    # Following a body from keyframe to keyframe.
    stay: float = 1.0  # a body must be there this long to have entered, and gone this long to have left
    moment: float = 0.3  # in which one person cannot leave and another take their position
    nearness_weight: float = 2.0  # in tracklets shared

    # Real bodies.
    least_concentration: float = 0.35  # on average
    least_points: int = 14  # for a further body, or `least_share` of the first body's
    least_share: float = 0.75

    # Whose a tracklet may be. A claim is a body's share of it.
    claim: float = 0.15
    rival_claim: float = 0.6  # of the others' claims, that a body's own must reach
    reach: float = 1.8  # from the chest
    second_offers: int = 2


@dataclass(frozen=True)
class AssignmentSettings:
    max_rounds: int = 7
    settled_change: float = 1e-3  # share of the samples that a last round may still relabel
    signature_prior: float = 2.0  # keyframes that a candidate's last signature is worth
    overlap_weight: float = 0.7  # of a score that is added to another which says much the same

    # The network's score.
    likelihood_floor: float = 3e-4
    ghost_density: float = 0.02  # of a ghost's likelihood at any one candidate
    length_gain: float = 0.3  # a tracklet's scores grow by this for each e-fold of `length_unit` in its length
    length_unit: float = 0.1

    # The score from distances between markers.
    sample_spacing: float = 0.2
    neighbours: int = 10
    vague_spread: float = 0.06  # a distance or a prediction that varies this much says nothing
    spread_per_separation: float = 0.025  # what is far apart on the body is never quite rigid
    neighbour_reach: float = 0.3  # a neighbour this far away counts as twice as loose
    max_distance_cost: float = 6.0
    trusted_age: float = 1.3  # what stays on the body this long is a marker, even if it fits badly
    misfit_age: float = 0.15  # from which a misfit is judged again without its neighbours' labels

    # The score from how long markers and ghosts last.
    near_body: float = 0.3
    lifetime_range: tuple[float, float] = (-5.0, 8.0)

    # The score from a column's other tracklets.
    column_prior: float = 1.0  # tracklets of a few frames that the belief in no habit is worth
    column_reliability: float = 0.6  # the share of tracklets that must keep to their column's label
    column_weight: float = 2.0

    # Rigid plates.
    plate_partners: int = 4
    plate_width: float = 0.2
    plate_network_weight: float = 0.3

    # The vote.
    least_share: float = 0.3
    max_overlap: float = 0.05  # a tracklet may begin or end on a ghost, and must not lose its label for that

    lasting_time: float = 0.5  # longer than a ghost usually lives
    lasting_share: float = 0.3  # or this share of a short take

    # The check of uncertain tracklets against predictions.
    certain_confidence: float = 0.93
    certain_score: float = 17.0
    worth_checking: float = 2e-4  # share of the samples that must be in the balance
    skeleton_poses: int = 28  # from which the skeleton is calibrated
    ghost_age: float = 0.7  # from which a weak label is kept even if the skeleton cannot reach it
    residual_freedom: int = 10  # of the residuals' t distribution
    prediction_weight: float = 0.8
    worst_prediction: float = -8.5  # the lowest score, since a marker on a stalk swings where nothing predicts it
    uncertain_penalty: float = 1.13  # a wrong label does more harm than a gap
    regression_rounds: int = 2
    example_score: float = 10.0  # from which a label teaches the regression
    least_examples: int = 8  # which is also about as many independent ones as a take gives
    regression_noise: float = 0.004


@dataclass(frozen=True)
class MembershipSettings:
    # The body network's probability that a point is on the body.
    surely_worn: float = 0.8
    perhaps_worn: float = 0.35
    hardly_worn: float = 0.1

    # The learned chance that a point is worn.
    unclear: float = 0.25  # it is unclear unless it is this near to 0 or 1

    # Adding and merging candidate markers.
    extra_presence: float = 0.1  # for a new candidate
    same_position: float = 0.05
    twin_difference: float = 0.01  # in their distances to other markers, under which two candidates are one marker
    twin_overlap: float = 0.12  # share of the time for which both may be seen

    # A marker's slide is how far it strays from one spot on a bone. Its stand-off is that spot's height over the skin.
    skeleton_poses: int = 20  # in which both are measured
    slide_quantile: float = 0.8
    loosest_slide: float = 0.1
    usual_stand_off: float = 0.06
    most_stand_off: float = 0.4  # on a stalk at the pelvis
    depth: float = 0.04  # under the template's skin at which a slim actor's may lie
    vertex_spacing: float = 0.03  # of the samples of the skin

    # Whether the markers are on a person.
    human_slide: float = 0.015  # of a typical marker; real takes have up to 9 mm
    human_stand_off: float = 0.035  # of a typical marker, if the network is not sure of the body
    least_worn_share: float = 0.6


SHARED = SharedLabellingSettings()
TRACKING = TrackingSettings()
PERCEPTION = PerceptionSettings()
APPEARANCE = AppearanceSettings()
ASSIGNMENT = AssignmentSettings()
MEMBERSHIP = MembershipSettings()
