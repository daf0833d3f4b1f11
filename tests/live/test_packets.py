import re
from functools import partial

import numpy as np
import pytest
from mock_servers import datagram, natnet_frame, qtm_frame
from pythonosc.osc_bundle import OscBundle
from scipy.spatial.transform import Rotation

import takewright
from takewright.body import rig
from takewright.body.surface import surface
from takewright.live import qtm, vmc
from takewright.live.addresses import Address
from takewright.live.link import MOST_POINTS, BadPacket, Frame
from takewright.live.natnet import packets
from takewright.takes import Convention

VERSIONS = [(3, 0), (3, 1), (4, 0), (4, 1), (4, 2)]
CODECS = {
    version: (partial(natnet_frame, version), partial(packets.decode_frame, version=version)) for version in VERSIONS
}
CODECS["qtm"] = qtm_frame, qtm.decode_frame


@pytest.mark.parametrize("codec", CODECS, ids=str)
def test_a_frame_gives_its_seen_points(codec, rng):
    encode, decode = CODECS[codec]
    for count in (1, 2, 60, MOST_POINTS - 1):
        points = rng.normal(size=(count, 3)).astype(np.float32)
        frame = decode(encode(360, points)).converted(Convention("m", "Z"))
        assert (frame.number, frame.time) == (360, 3)
        assert np.array_equal(frame.points, points)
        assert len(set(frame.ids)) == count


def test_sections_that_later_versions_add_do_no_harm():
    frame = packets.decode_frame(natnet_frame((4, 5), 240, np.ones((3, 3)), later_sections=2), (4, 5))
    assert (frame.time, len(frame.points)) == (2, 3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("codec", [(3, 0), (4, 1), "qtm"], ids=str)
def test_a_damaged_frame_is_refused_or_gives_usable_points(codec, rng):
    encode, decode = CODECS[codec]
    whole = np.frombuffer(encode(5, rng.normal(size=(6, 3))), np.uint8)
    refused = 0
    for _ in range(1500):
        damaged = whole[: rng.choice([len(whole), rng.integers(1, len(whole))])].copy()
        at = rng.integers(len(damaged), size=rng.integers(1, 12))
        damaged[at] = rng.choice([0, 0x7F, 0xFF, rng.integers(256)], len(at))
        try:
            frame = decode(damaged.tobytes()).converted(Convention("m", "Y"))
        except BadPacket:
            refused += 1
            continue
        assert np.isfinite(frame.time) and np.isfinite(frame.points).all()
        assert frame.points.shape == (len(frame.ids), 3)
    assert 500 < refused < 1500


@pytest.mark.parametrize("codec", [(3, 0), (4, 1), "qtm"], ids=str)
def test_too_many_points_are_refused(codec):
    encode, decode = CODECS[codec]
    with pytest.raises(BadPacket):
        decode(encode(1, np.ones((MOST_POINTS + 1, 3))))


def test_every_short_or_overlong_packet_is_refused():
    packet = datagram(7, natnet_frame((4, 1), 1, np.ones((3, 3))))
    for wrong in [packet + b"\0", *(packet[:size] for size in range(len(packet)))]:
        with pytest.raises(BadPacket):
            packets.unpack(wrong)
    body = qtm_frame(1, np.ones((3, 3)))
    for size in range(len(body)):
        with pytest.raises(BadPacket):
            qtm.decode_frame(body[:size])


def test_our_own_frames_are_read_back(rng):
    sent = Frame(7, 0.25, np.array([4, 9]), rng.normal(size=(2, 3)).astype(np.float32))
    read = packets.decode_frame(packets.encode_frame(sent), packets.SIZED)
    assert (read.number, read.time, read.ids.tolist()) == (7, 0.25, [4, 9])
    assert np.array_equal(read.points, sent.points)


def test_real_frames_agree_with_the_makers_client(recordings):
    folder = recordings / "streams" / "python_natnet"
    traffic = (folder / "traffic.pcapng").read_bytes()
    frames = {}
    for udp in re.finditer(rb"\x05\xe7(..)..(?=\x07\x00)", traffic, re.S):  # to port 1511, with its length
        packet = traffic[udp.end() : udp.end() + int.from_bytes(udp[1], "big") - 8]
        frame = packets.decode_frame(packets.unpack(packet)[1], (3, 0))
        frames[frame.number] = frame
    printed = (folder / "SampleClient_output.txt").read_text().split("FrameID : ")[1:]
    assert (len(frames), len(printed)) == (518, 251)
    for text in printed:
        frame = frames[int(text.split()[0])]
        points = [found.split(",") for found in re.findall(r"Occluded=0.*pos=(.*)\]", text)]
        assert frame.points == pytest.approx(np.array(points, float), abs=0.0051)
        assert frame.time == pytest.approx(float(text.split()[3]), abs=0.0051)


def test_real_greetings_and_an_occluded_marker(recordings):
    def read(name):
        return packets.unpack((recordings / "streams" / name).read_bytes())[1]

    greeting = packets.decode_server_info(read("python_natnet/serverinfo_packet_v3.bin"))
    assert greeting == packets.ServerInfo((3, 0), ("239.255.42.99", 1511))
    assert packets.decode_server_info(read("python_natnet/serverinfo_packet_v2.bin")).version == (2, 10)
    assert packets.decode_server_info(read("natnet-decode/frame-motive-1.9.0-000.bin")).version == (2, 9)
    assert len(packets.decode_frame(read("python_natnet/mocapframe_packet_occluded_v3.bin"), (3, 0)).points) == 3


def test_a_receiver_of_vmc_finds_the_joints(rng):
    joints = surface().joints
    skeleton = takewright.Skeleton(rig.NAMES, rig.PARENTS, joints, joints)
    rotations = Rotation.from_rotvec(rng.normal(size=(len(joints), 3))).as_matrix()
    motion = takewright.Motion(skeleton, rng.normal(size=(1, 3)), rotations[None], 120)
    messages = list(OscBundle(vmc.encode_pose(motion, 2.5)))
    assert (messages[-1].address, messages[-1].params) == ("/VMC/Ext/T", [2.5])
    bones = [message.params for message in messages if message.address == "/VMC/Ext/Bone/Pos"]
    names = [bone[0] for bone in bones]
    assert names[:4] == ["Hips", "Spine", "Chest", "UpperChest"]
    assert {"LeftLowerArm", "RightToes", "LeftThumbProximal", "RightLittleDistal"} < set(names)
    turns, places = {-1: Rotation.identity()}, {-1: 0}
    for bone, parent in enumerate(rig.PARENTS):
        places[bone] = places[parent] + turns[parent].apply(bones[bone][1:4])
        turns[bone] = turns[parent] * Rotation.from_quat(bones[bone][4:])
        x, y, z = motion.joints[0, bone]
        assert places[bone] == pytest.approx([-x, z, -y], abs=1e-5)


@pytest.mark.parametrize(
    "text",
    ["", "host", "vmc://host", "qtm://", "qtm://host:0", "qtm://host:99999", "qtm://a@host", "qtm://[", "qtm://a/b"],
)
def test_a_wrong_address_is_refused(text):
    with pytest.raises(takewright.TakewrightError, match=r"write qtm://HOST\[:PORT\]"):
        Address.from_text(text, "qtm")


def test_an_address_has_its_protocols_port():
    assert str(Address.from_text(" NatNet://Stage/ ", "natnet")) == "natnet://stage:1510"
