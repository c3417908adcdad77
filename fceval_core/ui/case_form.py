"""Adding a case to a saved data set, or editing one."""

from dataclasses import replace

import streamlit as st

from fceval_core.cases import Case
from fceval_core.errors import FcevalError
from fceval_core.reviews import force, log
from fceval_core.reviews.log import Entry
from fceval_core.suites import saved
from fceval_core.ui import answer_form, frame, reviewer, text, tool_form, url


def _supersede_correction(case: Case) -> None:
    """An edit back to the truth that Review had corrected must not be corrected again."""
    key = case.key()
    with log.changing() as reviews:
        correction = force.correction_for(reviews, key, force.Edition.of(case))
        if correction and correction.truth:
            entry = Entry("restored", key, case.id, reviewer.name(), "Edited in its data set")
            log.append(replace(entry, source=correction.source, cases_read=correction.cases_read))


@st.dialog("Test case", width="large")
def dialog(name: str, stored: Case | None, start: Case) -> None:
    """`start` fills the form. `stored` is the case that it replaces, if it is no new one."""
    key = f"case form {name} {max(saved.versions(name), default=0)} {stored.id if stored else ''}"
    left, right = st.columns(2)
    case_id = left.text_input("Id", start.id, key=f"{key} id", placeholder="Any that is free").strip()
    category = right.text_input("Category", start.category, key=f"{key} category").strip()
    request = st.text_area("Request", start.request, 68, key=f"{key} request")
    if len(start.messages) > 1:
        text.caption(f"The case's {len(start.messages) - 1:,} other message(s) stay as they are.")
    answer = st.container()
    with frame.errors_explained():
        with st.expander(f"Tools offered: {len(start.tools)}", expanded=not start.tools):
            tools = tool_form.edit(start.tools, key)
        with answer:
            read_answers = answer_form.edit(start.answers, tools, key)
        everywhere = (
            stored and tools != start.tools and st.checkbox("Change these tools in every case that offers them", True)
        )
        if stored and (tools, request) != (start.tools, start.request):
            text.caption("With another request or other tools, a case is new: its runs and reviews do not carry over.")
        if st.button("Save", type="primary"):
            if not request.strip():
                raise FcevalError("Type a request.")
            case = replace(start.asking(request), id=case_id, category=category, tools=tools, answers=read_answers())
            case = replace(case, proposed=False, inferred=start.inferred and tools == start.tools)
            if stored:
                saved.update(name, stored, replace(case, id=case_id or stored.id), share_tools=bool(everywhere))
            else:
                (case,) = saved.add(name, [case])
            _supersede_correction(case)
            url.drop("version")
            url.put("suite", saved.PREFIX + name)
            url.put("case", case.id or (stored.id if stored else None))
            st.rerun()
