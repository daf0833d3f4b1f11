"""A live stream inside a worker. A thread follows it, and Blender asks for the newest pose as often as it can draw."""

import atexit
from dataclasses import replace
from pathlib import Path
from threading import Thread

import numpy as np

from takewright.arrays import rotate
from takewright.baking.live_poses import LiveRig
from takewright.baking.rigs import Rig
from takewright.editing.documents import Document, load_chosen_layout
from takewright.errors import TakewrightError
from takewright.live.stream import LivePose, LiveStream
from takewright.solving.actor import Actor, body_mesh
from takewright.worker.live_view import LiveView

_NAP = 0.1  # seconds


class _Host:
    def __init__(self, stream: LiveStream) -> None:
        self.stream = stream
        self.rig: LiveRig | None = None
        self._pose: LivePose | None = None
        self._shown: Actor | None = None
        self._error: Exception | None = None
        self._thread = Thread(target=self._follow, name="follower", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self.stream.receiver.link.closing.set()
        self._thread.join()
        self.stream.close()

    def look(self) -> LiveView:
        if self._error:
            raise self._error
        pose, frame, receiver = self._pose, self.stream.frame, self.stream.receiver
        recorder = receiver.recorder
        recorded = recorder.frames / recorder.rate if recorder and recorder.frames else 0.0
        notes = self.stream.notes
        if receiver.link.skipped:
            notes.insert(0, receiver.link.describe_skipped())
        points = np.empty((0, 3)) if frame is None or receiver.trouble else frame.points
        view = LiveView(receiver.received, recorded, notes, points)
        try:
            return self._with_pose(view, pose) if pose and not receiver.trouble else view
        except Exception as error:  # which must not end a recording
            return replace(view, notes=[*notes, f"the pose cannot be shown ({error!r})"])

    def _with_pose(self, view: LiveView, pose: LivePose) -> LiveView:
        tracks = self.rig.make_tracks(pose.motion) if self.rig else []
        mesh = None
        if pose.actor is not self._shown:
            mesh = body_mesh(pose.actor)
            self._shown, self._rest_joints = pose.actor, pose.actor.skeleton().heads
        rotations = pose.motion.world_rotations[0]
        shifts = pose.motion.joints[0] - rotate(rotations, self._rest_joints)
        transforms = np.dstack([rotations, shifts]).astype(np.float32)
        return replace(view, points=pose.points, labels=pose.labels, transforms=transforms, mesh=mesh, tracks=tracks)

    def _follow(self) -> None:
        try:
            while not self.stream.receiver.link.closing.is_set():
                earlier = self.stream.frame
                pose = self.stream.poll(_NAP)
                if self.stream.frame is not earlier:
                    self._pose = pose
        except Exception as error:  # raised again at the next look
            self._error = error


_host: _Host | None = None  # a worker holds one stream in its life


def _get_host() -> _Host:
    if _host is None:  # this worker has taken the place of one that died
        raise TakewrightError("the process that held the connection has ended")
    return _host


def connect(source: str, layout: Document, actor: str) -> LiveView:
    """`actor` is the text of their file, or empty."""
    global _host
    _host = _Host(LiveStream(source, load_chosen_layout(layout), Actor.from_json(actor) if actor else None))
    atexit.register(disconnect)  # should Blender die
    return look()


def look() -> LiveView:
    return _get_host().look()


def choose_rig(rig: Rig | None) -> None:
    host = _get_host()
    host.rig = None  # in case this one is refused
    host.rig = LiveRig(rig) if rig else None


def start_recording(path: Path) -> None:
    _get_host().stream.start_recording(path)


def stop_recording() -> None:
    _get_host().stream.stop_recording()


def disconnect() -> None:
    _get_host().close()
