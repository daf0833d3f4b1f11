"""The numbers that tune retargeting. Lengths are metres on an adult, and a pair is where a weight is 1 and where 0."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReachSettings:
    rate: float = 22.0  # poses a second that are enough to solve corrections at, or to search for a loop among
    iterations: int = 8  # at most, unless there are pins
    skin_iterations: tuple[int, ...] = (2, 4, 6, 7)  # before which a mesh is measured again
    smoothness: float = 4.0  # how much more it costs to differ from the neighbouring corrections than from none
    outlier: float = 2.0  # standard deviations of a goal beyond which it pulls no harder
    converged: float = 0.05  # of the deviations below: a frame whose last step was smaller is done
    damping: float = 0.5  # times the torque that the goals could exert on a joint
    context: float = 1.5  # seconds, each way, that are looked at when a range is redone or a loop is locked
    # Standard deviations of the corrections: the larger, the more readily a part gives way.
    travel: float = 0.05  # metres
    prop_travel: float = 1.0
    trunk: float = 0.08  # radians, of the pelvis and of the spine
    collar: float = 0.12  # of the neck and of the clavicles
    arm: float = 0.25
    leg: float = 0.12
    hinge: float = 0.3
    straightest: float = 3.0  # degrees beyond which no knee or elbow is opened, and
    tightest: float = 155.0  # closed
    limb_speed: float = 150.0  # degrees a second at which the correction of a limb may change, unless it is pinned
    unlocked: float = 25.0  # degrees of bend from which a pinned limb starts


@dataclass(frozen=True)
class GoalSettings:
    ease: float = 0.12  # seconds, each way, over which a goal's weight is spread
    alike: tuple[float, float] = (1.25, 1.6)  # ratios of size: below the first, bodies have like hands and thickness
    near_floor: tuple[float, float] = (0.1, 0.25)  # from a part's skin to the floor, within which its height is kept
    floor_margin: float = 0.02  # above the floor, within which a part starts to be held out of it
    deep_weight: float = 25.0  # times that it is held harder, at most: once more for each such margin of depth
    give: float = 0.003  # by which a mesh may sink, as flesh and soles do
    pin_speed: float = 0.7  # m/s at which a limb goes to a pin and leaves it, on average
    hands_apart: tuple[float, float] = (0.24, 0.42)  # between two wrists
    touching: tuple[float, float] = (0.04, 0.14)  # between a palm and the skin of a body
    brushing: tuple[float, float] = (0.4, 0.9)  # m/s of a hand past its own body
    hanging: tuple[float, float] = (0.8, 0.95)  # of an arm's length, by which its wrist is below its shoulder
    holding: tuple[float, float] = (0.15, 0.3)  # between a palm and the lines that join a prop's markers
    carried: tuple[float, float] = (0.25, 0.5)  # a hand's speed on a prop, as a share of the prop's own
    prop_length: float = 0.9  # furthest from its markers that a prop may be held
    prop_still: tuple[float, float] = (0.03, 0.12)  # m/s
    # Standard deviations of the goals: the smaller, the more exactly one is met.
    pin: float = 0.0005
    hands: float = 0.004
    touch: float = 0.008
    heights: dict[str, float] = field(
        default_factory=lambda: {
            "Hand": 0.004,
            "Elbow": 0.005,
            "Knee": 0.004,
            "Seat": 0.015,
            "Back": 0.03,
            "Head": 0.02,
        }
    )
    holds: dict[str, float] = field(default_factory=lambda: {"Hand": 0.002, "Elbow": 0.015, "Knee": 0.01, "Seat": 0.02})


@dataclass(frozen=True)
class GearSettings:
    held: float = 0.3  # from the wrist, beyond which a hand's mesh is something that it holds
    margin: float = 0.02  # of its length, by which that is kept above the floor
    most_turn: float = 75.0  # degrees at the wrist
    speed: float = 400.0  # degrees a second at which that may change, as when a blade swings past straight down
    step: float = 12.0  # degrees in one iteration
    iterations: int = 16


@dataclass(frozen=True)
class ClipSettings:
    path_time: float = 0.35  # seconds, each way, over which the hips' path is smoothed to give the root's
    heading_time: float = 0.5  # and their heading
    seam_time: float = 0.15  # seconds, each way, over which a loop's speeds are brought to agree
    velocity_time: float = 0.1  # seconds: in choosing a loop, speeds count as the distances covered in this time
    search_poses: int = 1500  # that are compared at first, at most


REACH, GOALS, GEAR, CLIPS = ReachSettings(), GoalSettings(), GearSettings(), ClipSettings()
