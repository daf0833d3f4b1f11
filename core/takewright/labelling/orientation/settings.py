"""The numbers that tune how a recording is read. Lengths are in metres."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class OrientationSettings:
    sample_frames: int = 60
    frames_per_axis: int = 3  # that the network is shown each way up
    crowd: int = 150  # points, above which it is shown one frame each way up
    body_frames: int = 14  # that it is then shown the best way up

    # Units.
    usual_reach: float = 0.4  # from a marker to its twelfth neighbour, give or take a factor of two
    absurd_factor: float = 6.0  # on that, past which the stated units are not even tried
    pair_range: tuple[float, float] = (0.12, 0.6)  # on the template, of the pairs that give a body's size
    pair_percentile: float = 38  # below the middle, as markers stand off the skin
    trained_statures: tuple[float, float] = (1.05, 2.15)  # outside which the network is asked again, rescaled
    possible_statures: tuple[float, float] = (0.6, 2.6)
    likely_statures: tuple[float, float] = (0.82, 2.25)
    # Added to the log ratio from a middling stature, for units that the file does not state.
    unit_penalties: dict[str, float] = field(default_factory=lambda: {"mm": 0, "cm": 0, "m": 0, "in": 0.05, "ft": 0.3})

    # The up axis. Each cue adds up to its weight to an axis's score.
    axis_priors: dict[str, float] = field(default_factory=lambda: {"Z": 0.9, "Y": 0.9, "X": 0.3})
    sharpness_weight: float = 4.0  # the network is surest of a body that it is shown the right way up
    posture_weight: float = 2.0  # for being upright, and for standing on a flat foot
    floor_weight: float = 1.3  # for lying on a level support, and for being over a floor at zero
    hint_weight: float = 0.6  # for a lowest point that stays level, and for one that is never below zero
    footless_share: float = 0.5  # of a cue's weight, if no foot confirms it
    aloft: tuple[float, float] = (0.35, 1.45)  # the lowest marker of an upper body, over a floor at zero
    zero_floor: tuple[float, float] = (-0.06, 0.2)  # the lowest marker of a whole body, over a floor at zero
    level_tolerance: float = 0.08  # within which the lowest point stays on a floor
    flat_foot: float = 0.3  # the sine of a standing foot's pitch
    balance_radius: float = 0.22  # from the feet, within which a standing body's middle lies
    lying_height: float = 0.6
    sure_margin: float = 0.6  # between the scores of the best two axes

    # Handedness.
    least_sided_names: int = 4
    mirrored_share: float = 0.8  # of them on the wrong side
    clear_bend: float = 0.35  # the sine of an angle that no knee has backwards

    # Reflections in the floor.
    reflected_share: float = 0.7  # of the points under the floor; the others' originals may be hidden


ORIENTATION = OrientationSettings()
