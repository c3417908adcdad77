"""Commands that make or change runs."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from fceval_core.cli import options, output
from fceval_core.errors import FcevalError
from fceval_core.model.spec import DEFAULT_SAMPLE, ModelSpec, RunSpec, ScoringOptions, Treatment, new_launch


def run(
    suite: options.SuiteName,
    models: Annotated[list[str], typer.Option("-m", "--model", metavar="MODEL", help="ENDPOINT:NAME. Repeatable.")],
    size: options.Size = None,
    rollouts: Annotated[int, typer.Option("-r", "--rollouts", help="Attempts at each case.")] = 1,
    max_tokens: Annotated[int | None, typer.Option("-t", "--max-tokens", help="Limit on a reply.")] = None,
    temperature: Annotated[float | None, typer.Option("-T", "--temperature")] = None,
    seed: options.Seed = None,
    categories: options.Categories = None,
    case_ids: options.CaseIds = None,
    arguments: options.SuiteArguments = None,
    tools: options.Tools = None,
    columns: options.Columns = None,
    other_half: options.OtherHalf = None,
    skip_bad_rows: options.SkipBadRows = False,
    concurrency: Annotated[int, typer.Option("-c", "--concurrency", help="Requests in flight at once.")] = 8,
    mode: options.CallMode = "native",
    base_url: options.BaseUrl = None,
    api: options.Api = None,
    writer: options.Writer = None,
    system_prompt: Annotated[str, typer.Option(metavar="TEXT|@FILE", help="Put before each case's own.")] = "",
    max_turns: Annotated[int, typer.Option(help="Tries at a call that parses and validates; up to 10.")] = 1,
    preprocess: Annotated[str | None, typer.Option(metavar="STEP", help="dates, or FILE.py:FUNCTION.")] = None,
    stress: Annotated[bool, typer.Option("--stress", help="Also run every kind of stress twin.")] = False,
    twins: Annotated[
        list[str] | None,
        typer.Option("--twin", help="Only typos, distractors, shuffled, injection or names. Repeatable."),
    ] = None,
    max_cost: options.MaxCost = None,
    rpm: Annotated[int | None, typer.Option(help="At most this many requests a minute, over all the runs.")] = None,
    tpm: Annotated[int | None, typer.Option(help="At most this many tokens a minute, over all the runs.")] = None,
    cache: Annotated[bool, typer.Option("--cache", help="Reuse the replies to identical requests.")] = False,
    executor: Annotated[Literal["local", "ray"], typer.Option(help="ray: on the cluster at RAY_ADDRESS.")] = "local",
    timeout: Annotated[float, typer.Option(help="Seconds to wait for one reply.")] = 300,
    max_retries: Annotated[int, typer.Option(help="Further tries after a passing failure.")] = 4,
    exact_strings: options.ExactStrings = False,
    tolerance: options.Tolerance = 1e-9,
    label: options.Label = None,
    fail_under: Annotated[
        float | None, typer.Option(metavar="RATE", help="Exit with 1 if a pass rate is below this fraction.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Evaluate one or more models on the same cases."""
    from fceval_core.cli import gates, report
    from fceval_core.experiments import launch, preprocessing
    from fceval_core.runs import control
    from fceval_core.suites import open_suite, sampling

    if fail_under is not None and not 0 <= fail_under <= 1:
        raise FcevalError(f"--fail-under is a fraction from 0 to 1, such as 0.8, not {fail_under:g}.")
    own = options.suite_arguments(arguments, tools, columns, other_half, skip_bad_rows)
    selection = options.selection(suite, own, categories, size, seed, case_ids)
    source, scoring = (
        open_suite(suite, selection.arguments),
        ScoringOptions(exact_strings=exact_strings, tolerance=tolerance),
    )
    launch_id = new_launch() if rpm or tpm else ""
    called = [
        ModelSpec(
            name=name,
            mode=mode,
            base_url=base_url,
            api=api,
            temperature=temperature,
            max_tokens=max_tokens,
            timeout=timeout,
            max_retries=max_retries,
            requests_a_minute=rpm,
            tokens_a_minute=tpm,
            launch=launch_id,
            cache=cache,
        )
        for name in models
    ]
    sampled = sampling.select(source, selection, DEFAULT_SAMPLE, mode)
    prompt = options.text_or_file(system_prompt)
    treatments = [
        Treatment(
            system_prompt=prompt, writer=control.as_writer(model, writer) if writer else None, max_turns=max_turns
        )
        for model in called
    ]
    specs = [
        control.checked(
            RunSpec(
                selection=selection,
                model=model,
                rollouts=rollouts,
                concurrency=concurrency,
                scoring=scoring,
                treatment=treatment,
                max_cost=max_cost,
                executor=executor,
            ),
            source,
        )
        for model, treatment in zip(called, treatments, strict=True)
    ]
    kinds = launch.stress_kinds(twins or ()) if stress or twins else []
    step = preprocessing.find(preprocess) if preprocess else None
    if sampled.note:
        output.tell(f"Note: {sampled.note}")
    taken = len(sampled.listings)
    if sampled.by_default and taken == DEFAULT_SAMPLE:
        output.tell(f"Sampling {taken} of {sampled.pool_size:,} cases; use -n to choose, or -n all.")
    elif isinstance(selection.size, int) and taken < selection.size:
        output.tell(f"There are only {taken} cases to choose from, so all are taken.")
    if slow := launch.slowness_warning(specs, sampled.listings):
        output.tell(f"Note: {slow}")

    runs, stressed, endings = [], [], []
    for spec in specs:
        name = label if label is None or len(specs) == 1 else f"{label} ({spec.model.name})"
        runs.append(launch.create(spec, source, sampled, name, step))
        endings.append(report.execute(runs[-1]))
        for kind in kinds:
            if endings[-1].status != "completed":
                output.tell(f"Note: the remaining stress twins of {runs[-1].label} were not started.")
                break
            if twin := launch.create_twin(runs[-1], kind):
                stressed.append(twin)
                endings.append(report.execute(twin))
            else:
                output.tell(f"Note: none of these cases has a twin of the kind {kind}.")
        if endings[-1].status == "cancelled":
            break
    report.show(runs, as_json)
    report.show_twins(runs, stressed, as_json)
    status = 0 if fail_under is None else gates.fail_under(runs, fail_under)
    raise typer.Exit(status if all(ending.clean for ending in endings) else output.STOPPED)


