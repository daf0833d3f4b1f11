"""The public names, which the package hands out as `takewright.NAME`."""

from takewright.auto_clean import CleanSettings, CleanTake, clean_markers, clean_take
from takewright.batch.report import Report
from takewright.batch.run import solve_batch
from takewright.body.hands import HAND_POSES
from takewright.body.layout import Layout, Marker, layout_names, load_layout
from takewright.body.mesh import BodyMesh, Build
from takewright.demo.ego import DemoEgo, demo_ego
from takewright.demo.take import DemoTake, demo_take
from takewright.egocentric.camera import CameraTrack
from takewright.egocentric.fisheye import Detections, Fisheye
from takewright.egocentric.pipeline import refine
from takewright.egocentric.reading import read_ego
from takewright.egocentric.result import EgoMotion
from takewright.egocentric.track import EgoTrack
from takewright.errors import TakewrightError
from takewright.exporting import Output, write_bvh, write_labelled, write_markers
from takewright.extras import ComputedPoints, Event, Extras, Residuals, Value
from takewright.feet.body_contacts import body_points
from takewright.feet.contacts import find_contacts, set_contact
from takewright.feet.errors import FootErrors, measure_feet
from takewright.feet.locking import lock_feet
from takewright.findings import Finding
from takewright.formats.bvh.reader import read_bvh
from takewright.hands import pose_hands
from takewright.humanoid.matching import match_bones, mirror_bones, unmatched_bones
from takewright.importing import cloud_from_points, read_markers
from takewright.labelling.learning import learn_layout
from takewright.labelling.naming.hints import Pin
from takewright.labelling.pipeline import label
from takewright.live.stream import LivePose, LiveStream
from takewright.motion import BODY_CONTACT_NAMES, CONTACT_NAMES, Contacts, Motion, Skeleton
from takewright.props.finding import find_props, track_props
from takewright.props.prop import Prop, define_prop, load_prop
from takewright.props.tracking import PropTrack, prop_of_points, track_prop
from takewright.repair.denoising import denoise_markers
from takewright.repair.filters import filter_markers, filter_motion
from takewright.repair.gaps import describe_gaps, fill_gaps
from takewright.repair.resampling import resample_markers, resample_motion
from takewright.repair.spikes import find_spikes, remove_spikes
from takewright.retargeting.character import Character, LimbPin, Posture, PropMotion, Retargeted
from takewright.retargeting.clips import cut_clip, find_loop
from takewright.retargeting.pipeline import retarget, retarget_take
from takewright.retargeting.rig_files import BvhCharacter
from takewright.retargeting.root_motion import RootMotion, split_root_motion
from takewright.retargeting.skin import Skin, floor_depth
from takewright.review.label_problems import doubtful_ranges
from takewright.review.problems import assess, find_problems
from takewright.review.verdict import Verdict
from takewright.runtime.devices import device_used, use_device
from takewright.solving.actor import Actor, body_mesh, load_actor
from takewright.solving.marker_model import MarkerModel
from takewright.solving.matching import name_actors
from takewright.solving.pipeline import adapt, calibrate, solve, solve_all
from takewright.solving.set_up import MarkerEdit, MarkerRow, SetUp
from takewright.source_columns import SourceColumns
from takewright.takes import Convention, LabelledTake, MarkerCloud, Mend
from takewright.tracks import Gap, MarkerTracks
from takewright.unworn import Unworn
from takewright.workflow import Settings

__all__ = [
    "BODY_CONTACT_NAMES",
    "CONTACT_NAMES",
    "HAND_POSES",
    "Actor",
    "BodyMesh",
    "Build",
    "BvhCharacter",
    "CameraTrack",
    "Character",
    "CleanSettings",
    "CleanTake",
    "ComputedPoints",
    "Contacts",
    "Convention",
    "DemoEgo",
    "DemoTake",
    "Detections",
    "EgoMotion",
    "EgoTrack",
    "Event",
    "Extras",
    "Finding",
    "Fisheye",
    "FootErrors",
    "Gap",
    "LabelledTake",
    "Layout",
    "LimbPin",
    "LivePose",
    "LiveStream",
    "Marker",
    "MarkerCloud",
    "MarkerEdit",
    "MarkerModel",
    "MarkerRow",
    "MarkerTracks",
    "Mend",
    "Motion",
    "Output",
    "Pin",
    "Posture",
    "Prop",
    "PropMotion",
    "PropTrack",
    "Report",
    "Residuals",
    "Retargeted",
    "RootMotion",
    "SetUp",
    "Settings",
    "Skeleton",
    "Skin",
    "SourceColumns",
    "TakewrightError",
    "Unworn",
    "Value",
    "Verdict",
    "adapt",
    "assess",
    "body_mesh",
    "body_points",
    "calibrate",
    "clean_markers",
    "clean_take",
    "cloud_from_points",
    "cut_clip",
    "define_prop",
    "demo_ego",
    "demo_take",
    "denoise_markers",
    "describe_gaps",
    "device_used",
    "doubtful_ranges",
    "fill_gaps",
    "filter_markers",
    "filter_motion",
    "find_contacts",
    "find_loop",
    "find_problems",
    "find_props",
    "find_spikes",
    "floor_depth",
    "label",
    "layout_names",
    "learn_layout",
    "load_actor",
    "load_layout",
    "load_prop",
    "lock_feet",
    "match_bones",
    "measure_feet",
    "mirror_bones",
    "name_actors",
    "pose_hands",
    "prop_of_points",
    "read_bvh",
    "read_ego",
    "read_markers",
    "refine",
    "remove_spikes",
    "resample_markers",
    "resample_motion",
    "retarget",
    "retarget_take",
    "set_contact",
    "solve",
    "solve_all",
    "solve_batch",
    "split_root_motion",
    "track_prop",
    "track_props",
    "unmatched_bones",
    "use_device",
    "write_bvh",
    "write_labelled",
    "write_markers",
]
