"""The public names, which the package hands out as `takewright.NAME`."""

from takewright.body.layout import Layout, Marker, layout_names, load_layout
from takewright.errors import TakewrightError
from takewright.exchange import cloud_from_points, read_markers, write_bvh, write_labelled, write_markers
from takewright.demo.take import demo_take
from takewright.labelling.doubts import Doubt, doubtful_ranges
from takewright.labelling.hints import Pin
from takewright.labelling.learning import learn_layout
from takewright.labelling.pipeline import label
from takewright.motion import Contacts, Motion, Skeleton
from takewright.solving.actor import Actor, load_actor
from takewright.solving.pipeline import calibrate, solve, solve_all
from takewright.takes import LabelledTake, MarkerCloud

__all__ = [
    "Actor", "Contacts", "LabelledTake", "Layout", "Marker", "MarkerCloud", "Motion", "Pin", "Skeleton",
    "TakewrightError", "calibrate", "cloud_from_points", "label", "layout_names", "learn_layout", "load_actor",
    "load_layout", "read_markers", "solve", "write_bvh", "write_labelled", "write_markers", "solve_all", "demo_take", "Doubt", "doubtful_ranges",
]  # fmt: skip