def score(
    suite: options.SuiteName,
    replies: Annotated[
        Path, typer.Argument(metavar="REPLIES", help="A JSONL file of replies, or BFCL result folders.")
    ],
    arguments: options.SuiteArguments = None,
    tools: options.Tools = None,
    columns: options.Columns = None,
    other_half: options.OtherHalf = None,
    skip_bad_rows: options.SkipBadRows = False,
    label: options.Label = None,
    exact_strings: options.ExactStrings = False,
    tolerance: options.Tolerance = 1e-9,
    as_json: options.AsJson = False,
) -> None:
    """Turn recorded replies into a run. No model is called."""
    from fceval_core.cli import report
    from fceval_core.runs import imported

    scoring = ScoringOptions(exact_strings=exact_strings, tolerance=tolerance)
    own = options.suite_arguments(arguments, tools, columns, other_half, skip_bad_rows)
    made = imported.score_files(options.selection(suite, own), replies, label, scoring)
    for each in made:
        for note in each.progress().notes:
            output.tell(f"Note{f' on {each.label}' * (len(made) > 1)}: {note}")
    report.show(made, as_json)
    raise typer.Exit(0 if all(each.progress().clean for each in made) else output.STOPPED)


def resume(run: options.RunName, max_cost: options.MaxCost = None, as_json: options.AsJson = False) -> None:
    """Go on with a run that stopped, and try its errored attempts again."""
    from fceval_core.cli import report
    from fceval_core.runs import control
    from fceval_core.store import folder

    found = folder.find(run)
    if control.has_work(found):
        found = found if max_cost is None else control.set_cost_cap(found, max_cost)
        control.prepare_to_resume(found)
        report.execute(found)
    report.show([found], as_json)
    raise typer.Exit(0 if found.progress().clean else output.STOPPED)


def cancel(run: options.RunName) -> None:
    """Stop a run that is going on elsewhere. It can be resumed."""
    from fceval_core.runs import control
    from fceval_core.store import folder

    found = folder.find(run)
    output.tell(f"Run {found.id} " + ("will stop in a moment." if control.cancel(found) else "is not running."))


def rescore(run: options.RunName, as_json: options.AsJson = False) -> None:
    """Score a run's stored replies again by today's rules. No model is called."""
    from fceval_core import sharing
    from fceval_core.cli import report
    from fceval_core.runs import control
    from fceval_core.store import folder

    sharing.require_writable()
    report.show([control.rescore(folder.find(run))], as_json)
