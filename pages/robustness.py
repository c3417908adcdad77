"""Where a model falls once the requests stop being clean."""

from fceval_core.experiments.robustness import falls
from fceval_core.ui.robustness import robustness
from fceval_core.ui.shell import frame
from fceval_core.ui.widgets.stored_runs import StoredRuns, choose_run, primary

roster = StoredRuns()
available = primary(roster.with_results())
header = frame.title_bar("Robustness")
roster.warn()
if not available:
    frame.stop_as_empty("No results yet. Run the assessment, or any suite with stress twins.")

with header:
    run = choose_run(
        roster, available, next((run for run in available if robustness.has_something(run, roster.runs)), None)
    )
found = falls(run, roster.runs)
robustness.headline(run, found, roster)
if found:
    robustness.twins(run, found, roster)
robustness.chains(run)
robustness.planted(run, roster)
robustness.feedback(run)
if not found:
    robustness.twins(run, found, roster)
