import numpy as np
import pytest

import takewright
from takewright.body.nomenclature.reading import read_name, read_names


@pytest.mark.parametrize(
    ("name", "site", "side", "landmark"),
    [
        ("LKNE", "knee", 1, "knee"),
        ("Anna:R.Knee.Medial", "knee", -1, "inner_knee"),
        ("r_mknee_study", "knee", -1, "inner_knee"),
        ("L_FME", "knee", 1, "inner_knee"),
        ("pRightKneeMedEpicondyle", "knee", -1, "inner_knee"),
        ("RHJC", "hip", -1, ""),
        ("left_foot_index", "toe", 1, ""),
        ("AnkleLeft", "ankle", 1, "ankle"),
        ("Skeleton_LUArm1", "upper_arm", 1, ""),
        ("WaistLBack", "pelvis", 1, ""),
        ("BackRight", "back", -1, ""),
        ("Épaule gauche", "shoulder", 1, ""),
        ("Ferse_rechts", "heel", -1, "heel"),
        ("rodilla_izq_med", "knee", 1, "inner_knee"),
        ("左膝", "knee", 1, "knee"),
        ("T10", "back", 0, ""),
        ("LtThigh", "thigh", 1, ""),
        ("RtFtHip", "hip", -1, ""),
    ],
)
def test_the_usual_conventions_and_languages_are_read(name, site, side, landmark):
    meaning = read_name(name)
    assert (meaning.site.name, meaning.side, meaning.landmark) == (site, side, landmark)


@pytest.mark.parametrize("name", takewright.layout_names())
def test_the_built_in_layouts_wear_their_markers_where_the_names_say(name):
    layout = takewright.load_layout(name)
    meanings = read_names(layout.names)
    assert np.mean([meaning.site is not None for meaning in meanings]) > 0.8
    assert max(meaning.distance(place[None])[0] for meaning, place in zip(meanings, layout.places, strict=True)) < 0.03


def test_a_letter_is_a_side_only_if_the_name_has_a_twin():
    assert [meaning.side for meaning in read_names(["CG", "CD", "LK", "RK", "OG", "SS"])] == [1, -1, 1, -1, 0, 0]


def test_things_are_not_body_parts():
    assert read_name("Club_Head").is_object
    assert read_name("Club_Head").site is None


def test_any_text_can_be_read(rng):
    letters = list("LRlr._- 0123456789kneAnk:é左\n*")
    for _ in range(300):
        assert read_name("".join(rng.choice(letters, rng.integers(0, 200)))).side in (-1, 0, 1)


@pytest.mark.parametrize(("name", "side"), [("LeftGlove", 1), ("Right_1", -1), ("RtBall", -1)])
def test_the_word_for_a_side_is_no_site(name, side):
    assert (read_name(name).site, read_name(name).side) == (None, side)
