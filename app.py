"""The dashboard's navigation. Start it with `fceval` or `streamlit run app.py`."""

from pathlib import Path

import streamlit as st

from fceval_core.ui import frame

PAGES = Path(__file__).absolute().parent / "pages"


def main() -> None:
    st.set_page_config(page_title="fceval", page_icon="🎯", layout="wide")
    pages = [
        st.Page(PAGES / "leaderboard.py", title="Leaderboard", icon=":material/leaderboard:", default=True),
        st.Page(PAGES / "compare.py", title="Compare", icon=":material/compare_arrows:"),
        st.Page(PAGES / "review.py", title="Review", icon=":material/fact_check:"),
        st.Page(PAGES / "insights.py", title="Insights", icon=":material/lightbulb:"),
        st.Page(PAGES / "robustness.py", title="Robustness", icon=":material/shield:"),
        st.Page(PAGES / "improve.py", title="Improve", icon=":material/auto_fix_high:"),
        st.Page(PAGES / "playground.py", title="Playground", icon=":material/science:"),
        st.Page(PAGES / "data_sets.py", title="Datasets", url_path="datasets", icon=":material/table_rows:"),
        st.Page(PAGES / "traffic.py", title="Traffic", icon=":material/swap_horiz:"),
        st.Page(PAGES / "new_run.py", title="New run", icon=":material/play_circle:"),
        st.Page(PAGES / "runs.py", title="Runs", icon=":material/history:"),
    ]
    frame.show(st.navigation(pages, position="top"), pages)


# As a callable, so that a deep link to a freshly started server also goes through the navigation.
app = st.App(main)
