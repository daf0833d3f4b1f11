"""The numbers that decide whether a marker is worn, and on which bone. Metres, on an adult."""

from dataclasses import dataclass


@dataclass(frozen=True)
class VettingSettings:
    poses: int = 20

    # The network's probability that a point is on the body.
    certainly_worn: float = 0.93
    plainly_worn: float = 0.8
    faintly_worn: float = 0.65  # under this, a marker that hardly moves may be part of the room
    perhaps_worn: float = 0.35
    ghostly: float = 0.12
    concentration: float = 0.5  # of its posterior, for its place to be trusted
    object_odds: float = 0.3  # on that probability, for a point that is named after a thing
    name_agreement: float = 0.03  # from its site, within which a name vouches for its marker

    # Markers that are close together and move as one.
    close: float = 0.1
    rigid: float = 0.008
    prop_rigid: float = 0.004  # the scale of a distance on one prop, of which 0.002 is a floor
    held_rigid: float = 0.0028  # the same for a marker that looks like the hand's

    # A marker's slide is how far it strays from one spot on a bone; its stand-off is that spot's height over the skin.
    slide_percentile: float = 80
    firm_slide: float = 0.022
    loose_slide: float = 0.04
    loosest_slide: float = 0.07
    on_skin: float = 0.035  # stand-off
    shoe: float = 0.045
    snug: float = 0.06
    wand: float = 0.16
    pelvis_wand: float = 0.4
    depth: float = 0.04  # under the template's skin at which a slim actor's may lie
    vertex_spacing: float = 0.03  # of the samples of the skin

    # A point that stays put while its bone moves belongs to the room.
    fixed: float = 0.004
    stiller: float = 2.5  # times, than three in four of the markers above the feet
    moved: float = 0.06
    travelled: float = 0.2  # a point that rides a bone this far is on it, whatever it looks like

    limb_markers: int = 3  # doubtful ones that make a limb worn

    # A body is human if its network is sure of it, or else if a skeleton fits it closely.
    human_concentration: float = 0.62
    human_slide: float = 0.012
    human_stand_off: float = 0.035
    min_worn_share: float = 0.6


VETTING = VettingSettings()
