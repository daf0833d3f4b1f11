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

    # Spikes.
    widest_spike: int = 3  # frames
    real_acceleration: float = 60.0  # m/s^2 of real motion, which at low rates looks like a jump

    # Filters.
    settling_periods: int = 3  # of the cutoff, after which the filter has forgotten where it started
    anti_alias_cutoff: float = 0.4  # as a share of the lower rate


SETTINGS = RepairSettings()
