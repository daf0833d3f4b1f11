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
