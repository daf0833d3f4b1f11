"""The numbers that tune solving and calibration. Lengths are in metres, times in seconds and angles in radians.

A `loss_scale` is the residual at which the robust loss turns from quadratic to linear. A fit that has several takes
one Gauss-Newton step at each, coarse to fine, which is graduated non-convexity.
"""

from dataclasses import dataclass
from math import inf, radians


@dataclass(frozen=True)
class FitSettings:
    least_markers: int = 6  # that a frame must show for the network to estimate its pose

    # Every fit.
    marker_noise: float = 0.002  # a marker's variance is the square of this,
    skin_noise: float = 0.0005  # plus this times its usual residual
    loss_scales: tuple[float, ...] = (0.05, 0.02, 0.01, 0.006)  # from the network's guess to the final pose
    outlier_scales: float = 8  # loss scales beyond which a residual pulls less and less
    largest_step: float = 0.6  # of any unknown, in one Gauss-Newton step
    limit_stiffness: float = 1e7  # holds an angle that is on its limit
    damping: float = 2  # of each unknown
    spine_lever: float = 0.05  # times the force that the markers put through the spine, it damps the spine's joints

    # The trajectory fit, of thinned frames that are tied together in time.
    trajectory_rate: float = 24  # Hz, at least
    key_halvings: int = 2  # of that rate, where the frames between can be interpolated:
    key_miss: float = 0.008  # no marker is further than this from a cubic through its neighbours,
    key_missing: float = 0.06  # and no more than this share of the markers is missing
    trajectory_damping: float = 0.3  # its frames are tied together, so it needs less, and hidden limbs settle sooner
    full_weight_scale: float = 0.016  # at coarser loss scales the markers weigh less, so that the priors lead
    window: int = 512  # frames that are solved together
    overlap: int = 24  # frames that a window looks into its neighbours
    velocity_walk: tuple[float, float] = (6.0, 150.0)  # variance gained in a second, by position and by angles
    value_walk: tuple[float, float] = (20.0, 3.0)
    prior_rate: float = 6  # independent poses a second: what the pose prior is worth against the markers
    least_variation: float = 0.08  # that the take's own pose prior allows any angle

    # The fit of each frame by itself.
    frame_deviation: float = 0.14  # of each angle from the trajectory fit
    most_steps: int = 5
    converged_step: float = 0.07
    stopped_step: float = 0.004  # a frame takes another step if a joint's limit has cut this much off the last
    stand_in_memory: float = 0.12  # over which a hidden marker's stand-in forgets its last residual
    stand_in_weight: float = 0.05  # once it has forgotten

    # Predicting markers in single frames, for the labeller.
    prediction_noise: float = 0.003
    prediction_loss_scales: tuple[float, ...] = (0.04, 0.02, 0.012, 0.012)  # wider, as its skeleton is a sketch


@dataclass(frozen=True)
class Stage:
    """Some steps of the bundle adjustment."""

    loss_scales: tuple[float, ...]
    independent_poses: float  # what the frames are worth against the body prior, since skin errs alike in like poses
    on_skin: bool = False  # markers move with skin that deforms, rather than with the bones
    reattach_ratio: float = 0  # first, a marker moves to a neighbouring bone if that leaves this share of its scatter
    holds_joints: bool = False
    trusts_guess: bool = False  # in its mean posture, which has the conventions of the network's training corpus
    stride: int = 1  # only every so many frames move the body, which is enough for coarse steps
    most_noise: float = 1  # times the usual, that is assumed of markers which miss the skin model by much


