"""The numbers that tune egocentric refinement, a class to a stage. Lengths are in metres and times in seconds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SearchSettings:
    """What the searches of grounding share."""

    shortest: float = 2.0  # stretch that shows a convention, a lag or a scale
    long: float = 20.0  # take, in which a drift or a skewed mount can be told from the wearer's own movement
    longest: float = 25.0  # stretch in which a convention or a lag is searched for
    smoothing: float = 1.5  # frames, before speeds and jolts are taken
    fastest: float = 4.0  # m/s that no wearer keeps up, over a take or across a gap


@dataclass(frozen=True)
class ClockSettings:
    """Matching the poses' clock to the camera's."""

    search: float = 2.0  # each way
    least_gain: float = 0.07  # a lag is believed if it takes away this share of the shake, or of the uncertainty
    penalty: float = 0.05  # for each second of lag, since in a walk one stride looks like the next
    encoder_step: int = 3  # frames, of the search by the encoder's uncertainty


@dataclass(frozen=True)
class HeadSettings:
    """The weight of each sign of which way a headset's axes point."""

    prior: float = 4.4  # of the conventions in use
    upright: float = 8.0
    sides: float = 2.0  # right joints are to the right of left ones
    movement: float = 0.6  # people walk forwards, and their eyes swing about the neck behind them
    reach: float = 3.0  # joints are below the head, and more often far ahead of it than far behind
    far: tuple[float, float] = (0.375, 0.475)  # where that begins, ahead and behind
    askew: tuple[float, float] = (0.45, 1.0)  # radians from the nearest axis, at which the measured forward is taken
    handed_margin: float = 0.6  # by which the hands must favour one handedness: they are 17 degrees ahead, on average


@dataclass(frozen=True)
class DropoutSettings:
    frozen_time: float = 0.2  # for which a device repeats one position exactly, before it counts as lost
    rest_time: float = 1.0  # over which a headset that lies on something moves less than `rest_sway`
    rest_sway: float = 0.004
    put_down: float = 0.25  # below the height at which it is worn
    lowered: float = 0.04  # likewise, where it leaves the head
    carry_time: float = 3.0  # at most, between the head and its rest


@dataclass(frozen=True)
class ConventionSettings:
    speeds: tuple[float, ...] = (0.15, 0.3, 0.5, 0.7, 0.9, 1.15, 1.5, 2, 3)  # the camera's mean speeds that are tried
    margin: float = 1.3  # times less slip of the feet, for one account of the camera's path to beat another
    head_margin: float = 2.0  # likewise, in the scores of a head's axes
    jolt_floor: float = 0.0003  # of the head's second difference


@dataclass(frozen=True)
class MapSettings:
    """Jumps and new maps."""

    too_fast: float = 2.5  # times the camera's own brisk speed, since its units may be unknown
    least_jump: float = 0.05
    least_turn: float = 0.35  # radians
    neighbours: int = 10  # steps on each side, which a jump must exceed `contrast` times
    contrast: float = 6.0
    restart: float = 0.05  # a pose this near the origin, as a share of the one before, begins a new map
    velocity_time: float = 0.5  # at each end of a map


@dataclass(frozen=True)
class ScaleSettings:
    """Sigmas are standard deviations of the log of the scale, and of the vertical in radians."""

    usual_speed: float = 0.4  # m/s, for the first guess
    rounds: tuple[tuple[float, float], ...] = ((1.0, 0.3), (0.6, 0.15), (0.4, 0.1), (0.3, 0.1), (0.3, 0.08))  # sigmas
    overlap: float = 0.1  # of the encoder's windows in those rounds
    settled: tuple[float, float] = (0.04, 0.12)  # the least and most sigma that the encoder is given afterwards
    swing_share: float = 0.4  # of the uncertainty in the legs' swing, that falls on planted feet
    calibration: float = 0.7  # a take's sigma as a share of one window's, by the errors in the benchmarks
    metric_sigmas: float = 4.0  # within which an estimate agrees with a scale of 1
    most_metric: float = 1.8  # and the factor beyond which it never does
    sure: float = 0.13  # the sigma above which the user is warned
    untold: float = 0.3  # and above which the estimate says nothing
    foot_roll: float = 0.025  # the share of the body's travel that a planted foot rolls along
    # The encoder's share in the feet steadies them but brings in its bias, which unlike noise does not average out.
    denoised: float = 0.6
    halving_walk: float = 15.0  # the metres walked that halve that share
    inertia: float = 1e-4  # square metres of agreement that are taken for granted, so that no evidence changes nothing
    drift_inertia: float = 2e-3  # likewise in each second, for the drift
    largest: float = 4.0  # factor that one look at the feet may claim


@dataclass(frozen=True)
class DriftSettings:
    room: float = 2.5  # the RMS distance from its mean position within which a track keeps one scale and vertical
    smoothing: float = 8.0  # of the scale and the vertical
    least: float = 0.03  # metres in each metre walked, that a drift of either must put the path off to be followed
    steadiness: float = 0.9  # the correlation with time that a drift of the height must have, within one room
    climb: float = 0.11  # a rise of this much within `climb_time` is real
    climb_time: float = 1.5
    climb_error: float = 0.12  # the share of a climb by which its height may be off
    climb_time_with_gravity: float = 6.0  # a tracker that feels gravity drifts far less, so ramps are kept


