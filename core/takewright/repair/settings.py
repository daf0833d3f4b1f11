"""The numbers that tune marker repair."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RepairSettings:
    """Lengths are in metres and times in seconds."""

    least_noise: float = 0.0007  # capture software filters most noise out, but leaves a wobble of this size

    # Spline fill. Its knots spread out with the gap, or the noise at the edges would be drawn out into a swing.
    knots: int = 4  # on each side
    gap_per_knot_step: int = 8  # frames of gap for each frame between knots
    knot_rate: float = 30  # Hz: the knots are never sparser than this

    rigid_context: float = 1.0  # on each side of a gap, in which a plain rigid fill chooses its donors

    # Automatic fill. Its errors are root mean squares, and are usually about twice the real ones.
    tolerance: float = 0.02  # the expected error above which a gap is left, and the most that a donor may wander
    donor_error: float = 0.006  # the expected error above which a fill is no donor to other fills
    least_error: float = 0.0001
    unwitnessed: float = 2.0  # scales a spline's error if no other marker shows what happened in the gap
    brief_gap: int = 8  # frames: shorter gaps are filled in the same batches, and longer ones by octaves
    trials: int = 64  # pretended gaps, on which each method is measured
    fewest_trials: int = 5
    trial_context: float = 6.0  # on each side of the gap, over which they are spread
    regressors: int = 8  # donors whose positions correct a rigid fill
    ridge: float = 3e-4  # the regression's penalty, for each sample and each metre by which a donor moves
    folds: int = 4  # of its cross-validation

    # Filters.
    settling_periods: int = 3  # of the cutoff, after which the filter has forgotten where it started
    anti_alias_cutoff: float = 0.4  # as a share of the lower rate

    # Automatic clean-up.
    spike_strain: float = 0.5  # share of the change in distances to neighbours that may remain once a spike is removed
    denoise_cutoff: float = 12  # Hz
    noise_margin: float = 2.0  # up to this many times the noise's power, all of it is taken out
    largest_denoise: float = 0.004  # that a sample may move


SETTINGS = RepairSettings()
