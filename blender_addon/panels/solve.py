"""The second step: from markers to a solve, with its verdict and all that it can be told beforehand."""

import numpy as np
from bpy.types import Context, Object, UILayout

from takewright.editing.figure import describe_layout
from takewright.editing.session import Session
from takewright.review.verdict import Verdict
from takewright.spans import count_frames

from ..operators.base import capitalise
from ..scene import playhead, sources, store
from . import actors, egocentric
from .base import StepPanel, add_form, add_section, draw_main_button, draw_paragraph
from .takes import GRADE_ICONS, describe_state

_MOST_FINDINGS = 30


class TAKEWRIGHT_PT_solve(StepPanel):
    bl_label = "Solve"
    step = "SOLVE"

    def summarise(self, context: Context) -> str:
        take = store.current_take(context)
        return describe_state(take)[0] if take else ""

    def draw_step(self, layout: UILayout, context: Context) -> None:
        take = None if sources.find_marker_objects(context) else store.current_take(context)
        session = store.readable_session(take)
        is_ego = bool(session and session.ego)
        draw_main_button(layout, "takewright.refine_take" if is_ego else "takewright.label_and_solve")
        if session:
            _draw_summary(layout, context, take, session)
        verdict = session and session.verdict
        if verdict and verdict.findings and (section := add_section(layout, "verdict", "Verdict")):
            _draw_verdict(section, context, take, verdict)
        for label, draw, is_wanted in (
            ("Points", _draw_points, session and session.labels),
            ("Options", _draw_options, not is_ego),
            ("Marker Layouts", _draw_layouts, not is_ego),
            ("Actors", actors.draw_actors, True),
            ("Solve Set-Up", actors.draw_set_up, session and session.labels),
            ("Props", actors.draw_props, not is_ego),
            ("Headset or Head Camera", egocentric.draw_sources, True),
        ):
            if is_wanted and (section := add_section(layout, draw.__name__, label)):
                draw(section, context)


def _draw_summary(layout: UILayout, context: Context, take: Object, session: Session) -> None:
    frames = playhead.describe_frames(playhead.Clock.of(context.scene, take), session.kept)
    if session.labels:
        count = len(session.take.actors)
        who = f"{count} actors" if count > 1 else "1 actor"
        state = f"{who}, {describe_layout(session.take.layout)}"
    elif session.ego:
        state = "Refined" if session.refined else "Not refined yet"
    else:
        state = "Not labelled yet"
    seconds = count_frames(session.kept) / session.rate
    trimmed = "trimmed to" if session.trim else "on"
    draw_paragraph(
        layout, context, f"{seconds:.1f} s at {session.rate:g} Hz, {trimmed} scene frames {frames}. {state}."
    )


def _draw_verdict(layout: UILayout, context: Context, take: Object, verdict: Verdict) -> None:
    clock = playhead.Clock.of(context.scene, take)
    for index, finding in enumerate(verdict.findings[:_MOST_FINDINGS]):
        row = layout.row()
        row.operator("takewright.show_finding", text="", icon=GRADE_ICONS[finding.grade]).index = index
        draw_paragraph(row, context, capitalise(playhead.describe_finding(clock, finding)), indent=25)
    if len(verdict.findings) > _MOST_FINDINGS:
        layout.label(text=f"and {len(verdict.findings) - _MOST_FINDINGS} more")


def _draw_points(layout: UILayout, context: Context) -> None:
    """What each lasting point was taken for."""
    take = store.current_settings(context).session().take
    layout.label(text=f"{np.count_nonzero(take.columns.max(0) >= 0)} worn")
    for group in take.unworn:
        draw_paragraph(layout, context, group.line)


def _draw_options(layout: UILayout, context: Context) -> None:
    settings = context.scene.takewright
    column = add_form(layout)
    column.prop(settings, "layout", placeholder="Automatic")
    column.prop(settings, "actor_count")
    for name in ("trust_labels", "recognise", "scene_range", "find_props"):
        layout.prop(settings, name)
    layout.operator("takewright.label_and_solve", text="Recalibrate & Solve").recalibrate = True


def _draw_layouts(layout: UILayout, context: Context) -> None:
    add_form(layout).prop(context.scene.takewright, "layout", placeholder="Automatic")
    column = layout.column(align=True)
    column.operator("takewright.learn_layout")
    column.operator("takewright.show_layout")
    row = column.row(align=True)
    row.operator("takewright.load_layout")
    row.operator("takewright.save_layout")
