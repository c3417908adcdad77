"""The dashboard in Chromium, on a store of a million attempts with one run live: python benchmarks/pages.py [FOLDER]

With a FOLDER, the store is kept there and used again, with the reviews that it began with.
"""

import argparse
import json
import random
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

import rig
from playwright.sync_api import Browser, Page, sync_playwright

from fceval_core import demo
from fceval_core.analysis import case_detail, search
from fceval_core.model.case import Call
from fceval_core.model.truth import first_choice
from fceval_core.reviews import log
from fceval_core.reviews.actions import Review
from fceval_core.runs import control
from fceval_core.store import folder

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


class Time(NamedTuple):
    usable: float | None
    settled: float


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
    for number, detail in enumerate(case_detail.load(scored[:1], [row.key for row in failures])):
        review = Review(run=detail.run, stored=detail.stored, reviewer="benchmark")
        if number % 10:
            review.label(detail.answers[0].pick().attempt, "fine")
        else:
            review.exclude()


def timed(page: Page, act, watches_screen: bool = True) -> Time:
    page.wait_for_timeout(700)  # a person's pace
    page.evaluate("watches => { window.elapsed = stopwatch(undefined, watches) }", watches_screen)
    act()
    return elapsed(page)


def elapsed(page: Page) -> Time:
    seconds = Time(*page.evaluate("window.elapsed"))
    assert not page.get_by_text("fceval hit a fault").count()
    return seconds


def visit(page: Page, title: str) -> Time:
    return timed(page, page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click)


def load(page: Page, address: str, title: str) -> Time:
    page.wait_for_timeout(700)
    page.goto(address if title == "Leaderboard" else f"{address}/{title.lower()}", wait_until="commit")
    page.evaluate("() => { window.elapsed = stopwatch(0) }")
    return elapsed(page)


def follow(page: Page, row: int) -> Time:
    visit(page, "Leaderboard")
    return timed(page, page.locator(".fc-board a[href*=failures]").nth(row).click)


def spread(times: list[Time]) -> str:
    usable, settled = zip(*times, strict=True)
    slowest = f" (slowest {max(usable):.2f})" if len(times) > 1 else ""
    return f"usable {median(usable):.2f} s{slowest}, settled {median(settled):.2f} s"


def steps(page: Page, key: str, count: int) -> str:
    seconds = []
    for _ in range(count):
        before = page.locator(".fc-case").first.inner_text(), page.locator(".fc-request").inner_text()
        seconds.append(timed(page, lambda: page.keyboard.press(key), watches_screen=False).settled)
        assert before != (page.locator(".fc-case").first.inner_text(), page.locator(".fc-request").inner_text())
    return f"median {median(seconds):.2f} s, slowest {max(seconds):.2f} s"


def after_ruling(page: Page, rule) -> Time:
    oldest = folder.list_runs()[0][-1:]
    untouched = next(
        key for key in search.list_cases(oldest, search.Filter(), 1).order if key not in log.read().history
    )
    (first,) = case_detail.load(oldest, [untouched])
    visit(page, "Robustness")
    rule(Review(run=first.run, stored=first.stored, reviewer="benchmark"))
    return visit(page, "Leaderboard")


def new_page(browser: Browser) -> Page:
    """With nothing cached."""
    page = browser.new_page(viewport={"width": 1600, "height": 1000})
    page.add_init_script(path=rig.HERE / "stopwatch.js")
    return page


def browse(browser: Browser, address: str) -> None:
    page = new_page(browser)
    print(f"The first page of a new server, in a new browser: {spread([load(page, address, 'Leaderboard')])}")
    rounds = [{title: visit(page, title) for title in (*PAGES, "Leaderboard")} for _ in range(ROUNDS)]
    for title, first in rounds[0].items():
        print(f"{title}: {spread([each[title] for each in rounds[1:]])}; at first {spread([first])}")
    for title in ("Leaderboard", "Compare", "Review", "Insights", "Robustness"):
        print(f"{title}, loaded afresh: {spread([load(page, address, title) for _ in range(ROUNDS)])}")
    print(f"Review, by a number on the Leaderboard: {spread([follow(page, row) for row in range(ROUNDS)])}")
    visit(page, "Leaderboard")
    visit(page, "Review")
    print(f"The next failure, of three runs with the live one: {steps(page, 'ArrowRight', STEPS)}")
    print(f"A label: {steps(page, '2', STEPS)}")
    print(f"The Leaderboard after those labels: {spread([visit(page, 'Leaderboard')])}")
    rulings = {
        "excluded": Review.exclude,
        "given another truth": lambda case: case.edit((Call(name="other", arguments={}),), (), None),
    }
    for name, rule in rulings.items():
        print(f"The Leaderboard after a case is {name}: {spread([after_ruling(page, rule) for _ in range(ROUNDS)])}")
    recount = timed(page, page.get_by_text("that they share").click)
    print(f"Counting only the cases that all runs share: {recount.settled:.2f} s")
    page.close()
    print(f"Robustness, which is empty, in a new browser: {spread([load(new_page(browser), address, 'Robustness')])}")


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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?")
    with rig.workplace(parser.parse_args().folder), sync_playwright() as playwright:
        if not Path("home").exists():
            build_store()
        log.path().write_bytes(b"".join(log.path().read_bytes().splitlines(keepends=True)[:LABELS]))
        rig.measure([*rig.FCEVAL, "runs"])  # the copies are summarised, as a run is when it ends
        port = rig.free_port()
        with live_run(), rig.running([*rig.FCEVAL, "ui", "--port", str(port), "--no-browser"], port):
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            browse(browser, f"http://127.0.0.1:{port}")
