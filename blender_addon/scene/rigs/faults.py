"""What was found wrong with a take's keys once they were in the scene. It is kept on their links."""

import json
from collections.abc import Iterable

from bpy.types import PropertyGroup

from takewright.findings import Finding


def read(settings: PropertyGroup) -> list[Finding]:
    """Those of the armature that shows each of the take's actors."""
    shown = (actor.rig if actor.rig.object else actor.armature for actor in settings.actors)
    return [finding for link in shown for finding in read_link(link)]


def read_link(link: PropertyGroup) -> list[Finding]:
    stored = json.loads(link.faults) if link.faults and link.keyed == link.object else []
    return [Finding.from_json(one) for one in stored]


def store(link: PropertyGroup, findings: Iterable[Finding]) -> None:
    link.faults = json.dumps([finding.to_json() for finding in findings])
