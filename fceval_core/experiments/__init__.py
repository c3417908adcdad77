"""Whatever makes runs from runs, or cases from cases: stress twins, pre-processing and Improve."""
