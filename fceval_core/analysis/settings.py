"""Which settings differ between runs."""

from collections.abc import Sequence

from fceval_core.analysis.rule_words import rules_in_words
from fceval_core.jsontext import shorten, show
from fceval_core.model import rule_edits
from fceval_core.store.folder import Run


def of_scoring(run: Run) -> dict[str, str]:
    """The rules, the judge and the checks that the run has."""
    options, found = run.spec.scoring, {}
    if options.rules:
        found["Rules"] = rules_in_words(rule_edits.entries(options.rules))
    if options.judge:
        found["Judge"] = options.judge.name
    if options.checks:
        found["Checks"] = f"{options.checks.path} ({options.checks.fingerprint[:8]})"
    return found


def _settings(run: Run) -> dict[str, str]:
    spec, model, selection = run.spec, run.spec.model, run.spec.selection
    treatment = spec.treatment
    unset = "not recorded" if run.origin == "imported" else "default"
    return {
        "Model": model.name,
        "Mode": model.mode,
        "Server": model.base_url or unset,
        "API": model.api or unset,
        "Temperature": unset if model.temperature is None else f"{model.temperature:g}",
        "Token limit": unset if model.max_tokens is None else f"{model.max_tokens:,}",
        "System prompt": shorten(treatment.system_prompt, 300) or "none of its own",
        "Writer": treatment.writer.name if treatment.writer else "none",
        "Turns to get it valid": str(treatment.max_turns),
        "Pre-processing": treatment.preprocess or "none",
        "Stress": treatment.stress or "none",
        "Descriptions reworded": str(len(treatment.rewordings)),
        "Cache": "on" if model.cache else "off",
        "Rollouts": str(spec.rollouts),
        "Requests at once": unset if run.origin == "imported" else str(spec.concurrency),
        "Suite": run.suite_title,
        "Suite's arguments": show(selection.arguments, 200) if selection.arguments else "none",
        "Categories": ", ".join(selection.categories) or "all",
        "Cases": f"{run.cases:,}",
        "Seed": str(selection.effective_seed),
        "Strings": "exact" if spec.scoring.exact_strings else "any case and spacing",
        "Tolerance": f"{spec.scoring.tolerance:g}",
        **dict.fromkeys(("Rules", "Judge", "Checks"), "none"),
        **of_scoring(run),
        "Scoring rules": f"version {run.progress().scoring_version}",
    }


def compare_values_alike(runs: Sequence[Run]) -> bool:
    """Unlike its rules, a run keeps these settings when it is judged together with others."""
    return len({(run.spec.scoring.exact_strings, run.spec.scoring.tolerance) for run in runs}) == 1


def differing(runs: Sequence[Run]) -> dict[str, list[str]]:
    """For each setting on which the runs differ, every run's value."""
    described = [_settings(run) for run in runs]
    values = {name: [each[name] for each in described] for name in described[0]}
    return {name: own for name, own in values.items() if len(set(own)) > 1}
