"""Adds the Inspect workspace, and connects the other workspaces to it."""

from dataclasses import replace

from .... import app
from ...library.schema import ClipRef, format_label
from ..inspection.workspace import InspectWorkspace
from ..main_window import MainWindow
from ..widgets.controls import create_action, create_menu
from .browser import BrowserWorkspace
from .context import LibraryContext
from .train import TrainWorkspace


def add_inspect_workspace(
    window: MainWindow, context: LibraryContext, browser: BrowserWorkspace, train: TrainWorkspace
) -> InspectWorkspace:
    workspace, live = (
        InspectWorkspace(window.bridge, lambda: context.library),
        window.live_workspace,
    )

    def show_workspace() -> None:
        window.show_workspace(workspace)
        workspace.setFocus()

    def inspect_first_clip(clips: list[ClipRef], *, uses_trained_model: bool = False) -> None:
        if not clips or clips[0].trashed:
            context.show_info("Select a clip that is not in the trash, and then inspect it.")
            return
        library, clip = context.library, clips[0]
        example = app.library.examples.clip_to_example(library, context.contents, clip)
        example = replace(example, label=clip.label and format_label(clip.label))
        target = replace(app.inspection.create_example_target(example), clip=clip)
        if uses_trained_model and (report := train.report):
            target = replace(target, model_name=str(report.get_model_path(library)))
            if prediction := dict(report.get_tested_clips()).get(clip):
                note = (
                    f"{target.note} When held out, it was classified as "
                    f"“{format_label(prediction)}”. These scores come from the final model, which "
                    "was trained on it."
                )
                target = replace(target, note=note, label=prediction)
        workspace.inspect_target(target)

    def inspect_trained_clips(clips: list[ClipRef]) -> None:
        inspect_first_clip(clips, uses_trained_model=True)

    window.add_workspace("Inspect", workspace, workspace.menus)
    for owner, inspect_selection in (
        (browser, lambda: inspect_first_clip(browser.grid.selected_clips)),
        (train, lambda: inspect_trained_clips(train.clip_grid.selected_clips)),
    ):
        action = create_action(owner, "&Inspect the Selected Clip", inspect_selection, "I")
        window.add_menu(owner, create_menu(window, "&Inspect", action))
    train.inspect_requested.connect(inspect_trained_clips)
    live.event_list.event_opened.connect(workspace.inspect_event)
    live.clip_list.clip_opened.connect(
        lambda example: workspace.inspect_target(app.inspection.create_example_target(example))
    )
    workspace.show_requested.connect(show_workspace)
    workspace.clip_requested.connect(context.label_requested)
    window.closing.connect(workspace.cancel_jobs)
    return workspace
