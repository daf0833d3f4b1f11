import pytest

from takewright.names import is_anonymous

MADE_UP = "*12|Ann:*3|*LASI||#|17|M017|U_3|Track 17|Unlabeled_3|Unlabeled 1A2F|Unnamed Marker 10|Marker_3-1|New 0001"


@pytest.mark.parametrize("name", [*MADE_UP.split("|"), "Trajectory (4)", "Rigid Body 1:Marker2"])
def test_names_that_software_makes_up_are_anonymous(name):
    assert is_anonymous(name)


@pytest.mark.parametrize(
    "name", ["C7", "T10", "MT5", "Ann:LASI", "ULNA", "Club", "Pointer", "肩", "Track:LHEE", "CHIN"]
)
def test_names_that_people_give_are_not(name):
    assert not is_anonymous(name)
