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
    ],
)
def test_computed_names_are_left_out(names):
    assert marker_columns(["C7", *names.split()]) == [0]


@pytest.mark.parametrize("names", ["LFOO RTIP PELL", "LTIB1 LTIB2 LTIB3 LHLX", "V.Sacral V_Sacral", "Force LFEO"])
def test_markers_with_like_names_stay(names):
    assert marker_columns(names.split()) == list(range(len(names.split())))