@dataclass(frozen=True)
class FloorSettings:
    foot_error: float = 0.025  # in the height of a planted foot; it lasts for about a second
    level_time: float = 2.0  # over which the median of that height is the level of the ground
    toe_height: float = 0.037  # in leg lengths
    flat_quantile: float = 0.35  # heels lift more often than toes do, so a flat foot lies towards the low end
    floor_quantile: float = 0.25  # of the planted feet's heights, where the search for the floor starts
    tilt_sigma: float = 0.03  # radians by which the floor may disagree with the encoder's vertical
    loss_scales: tuple[float, ...] = (6, 4, 3, 2, 2, 2)  # of each reweighting, in `foot_error`
    wrong_floor: float = 0.5  # between the feet and a floor that was given, at which it is refused
    guess_error: float = 0.2  # in the level of feet that are only guessed
    first_overlap: float = 0.2  # of the encoder's windows, in the pass that finds the floor
    overlap: float = 0.6  # and in the pass whose posterior is kept


@dataclass(frozen=True)
class WearerSettings:
    heights: tuple[float, float] = (0.8, 2.4)
    above_knees: float = 0.05  # the hips of someone on a chair


@dataclass(frozen=True)
class EnergySettings:
    """Each length is the error that costs as much as missing the encoder by its own expected error."""

    clean: float = 0.045  # an estimator that is usually this near the encoder starts to outweigh it
    most_weight: float = 100.0  # of the given joints, as a multiple of the encoder's
    loss_scale: float = 3.0  # of their Cauchy loss, in the encoder's expected errors
    along_ray: float = 2.0  # how much wider the estimator's error is along the ray than across it
    stiffness: float = 0.6  # for the vector of a bone of one metre, as a share of its joint's expected error
    bone: float = 0.02
    slide: float = 0.003  # of a planted foot, in a frame
    bend: float = 0.025  # the second difference, on top of the encoder's own
    guessed_contact: tuple[float, float] = (0.2, 0.5)  # chances over which an unseen foot goes from free to planted
    firmness: float = 5.0  # how much more firmly such a foot is held where it is surely planted
    release: float = 0.012  # the second difference of that hold, so that the foot does not leap when it is let go
    iterations: int = 30  # of L-BFGS
    history: int = 8


@dataclass(frozen=True)
class HandSettings:
    """The wrists' rotations, and measured wrists."""

    snap: float = 0.55  # radians within which the fingers are taken to point along one of the wrist's own axes
    pronation: float = 0.6  # the forearm's usual twist from thumb up towards palm down
    normal_prior: float = 0.6  # for the palm's normal to be along Y, as most makers have it
    fade: float = 0.15  # seconds over which a hand that is lost goes back to the guess
    twist_time: float = 0.04  # over which the forearm's twist is smoothed
    extension: float = 0.98  # share of its length to which an arm straightens before the shoulder reaches
    reach_quantile: float = 0.98  # of the reaches, which the arm is made long enough for
    most_growth: float = 0.1  # share by which an arm may be made longer
    longest_grip: float = 0.07  # from the wrist to a controller
    most_shrug: float = 0.45  # radians that a collar bone turns to reach


@dataclass(frozen=True)
class LensSettings:
    weight: float = 1.5  # the cost of missing a detection altogether, if it is as good as the 3D joints
    unrelated: float = 0.5  # radians, usually, between a joint and its detection, at which they are refused
    most_merit: float = 8.0  # the detections' precision as a multiple of that of the joints' own directions


@dataclass(frozen=True)
class SkeletonSettings:
    neck_sigma: float = 0.02  # how far the rig may stand from each joint
    arm_sigmas: tuple[float, ...] = (0.008, 0.004, 0.003)
    leg_sigmas: tuple[float, ...] = (0.006, 0.004, 0.002, 0.002)
    guess_sigma: float = 0.02  # from a joint that no device measured
    headset_sigma: float = 0.003  # from the headset
    loss_scales: tuple[float, ...] = (0.1, 0.05, 0.03)  # of the robust loss, in each step of the fit
    prior_weight: float = 4.0  # times the solver's anatomical pose prior
    trunk_quantile: float = 0.8  # of the trunk's length, which bending shortens
    hinge_prior: float = 0.2  # the weight of the likely axis of a nearly straight knee or elbow


SEARCH = SearchSettings()
CLOCK = ClockSettings()
HEAD = HeadSettings()
DROPOUTS = DropoutSettings()
CONVENTIONS = ConventionSettings()
MAPS = MapSettings()
SCALE = ScaleSettings()
DRIFT = DriftSettings()
FLOOR = FloorSettings()
WEARER = WearerSettings()
ENERGY = EnergySettings()
HANDS = HandSettings()
LENS = LensSettings()
SKELETON = SkeletonSettings()
