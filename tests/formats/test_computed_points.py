import numpy as np
import pytest

from takewright.formats.computed_points import marker_columns


@pytest.mark.parametrize(
    "names",
    [
        "PELO PELA PELL PELP",
        "Ann:LFEO Ann:LFEA Ann:LFEL Ann:LFEP",
        "LHipAngles RAbsAnkleAngle LKneeMoment RGroundReactionForce LHipPower LNormalisedGRF",
        "LHJC R.KJC CentreOfMassFloor V_Mid_Hip",
        "LHDF0 LTIB1 LHLX2",
        "Femur_v2.1O Femur_v2.1A Femur_v2.1L Femur_v2.1P LKneeAngles_v2.1 RHipAnglesV",
        "x_Lab y_Lab z_Lab o_Thorax x_Thorax y_Thorax Shank.X Shank.Y Shank.Z",
        "LeftKneeCenterSara r_hip_jc knee_moment CenterOfMass_2",
        "ORIGINPelvis AXISXPelvis AXISYPelvis Axis_z_Pelvis PelvisCOM COP_1",
    ],
)
def test_computed_names_are_left_out(names):
    assert marker_columns(["C7", *names.split()]) == [0]


@pytest.mark.parametrize(
    "names", ["LFOO RTIP PELL", "LTIB1 LTIB2 LTIB3 LHLX", "V.Sacral V_Sacral", "Force LFEO", "Inferior_Angle"]
)
def test_markers_with_like_names_stay(names):
    assert marker_columns(names.split()) == list(range(len(names.split())))


SEGMENTS = ["PELV", "NECK", "HEAD", "LUAR", "RUAR", "LULE", "RULE"]
CENTRES = [f"{side}{joint}JC" for side in "LR" for joint in "HKASEW"]
MARKERS = [f"Skin{number}" for number in range(11)]


def solved_from(names, **facts):
    return [names[column] for column in marker_columns(names, **facts)]


def test_centres_are_read_only_when_a_take_is_made_of_them():
    frames = [segment + axis for segment in SEGMENTS for axis in ("", "Y", "Z")]
    assert solved_from(frames) == SEGMENTS
    assert solved_from(frames + MARKERS) == MARKERS
    assert solved_from(frames + MARKERS, seen=[True] * len(frames) + [False] * len(MARKERS)) == SEGMENTS + MARKERS
    assert solved_from([*CENTRES, "Head", "Neck"]) == [*CENTRES, "Head", "Neck"]
    assert solved_from([*CENTRES, *MARKERS, "LHipAngles"]) == MARKERS


ANGLES = ["LHipAngles", "LKneeAngles", "LAnkleAngles"]
UNKNOWN = ["Lsoleus", "Lpsoas", "LKAm", "STRN"]


def test_unknown_names_among_the_outputs_that_follow_the_markers_are_outputs():
    assert solved_from([*MARKERS, *ANGLES, *UNKNOWN, "*12", "Box:Lid"]) == [*MARKERS, "*12", "Box:Lid"]


def test_markers_stay_wherever_the_outputs_are_stored():
    head = ["LFHD", "RFHD", "LBHD", "Extra"]
    assert solved_from([*ANGLES, *MARKERS]) == MARKERS
    assert solved_from([*MARKERS, *ANGLES, *head]) == [*MARKERS, *head]
    assert solved_from([*MARKERS, "CentreOfMass", *UNKNOWN]) == [*MARKERS, *UNKNOWN]
    assert solved_from([*MARKERS, "LHJC", "RHJC", *UNKNOWN]) == [*MARKERS, *UNKNOWN]


def test_curves_with_a_coordinate_that_is_always_zero_are_outputs_unless_the_take_is_flat(rng):
    names = [*MARKERS, *UNKNOWN]
    points = rng.normal(size=(5, len(names), 3))
    points[0] = np.nan
    assert solved_from(names, points=points) == names
    points[1:, len(MARKERS), 2] = 0
    assert solved_from(names, points=points) == MARKERS
    points[1:, :, 2] = 0
    assert solved_from(names, points=points) == names
