"""The numbers that tune finding and tracking props."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PropSettings:
    """Lengths are in metres and times in seconds."""

    tolerance: float = 0.008  # that a marker may be from its offset on a prop

    # Finding.
    seed_frames: int = 60  # from which to look for rigid groups
    rigidity_samples: int = 40  # frames in which each look checks the distances
    rigidity_window: float = 2.0  # each way, over which those are spread
    shortest_tracklet: float = 0.2
    least_travel: float = 0.1  # points that never move this far together may be reflections
    most_shared: float = 0.1  # share of a group's samples that an earlier prop may have taken

    # Tracking.
    most_triangles: int = 60  # of a shape, tried in each frame
    fewest_frames: int = 3  # a bare triangle that is seen for less than this is taken for chance
    chance_score: float = 2.5  # a match votes for its tracklets by the cube of its score above this
    vote_weight: float = 0.5  # of a tracklet's votes, against 1 for a matched marker


SETTINGS = PropSettings()
