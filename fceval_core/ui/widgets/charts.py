"""How every Plotly chart is styled and drawn."""

import plotly.graph_objects as go
import streamlit as st


def styled(figure: go.Figure, height: int) -> go.Figure:
    axis = {"fixedrange": True, "automargin": True}
    return figure.update_traces(cliponaxis=False).update_layout(
        height=height,
        margin={"l": 0, "r": 10, "t": 10, "b": 0},
        legend={"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0, "title": None},
        bargap=0.35,
        dragmode=False,
        xaxis=axis,
        yaxis=axis,
    )


def show(figure: go.Figure, *, key: str, height: int, alt: str) -> list[str]:
    """Returns the `customdata` of the bar that was clicked, if one was."""
    event = st.plotly_chart(
        styled(figure, height),
        key=key,
        on_select="rerun",
        selection_mode="points",
        config={"displayModeBar": False},
        alt=alt,
    )
    return next((list(point["customdata"]) for point in event.selection.points), [])
