"""The numbers that tune the rigidity model and the fault detector. Lengths are in metres and times in seconds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RigiditySettings:
    samples: int = 200  # frames from which the distances are learned
    neighbours: int = 5  # that judge a marker, and from which its triad is chosen
    distance_cost: float = 0.02  # when little moves everything seems rigid, and the nearest are the best bet
    least_height: float = 0.025  # of a triad's triangle, for it to show a rotation
    same_person: float = 0.009  # markers are never put on two people so alike that rigid distances differ by less


RIGIDITY = RigiditySettings()
