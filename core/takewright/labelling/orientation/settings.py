"""The numbers that tune how a recording is read. Lengths are in metres. A score is the log of an odds."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class OrientationSettings:
    sample_frames: int = 60
    frames_per_axis: int = 3  # that the body network is shown each way up
    crowd: int = 150  # points, above which it is shown one frame each way up
    body_frames: int = 14  # that it is then shown the best way up

    # A fit is the mean concentration of its posteriors.
    clear_fit: float = 0.7  # under which labelling also shows it the body turned over
    least_fit: float = 0.57  # of a person; real ones have 0.65 to 0.85, and animals and loose clusters under 0.5

    # The body's size.
    reach_per_stature: float = 0.23  # from a marker to its twelfth neighbour, give or take a factor of two
    pair_range: tuple[float, float] = (0.12, 0.6)  # on the template, of the pairs that give it
    pair_percentile: float = 38  # below the middle, as markers stand off the skin
    trained_statures: tuple[float, float] = (1.05, 2.15)  # outside which the network is asked again, rescaled

    # How common each reading is.
    statures: tuple[float, ...] = (0.1, 0.7, 0.95, 2.1, 2.6, 30)
    stature_scores: tuple[float, ...] = (-30, -7, 0, 0, -7, -30)
    unit_scores: dict[str, float] = field(default_factory=lambda: {"mm": 0, "m": 0, "cm": 0, "in": 0, "ft": -3})
    stated_score: float = 7  # for the units that the file states
    axis_scores: dict[str, float] = field(default_factory=lambda: {"Z": 4, "Y": 3.5, "X": 1})

    # The chance that the best reading is right, under which it is graded `check`, and `bad`.
    sure_chance: float = 0.95
    least_chance: float = 0.75

    # Handedness.
    least_sided_names: int = 4
    mirrored_share: float = 0.8  # of them on the wrong side
    clear_bend: float = 0.35  # the sine of an angle that no knee has backwards

    # Reflections in the floor.
    reflected_share: float = 0.7  # of the points under the floor; the others' originals may be hidden


ORIENTATION = OrientationSettings()
