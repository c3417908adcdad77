"""The dashboard in Chromium, on a store of a million attempts with one run live: python benchmarks/pages.py [FOLDER]

With a FOLDER, the store is kept there and used again.
"""

import json
import random
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median

import rig
from playwright.sync_api import Page, sync_playwright

from fceval_core import demo
from fceval_core.analysis import review, search
from fceval_core.cases import first_choice
from fceval_core.reviews.actions import Review
from fceval_core.runs import control, folder

CASES, ROLLOUTS, RUNS, SCORED_RUNS, LABELS, STEPS, ROUNDS = 10_000, 2, 50, 5, 200, 30, 6
PAGES = (
    "Compare",
    "Review",
    "Insights",
    "Robustness",
    "Improve",
    "Playground",
    "Datasets",
    "Traffic",
    "New run",
    "Runs",
)
# Timed in the page, from the click or key until the script has run and the browser has drawn what it sent.
STOPWATCH = """() => {
    const app = document.querySelector('[data-testid=stApp]');
    window.elapsed = new Promise(done => {
        let started, ran = false;
        for (const kind of ['pointerdown', 'keydown'])
            addEventListener(kind, event => started ??= event.timeStamp, {capture: true, once: true});
        const look = () => {
            ran ||= !!started && app.dataset.testScriptState != 'notRunning';
            const drawn = !document.querySelector('[data-testid=stSkeleton]');
            if (ran && drawn && app.dataset.testScriptState == 'notRunning')
                setTimeout(() => done((performance.now() - started) / 1000));
            else requestAnimationFrame(look);
        };
        new MutationObserver(() => ran ||= !!started).observe(app, {attributeFilter: ['data-test-script-state']});
        look();
    });
}"""
LOADED = """() => document.querySelector('[data-test-script-state=notRunning] h1')
    && !document.querySelector('[data-testid=stSkeleton]') && performance.now() / 1000"""


def reply(case: dict, rng: random.Random, accuracy: float) -> dict:
    calls = [{"name": call["name"], "arguments": first_choice(call["arguments"])} for call in case["answers"]]
    if rng.random() > accuracy:
        as_text = {name: f"{value}?" for name, value in calls[0]["arguments"].items()}
        calls[0] |= rng.choice([{"name": "other"}, {"arguments": {}}, {"arguments": as_text}])
    return {"id": case["id"], "calls": calls}


def build_store() -> None:
    """Five runs are scored, and each is copied nine times under other names. One has labels and exclusions."""
    demo.remove_all()
    cases, rng = rig.write_cases(CASES), random.Random(0)
    for number in range(SCORED_RUNS):
        replies = (reply(case, rng, 0.7 + number / 20) for case in cases for _ in range(ROLLOUTS))
        Path("replies.jsonl").write_text("".join(json.dumps(each) + "\n" for each in replies))
        rig.measure([*rig.FCEVAL, "score", "cases.jsonl", "replies.jsonl", "--label", f"model-{number}"])
    scored = folder.list_runs()[0]
    for number in range(SCORED_RUNS, RUNS):
        source = scored[number % SCORED_RUNS]
        path = shutil.copytree(source.path, source.path.with_name(f"{source.id}{number}"))
        model = replace(source.spec.model, name=f"model-{number}")
        replace(source, path=path, label=model.name, spec=replace(source.spec, model=model)).save()
    failures = search.list_cases(scored[:1], search.Filter(), LABELS).rows
    for number, dossier in enumerate(review.dossiers(scored[:1], [row.key for row in failures])):
        entry = Review(dossier.run, dossier.stored, "benchmark", "")
        entry.label(dossier.answers[0].pick().attempt, "fine") if number % 10 else entry.exclude()
    rig.measure([*rig.FCEVAL, "runs"])  # the copies are summarised, as a run is when it ends


def timed(page: Page, act) -> float:
    page.wait_for_timeout(700)  # a person's pace
    page.evaluate(STOPWATCH)
    act()
    seconds = page.evaluate("window.elapsed")
    assert not page.get_by_text("fceval hit a fault").count()
    return seconds


def visit(page: Page, title: str) -> float:
    return timed(page, page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click)


def load(page: Page, address: str) -> float:
    page.wait_for_timeout(700)
    page.goto(address)
    return page.wait_for_function(LOADED).json_value()


def spread(seconds: list[float]) -> str:
    return f"median {median(seconds):.2f} s, slowest {max(seconds):.2f} s"


def steps(page: Page, key: str) -> str:
    seconds = []
    for _ in range(STEPS):
        before = page.locator(".fc-case").first.inner_text(), page.locator(".fc-request").inner_text()
        seconds.append(timed(page, lambda: page.keyboard.press(key)))
        assert before != (page.locator(".fc-case").first.inner_text(), page.locator(".fc-request").inner_text())
    return spread(seconds)


def browse(page: Page, address: str) -> None:
    print(f"The first page of a new server, in a new browser: {load(page, address):.2f} s")
    rounds = [{title: visit(page, title) for title in (*PAGES, "Leaderboard")} for _ in range(ROUNDS)]
    for title in rounds[0]:
        print(f"{title}: {rounds[0][title]:.2f} s at first, then {spread([each[title] for each in rounds[1:]])}")
    for path, title in (("", "Leaderboard"), ("review", "Review"), ("traffic", "Traffic, which is empty")):
        print(f"{title}, loaded afresh by a link: {spread([load(page, f'{address}/{path}') for _ in range(ROUNDS)])}")
    visit(page, "Review")
    print(f"The next failure, of three runs with the live one: {steps(page, 'ArrowRight')}")
    print(f"A label: {steps(page, '2')}")
    print(f"The Leaderboard after those labels: {visit(page, 'Leaderboard'):.2f} s")
    oldest = folder.list_runs()[0][-1:]
    (first,) = review.dossiers(oldest, [search.list_cases(oldest, search.Filter(state="open"), 1).rows[0].key])
    visit(page, "Runs")
    Review(first.run, first.stored, "benchmark", "").exclude()
    print(f"The Leaderboard after a case is excluded from every run: {visit(page, 'Leaderboard'):.2f} s")


@contextmanager
def live_run() -> Iterator[None]:
    """As large as the others, and growing by 40 attempts a second."""
    port = rig.free_port()
    options = "-n", "all", "-r", "10", "-c", "8", "--label=live"
    try:
        with ExitStack() as processes:
            with rig.serving(0, port) as url:
                processes.enter_context(rig.running(rig.run_command(url, "cases.jsonl", *options)))
                while not any(
                    r.label == "live" and r.progress().done > CASES * ROLLOUTS for r in folder.list_runs()[0]
                ):
                    time.sleep(1)
            with rig.serving(200, port):
                yield
                assert folder.find("live").progress().active
    finally:
        control.delete(folder.find("live"))


if __name__ == "__main__":
    with rig.workplace(*sys.argv[1:]), sync_playwright() as playwright:
        if not Path("home").exists():
            build_store()
        port = rig.free_port()
        with live_run(), rig.running([*rig.FCEVAL, "ui", "--port", str(port), "--no-browser"], port):
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            browse(browser.new_page(viewport={"width": 1600, "height": 1000}), f"http://127.0.0.1:{port}")
