"""The buttons under the review table."""

from functools import partial

import streamlit as st

from fceval_core.analysis.review import Dossier, Judged
from fceval_core.analysis.search import Page
from fceval_core.reviews.actions import Review
from fceval_core.reviews.log import LABELS, TITLES, Label
from fceval_core.ui import case_list, correcting, frame, reviewer
from fceval_core.ui.roster import Roster


def show_buttons(dossier: Dossier, rollout: int | None, page: Page, roster: Roster) -> None:
    shown = [answer.pick(rollout) for answer in dossier.answers]
    scored = [judged for judged in shown if judged and judged.verdict]
    # The keys label the first reply that needs it.
    keyed = min(scored, key=lambda judged: (not judged.awaits_label, bool(judged.first_passed)), default=None)
    with st.container(key="labelling"):
        expected, *columns = st.columns(len(shown) + 1, gap=None)
        if expected.button(
            "Ground truth is wrong",
            shortcut=frame.key("G"),
            key="wrong truth",
            wrap=True,
            on_click=frame.opening_dialog,
        ):
            correcting.dialog(dossier, shown, roster)
        for position, (column, judged) in enumerate(zip(columns, shown, strict=True)):
            if judged and judged.verdict:
                with column:
                    _reply_buttons(dossier, judged, page, str(position), judged is keyed)
    reviewer.undo_bar()


def _reply_buttons(dossier: Dossier, judged: Judged, page: Page, position: str, has_keys: bool) -> None:
    given = judged.label
    place = f"{position} {dossier.stored.key} {judged.attempt.fingerprint()}"
    note_key = f"note {place} {given.id if given else ''}"

    def review() -> Review:
        # Runs that gave the same reply share its label, so the note may stand under any of them.
        twins = (note_key.replace(position, str(other), 1) for other in range(len(dossier.answers)))
        notes = [st.session_state.get(key, "") for key in (note_key, *(() if given else twins))]
        return Review(dossier.run, dossier.stored, reviewer.name(), next(filter(None, notes), ""))

    def label(chosen: Label | None, move_on: bool = True) -> None:
        reviewer.remember(review().label(judged.attempt, chosen))
        own = judged.attempt.fingerprint()
        others = (each for answer in dossier.answers for each in answer.rollouts if each.attempt.fingerprint() != own)
        if chosen and move_on and not any(each.awaits_label for each in others):
            case_list.move_on(page)

    def save_note() -> None:
        if given:
            label(next(each for each in LABELS if each == given.action), move_on=False)

    with st.container(horizontal=True, gap="xsmall"):
        for number, option in enumerate(LABELS, 1):
            chosen = given is not None and given.action == option
            st.button(
                "✓ " * chosen + TITLES[option],
                key=f"{option} {place}",
                type="primary" if chosen else "secondary",
                wrap=True,
                shortcut=frame.key(str(number)) if has_keys else None,
                on_click=reviewer.guarded,
                args=(partial(label, None if chosen else option),),
            )
    st.text_input(
        "Note",
        given.note if given else "",
        key=note_key,
        persist_state="session",
        placeholder="Note" if given else "Note, saved with the label",
        label_visibility="collapsed",
        on_change=reviewer.guarded,
        args=(save_note,),
    )
    if correcting.can_accept(dossier, judged):
        st.button(
            "Accept as an alternative",
            key=f"accept {place}",
            type="tertiary",
            wrap=True,
            icon=":material/add:",
            on_click=reviewer.guarded,
            args=(lambda: reviewer.remember(review().accept(judged.attempt, dossier.case_of(judged))),),
        )