@dataclass(frozen=True)
class CalibrationSettings:
    poses: int = 40  # that are fitted together with the body
    least_poses: int = 24  # of each of several takes
    candidates_per_pose: int = 6
    pose_time: float = 1.0  # for which one pose counts at most, however long or often it is held
    fullest_percentile: float = 10  # frames that show fewer markers than this percentile are not chosen
    # A weak pull on the joints makes them alike from take to take; the offsets then take up what is left.
    joint_stages: tuple[Stage, ...] = (
        Stage((0.06, 0.03, 0.015, 0.012), 2, on_skin=True, stride=2),
        Stage((0.012, 0.012), 7, on_skin=True, reattach_ratio=0.8, most_noise=1.3),
    )
    offset_stages: tuple[Stage, ...] = (
        Stage((0.01,), 40, reattach_ratio=0.95, holds_joints=True),
        Stage((0.004, 0.004), 40, reattach_ratio=0.95, holds_joints=True),
    )
    sketch_stages: tuple[Stage, ...] = (
        Stage((0.06, 0.04, 0.03, 0.02, 0.015), 6, trusts_guess=True),
        Stage((0.012, 0.01, 0.01, 0.01), 6, reattach_ratio=0.8, trusts_guess=True),
    )
    straight: float = radians(25)  # a bone or joint that is within this of the rest pose counts as being in it
    noise: float = 0.005
    largest_residual: float = 0.04  # that counts towards a marker's usual one
    unfitted: float = 0.032  # a marker whose usual residual is larger is left out,
    most_unfitted: float = 0.25  # unless this share of them is, when the fault is not theirs

    # Moving a marker to a neighbouring bone.
    reattach_margin: float = 0.0005  # that it must gain, beyond the stage's ratio
    near_joint: float = 0.08  # a marker this near an elbow, a bare limb's root or its own landmark is on it

    # The body prior, in standard deviations unless said otherwise.
    size: float = 0.15  # as a share
    least_deviation: float = 0.0015  # of any coordinate
    hip_inset: float = 0.015  # by which the template's hip joints lie wider than a skeleton's
    along_skin: float = 0.7  # as a share of the marker's tolerance
    off_skin: float = 0.5  # as a share of that,
    wand_tolerance: float = 0.03  # unless its tolerance is larger: it is then mid-limb, and may be on a wand
    bone: float = 0.003  # of a joint with all that hangs from it,
    along_long_bone: float = 0.004  # and more along an arm's or a leg's bone
    pivot: float = 0.004  # of a joint by itself, under the skin
    deep_pivot: float = 0.009  # of the hips and the head
    asymmetry: float = 0.4  # as a share of what both sides do alike; also of the spine from the midline
    measured_joint: float = 6  # times the above, for a joint whose centre is given
    centre_error: float = 0.003  # of a computed point from the centre of its limb's joint
    trunk_centre_error: float = 0.03  # systems differ on where the spine's joints are
    landmark_error: float = 0.006  # of a joint from where its bony landmarks put it
    hinge_error: float = 0.003  # of a lone outer knee marker from the knee's axis, on average
    hip_errors: tuple[float, float, float] = (0.006, 0.01, 0.008)  # of a hip from where the ASIS markers put it

    # The body in the adjustment.
    skin_share: float = 0.4  # of the template's deformation that markers follow, before the take is looked at
    skin_share_deviation: float = 0.17
    usual_miss: float = 0.0025  # of real markers from the skin model; those that miss by less are trusted more,
    least_noise_share: float = 0.4  # down to this share of the noise
    pose_prior_weight: float = 0.5  # scales the prior about the network's guess
    planted_height: float = 0.01  # by which a planted foot's markers may be above their usual lowest
    rarely_planted: float = 0.12  # as a share of the frames

    # Adapting to a take.
    adaptation_stages: tuple[Stage, ...] = (
        Stage((0.04, 0.02, 0.015), 20, holds_joints=True),
        Stage((0.01, 0.008, 0.008), 40, reattach_ratio=0.8, holds_joints=True),
    )
    adapted_marker: float = 0.02  # standard deviation of an offset from a static trial
    moved_marker: float = 0.1  # and of one whose bone the artist has changed
    adapted_turn: float = radians(0.5)  # and of the turn of a bone's markers together

    # Held poses.
    still_window: float = 0.25
    still_travel: float = 0.02  # markers that move less in that time are still, and poses that differ less are one


@dataclass(frozen=True)
class Spreads:
    """By bone, how much people differ in their mean posture: standard deviations, in degrees."""

    joints: dict[str, tuple[float, ...]]  # twist, flex and side
    tilts: dict[str, tuple[float, ...]]  # pitch and roll from level


