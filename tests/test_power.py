"""Firmware that sleeps, or changes its clocks."""

import pytest
from support import column, report


def result_of(run, flags, board="cortex-m3", **options):
    return report("-i", run("power.c", flags, board, extras=("power",), **options) / "mcuperf.data")


@pytest.mark.parametrize("board", ["cortex-m0", "cortex-m3"])
@pytest.mark.parametrize("flags, seconds", [
    ("-DBUSY_US=400 -DSLEEP_US=39600 -DROUNDS=2500 -DCLOCK_STOPS", 100),
    ("-DBUSY_US=20000 -DSLEEP_US=1980000 -DROUNDS=50 -DCLOCK_STOPS", 100),
    ("-DBUSY_US=400 -DSLEEP_US=39600 -DROUNDS=250", 10)])
def test_a_device_that_is_busy_a_hundredth_of_the_time_is_asleep_for_the_rest(run, board, flags,
                                                                              seconds):
    result = result_of(run, flags, board, hz=int(100_000 / seconds))
    shares = column(result, "self_percent")
    assert shares["[asleep]"] == pytest.approx(99, abs=0.15)
    assert (shares["first"], shares["second"]) == pytest.approx((0.75, 0.25), abs=0.08)
    assert result["seconds"] == pytest.approx(seconds, rel=0.01)
    assert result["lost"] == 0 and result["unseen_percent"] < 0.1


@pytest.mark.parametrize("flags, busy", [("-DBUSY_US=1000 -DSLEEP_US=999000 -DROUNDS=2000", 0.1),
                                         ("-DBUSY_US=400 -DSLEEP_US=39600 -DROUNDS=5000", 1)])
def test_a_uart_that_stops_in_sleep_loses_nothing(run, flags, busy):
    result = result_of(run, f"{flags} -DCLOCK_STOPS", baud=115200)
    shares = column(result, "self_percent")
    assert shares["first"] + shares["second"] == pytest.approx(busy, rel=0.15)
    assert result["lost"] < result["samples"] / 10000


def test_the_clock_may_change_before_the_sleep_has_ended(run):
    result = result_of(run, "-DBUSY_US=20000 -DSLEEP_US=80000 -DROUNDS=20 -DCLOCK_STOPS "
                            "-DWAKES_ON_ANOTHER_CLOCK")
    assert column(result, "self_percent")["[asleep]"] == pytest.approx(80, abs=1)


def test_a_sleep_that_outlasts_the_clocks_wrap_keeps_its_length(run):
    result = result_of(run, "-DBUSY_US=20000 -DSLEEP_US=600000000 -DROUNDS=3 -DCLOCK_STOPS")
    assert column(result)["[asleep]"] == pytest.approx(3 * 600_000, abs=2)
    assert result["seconds"] == pytest.approx(1800, rel=0.002)


@pytest.mark.parametrize("board", ["cortex-m0", "cortex-m3"])
def test_shares_are_of_time_whatever_the_clocks_rate(run, board):
    result = result_of(run, "", board, stacks="0")
    shares = column(result, "self_percent")
    assert (shares["first"], shares["second"]) == pytest.approx((25, 75), abs=1)
    assert result["seconds"] == pytest.approx(3.2, rel=0.02)
