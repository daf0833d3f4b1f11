"""The numbers that tune marker repair."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RepairSettings:
    """Lengths are in metres and times in seconds."""

    # Spline fill. Its knots spread out with the gap, or the noise at the edges would be drawn out into a swing.
    knots: int = 4  # on each side
    gap_per_knot_step: int = 8  # frames of gap for each frame between knots
    knot_rate: float = 30  # Hz: the knots are never sparser than this

    # Rigid fill.
    context: float = 1.0  # on each side of a gap, in which to see which markers move together
    context_samples: int = 24  # frames looked at around the gap; half as many are inside it
    donor_variation: float = 0.02  # by which a donor's distance from the marker may vary
    donor_distance_cost: float = 0.02  # when little moves everything seems rigid, and the nearest are the best bet
    donor_candidates: int = 6
    donor_spread: float = 0.01  # that donors must stand out of a line, to show a rotation

    # Automatic fill. Its errors are root mean squares, and are usually about twice the real ones.
    tolerance: float = 0.02  # the expected error above which a gap is left
    donor_error: float = 0.006  # and above which it is no donor to other fills
    good_enough: float = 0.0005  # a spline as good as this needs no rival
    least_error: float = 0.0001
    unwitnessed: float = 2.0  # scales a spline's error if no other marker shows what happened in the gap
    trials: int = 64  # pretended gaps, on which each method is measured
    fewest_trials: int = 5
    trial_context: float = 6.0  # on each side of the gap, over which they are spread
    regressors: int = 8  # donors whose positions correct a rigid fill
    least_known: float = 0.5  # share of the trials in which those must all be present
    ridge: float = 3e-4  # the regression's penalty, for each sample and each metre by which a donor moves
    folds: int = 4  # of its cross-validation
    fold_block: float = 0.3  # for which the frames stay in one fold, since neighbours are alike

    # Spikes.
    widest_spike: int = 3  # frames
    real_acceleration: float = 60.0  # m/s^2 of real motion, which at low rates looks like a jump
    spike_witnesses: int = 4  # nearest markers, whose distances tell a spike from fast motion
    spike_strain: float = 0.5  # share of the change in those distances that may remain once a spike is mended

    # Filters.
    settling_periods: int = 3  # of the cutoff, after which the filter has forgotten where it started
    anti_alias_cutoff: float = 0.4  # as a share of the lower rate

    # Automatic clean-up.
    denoise_cutoff: float = 12  # Hz
    denoise_reach: float = 0.04  # each way, over which the power above the cutoff is compared with the noise's
    least_noise: float = 0.0007  # capture software filters noise out of the fourth difference, but leaves a wobble
    noise_margin: float = 2.0  # up to this many times the noise's power, all of it is taken out
    largest_denoise: float = 0.004  # that a sample may move
    real_slide: float = 0.05  # a contact that travels further is not locked


SETTINGS = RepairSettings()