@dataclass(frozen=True)
class PostureSettings:
    """How people usually hold themselves."""

    moving: Spreads = Spreads(
        joints={
            "Spine": (2, 4, 2), "Spine1": (2, 4, 2), "Spine2": (2, 4, 2), "Neck": (7, 7, 3), "Head": (7, 8, 3),
            "Shoulder": (inf, 4, 4), "ForeArm": (15, inf, inf), "Hand": (2, 8, 5),
        },
        tilts={"Hips": (3, 2), "Head": (7, 3)},
    )  # fmt: skip
    t_pose: Spreads = Spreads(
        joints={
            "Spine": (2, 3, 2), "Spine1": (2, 3, 2), "Spine2": (2, 3, 2), "Neck": (3, 5, 2), "Head": (3, 7, 2),
            "Shoulder": (inf, 2, 2), "Hand": (2, 5, 4),
        },
        tilts={"Hips": (3, 2), "Head": (5, 2), "Hand": (7, 7)},
    )  # fmt: skip
    level: tuple[float, float] = (1.2, 1.2)  # the tilts of a planted sole
    pronation: float = radians(30)  # of a forearm, which is the median in the training corpus
    lean_share: float = 0.5  # of the trunk's lean, by which the pelvis and the head usually pitch
    tail: float = 4  # degrees of freedom of Student's t, as cyclists and readers hold odd postures all take

    # The less upright a person stands, the less is known of their posture.
    thigh_share: float = 0.3  # of the thighs' tilt, which counts together with the trunk's
    joint_slack: float = 0.3  # of that, by which a joint's standard deviation grows
    tilt_slack: float = 0.4
    restless_share: float = 0.1  # of an angle's variance over the take, that its mean gains

    # The collar bones.
    level_collar: float = radians(50)  # the arm's elevation at which they are at rest, as the template was sculpted
    collar_rise: float = 0.15  # as a share of the arm's
    collar_reach: float = radians(8)  # forwards, for an arm that points forwards
    braced_collar: float = 0.03  # standard deviation from those, while the arm is in line with the collar bone
    braced_neck: float = 0.042  # and of the neck's twist and side from the head's

    most_hand_twist: float = radians(120)  # from the thumb pointing forwards, that marker names are believed for


@dataclass(frozen=True)
class UnseenSettings:
    # Bare limbs.
    relaxed_arm: float = radians(12)  # by which a hanging arm stands off the body, and its elbow bends
    largest_pelvic_tilt: float = radians(40)  # up to which a trunk without markers is taken to be upright
    largest_lean: float = radians(75)  # of the hips, up to which bare legs point at the floor
    seat_heights: tuple[float, float] = (0.35, 0.78)  # of the hips, as shares of their height when standing
    hip_sway: tuple[float, float] = (0.01, 0.08)  # below which hips are still, and the most that a seat allows
    toe_release: float = 0.09  # height of the ball of a foot, by which its toes are straight again
    toe_smoothing: float = 0.04
    instep: float = 0.3  # how far a sole may face upwards, as a sine, before its toes are straight

    # Frames that show little. Shares are of the number of markers that is usually seen.
    clear_share: float = 0.65  # a frame with this many is solved from its markers alone
    fixing_markers: int = 4  # that fix a rigid body; a trunk that wears only three needs them all
    trunk_share: float = 0.35  # that is enough if they fix the trunk
    blind_share: float = 0.15  # with fewer than this, or than would fix a rigid body, the markers are ignored
    coasting: float = 0.3  # for which the motion carries on by itself, before it is held
    harmless_hold: float = 1.0  # a longer loss of a limb, or of the body in mid-take, needs a look
    held_height: float = 0.02  # standard deviations about the held pose
    held_tilt: float = 0.04  # of the pelvis, and of each bone of the spine
    held_limb: float = 0.4


SOLVE, CALIBRATION, POSTURE, UNSEEN = FitSettings(), CalibrationSettings(), PostureSettings(), UnseenSettings()
