"""record --method halt."""

import re
import signal
from pathlib import Path

import judge
import probe_sim
import pytest
from probe_sim import Step, write_script
from probes import record, refusal
from support import (column, is_nearly_complete, mcuperf, report, samples_so_far, start,
                     untrue_stacks, wait_until)

HALT = ["--method", "halt"]


@pytest.fixture
def halt(calls, board, stops):
    def record_stacks(*flags, **settings):
        return record(calls / "firmware.elf", *HALT, "-g", *flags, memory=board, snapshots=stops,
                      **settings)

    return record_stacks


@pytest.mark.parametrize("settings", [{}, {"probe": "cmsis-dap-hid"}, {"chip": "rp2040"}])
def test_stacks_are_whole_and_true(halt, calls, settings):
    halt("--stack-size", "4K", "--core", "0", "-F", "10", "-d", "15s", **settings)
    result = report()
    assert result["samples"] == 150 and is_nearly_complete(result)
    assert len(judge.recorded_stacks(Path("mcuperf.data"))) > 10
    assert untrue_stacks(calls) == []


def test_a_stack_that_was_not_read_to_its_end_is_marked(halt, calls):
    halt("--stack-size", "32", "-d", "3s")
    assert report()["incomplete"] > 50 and untrue_stacks(calls) == []
    assert "--stack-size" in mcuperf("report").stdout


def test_it_warns_first_and_states_how_long_the_core_stood_still(halt):
    outcome = halt("-d", "3s")
    assert outcome.said.index("Motors") < outcome.said.index("a halt took")
    stated = float(re.search(r"Own cost +([\d.]+)% of the time, with the core halted",
                             mcuperf("report").stdout)[1])
    true = 100 * sum(outcome.log.halt_lengths()) / 3e6
    assert true <= stated < 1.5 * true


def test_both_cores_are_halted_in_turn():
    log = record(*HALT, "-d", "1s", chip="rp2350").log
    assert column(report("--by", "core")) == {"core 0": 50, "core 1": 50}
    assert [len(log.halt_lengths(core)) for core in (0, 1)] == [50, 50]


def test_a_sleeping_core_is_not_woken():
    log = record(*HALT, "-d", "1s", trace=write_script(Path("script"), [Step(9, "sleep")])).log
    assert column(report()) == {"[asleep]": 50} and not log.of("halt")


def test_a_core_at_a_breakpoint_stays_there():
    log = record(*HALT, "-d", "1s", options=["debugger"], events=["halt@500"],
                 changes=["core0.DFSR"]).log
    assert column(report())["[halted]"] == pytest.approx(25, abs=2)
    assert max(entry.microseconds for entry in log.of("resume")) < 500_000


@pytest.mark.parametrize("event", ["wait", "fault", "parity", "reset", "sigint"])
def test_the_core_runs_on_whatever_happens_during_a_halt(halt, calls, event):
    """At this rate the core is halted for most of the time."""
    for moment in range(40):
        halt("-F", "1000", "-d", "1s" if event == "sigint" else "200ms",
             events=[f"{event}@{200 + moment / 10}"],
             hazards=["DCRSR written while the core runs"] * (event == "reset"))
        assert untrue_stacks(calls) == [] and report()["resets"] == (event == "reset")


def test_ctrl_z_does_nothing_and_a_quit_ends_in_good_order():
    simulation = probe_sim.Simulation(clock="real", log=Path("probe.log"))
    with start("record", *HALT, "-F", "500", env=simulation.environment()) as process:
        wait_until(samples_so_far)
        process.send_signal(signal.SIGTSTP)
        process.send_signal(signal.SIGQUIT)
        try:
            assert process.wait(30) == 0
        finally:
            process.kill()
    log = probe_sim.Log(simulation.log)
    assert len(log.of("halt")) == len(log.of("resume")) and not log.final


def test_halts_that_there_was_no_time_for_are_lost(halt):
    halt("-F", "2000", "-d", "200ms")
    result = report()
    assert result["lost"] > 100 and result["samples"] + result["lost"] == pytest.approx(400, abs=5)


@pytest.mark.parametrize("settings", [{"chip": "cortex-a9"},
                                      {"probe": "esp-usb-jtag", "chip": "esp32s3"}])
def test_other_cores_are_not_halted(settings):
    assert "Cortex-M only" in refusal(*HALT, **settings)
