"""The time left is honest: where the attempts so far cannot tell it, there is none."""

import pytest

from fceval_core.runs.forecast import Forecast


def after_one_at_a_time(forecast, seconds_each, is_episode=False, start=0):
    now = start
    for number, seconds in enumerate(seconds_each):
        forecast.begin(number, is_episode=is_episode, now=now)
        now += seconds
        forecast.end(number, now=now)
    return now


def test_the_time_left_follows_the_pace():
    forecast = Forecast(single_requests=10, episodes=0, at_once=1)
    assert forecast.seconds_left(0) is None
    now = after_one_at_a_time(forecast, [10, 20])
    forecast.begin("third", is_episode=False, now=now)
    assert forecast.seconds_left(now + 5) == pytest.approx(7 * 15 + 10)


def test_short_cases_say_nothing_of_a_conversation():
    forecast = Forecast(single_requests=5, episodes=1, at_once=1)
    now = after_one_at_a_time(forecast, [16] * 5)
    assert forecast.seconds_left(now) is None
    forecast.begin("conversation", is_episode=True, now=now)
    assert forecast.seconds_left(now + 660) is None


def test_conversations_are_reckoned_by_those_that_have_ended():
    forecast = Forecast(single_requests=3, episodes=3, at_once=1)
    now = after_one_at_a_time(forecast, [10])
    now = after_one_at_a_time(forecast, [600], is_episode=True, start=now)
    assert forecast.seconds_left(now) == pytest.approx(2 * 10 + 2 * 600)


def test_a_last_attempt_that_is_late_has_no_time_left_of_zero():
    forecast = Forecast(single_requests=2, episodes=0, at_once=1)
    now = after_one_at_a_time(forecast, [10])
    forecast.begin("last", is_episode=False, now=now)
    assert forecast.seconds_left(now + 4) == pytest.approx(6)
    assert forecast.seconds_left(now + 60) is None


def test_one_late_attempt_does_not_hide_the_time_left_of_a_long_run():
    forecast = Forecast(single_requests=1002, episodes=0, at_once=10)
    now = after_one_at_a_time(forecast, [10])
    forecast.begin("late", is_episode=False, now=now)
    assert forecast.seconds_left(now + 60) == pytest.approx(1000)


def test_a_run_that_shares_the_limit_counts_the_time_that_it_waits_for_others():
    forecast = Forecast(single_requests=10, episodes=0, at_once=None)
    after_one_at_a_time(forecast, [1])
    after_one_at_a_time(forecast, [1], start=10)
    assert forecast.seconds_left(20) == pytest.approx(8 * 10)
