"""`mcuperf stat` and `record -e` on real firmware, and through the simulated probe."""

import io
import json
import re
import select
import shlex
import signal
import socket
from pathlib import Path

import emulator
import formats
import judge
import pandas
import pytest
from probe_sim import Log, Simulation, Step, write_script
from probes import flags_for
from support import FIRMWARE, complaint, mcuperf, report, start, symbols
from test_rtt import Ring

BOARD = emulator.BOARDS["arm-fiq"]
# The emulator takes 32 ns for each instruction, and has a cycle in each nanosecond.
INSTRUCTIONS_A_SECOND = 31_250_000
MANY_EVENTS = "instructions,r1,r2,r3,r4,r5,r6"  # for five counters


def build(out, cflags):
    options = emulator.Options(cflags=f"-O2 -g {cflags}")
    agent = emulator.ROOT / "agent"
    options.harness += [*agent.glob("extra/counters*.c"), agent / "extra/outbox.c",
                        agent / "units/armv7a_pmu.c", agent / "units/clock.c"]
    emulator.build(BOARD, out, [FIRMWARE / "arm_counters.c"], options)
    return options


@pytest.fixture(scope="module")
def counted(tmp_path_factory):
    """A run that reads cycles and instructions every millisecond."""
    out = tmp_path_factory.mktemp("counted")
    emulator.run(BOARD, out, build(out, "-DROUNDS=300"))
    return out


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    """Arguments for the same firmware, without an end and with a way back."""
    out = tmp_path_factory.mktemp("live")
    build(out, "-DWAY_BACK -DROUNDS=2000000000")
    command = emulator.qemu_command(BOARD, out / "firmware.elf", "stdio")
    return [out / "firmware.elf", "--from", f"exec:{shlex.join(command)}"]


def saved(run):
    return [run / "firmware.elf", "--from", f"file:{run}/stream.bin"]


def table(*arguments, **options):
    text = mcuperf("stat", *arguments, "--format", "csv", **options).stdout
    return pandas.read_csv(io.StringIO(text))


def test_instructions_are_the_emulators_and_rows_add_up_to_the_total(counted):
    exact = sum(judge.read_folded(counted / name).total()
                for name in ("truth.folded", "agent.folded"))
    total = table(*saved(counted))
    assert total["instructions"][0] == pytest.approx(exact, rel=0.001)
    assert total["rate:cycles"][0] == pytest.approx(1e9, rel=1e-4)
    frame = table(*saved(counted), "-I", "5ms")
    assert frame["instructions"].sum() == total["instructions"][0]
    assert list(frame["length"][1:-1]) == pytest.approx([0.005] * (len(frame) - 2), rel=0.01)
    assert list(frame["instructions/cycles"]) == pytest.approx([1 / 32] * len(frame), rel=0.005)


def test_with_only_cycles_the_functions_have_their_true_shares(counted):
    frame = table(*saved(counted), "-e", "cycles", "-I", "50ms")
    assert frame["function:heavy"].mean() == pytest.approx(0.8, abs=0.07)
    assert frame["function:light"].mean() == pytest.approx(0.2, abs=0.07)
    assert frame["samples"][:-1].between(44, 52).all()


def test_a_recording_gives_what_its_source_does(counted):
    assert "readings" in mcuperf("record", *saved(counted), "-e", "instructions").stderr
    flags = ["-I", "10ms", "--top", "2"]
    assert table("-i", "mcuperf.data", *flags).equals(
        table(*saved(counted), "-e", "instructions", *flags))


@pytest.mark.parametrize("command, flags, cause", [
    ("stat", ["-I", "200us"], "shorter than the readings, which are 1ms apart"),
    ("stat", ["-e", "r43"], "cannot be set to count"),
    ("stat", ["-e", "instrctions"], "Did you mean"),
    ("record", ["-e", "instructions", "-c", "10000"], "cannot be set to")])
def test_what_a_saved_stream_cannot_give_is_refused(counted, command, flags, cause):
    assert cause in complaint(command, *saved(counted), *flags)


@pytest.mark.parametrize("flags, cause", [
    (["-c", "1000"], "needs an event"), (["-e", "cycles", "-c", "1000", "-F", "50"], "one of them"),
    (["-e", "cycles", "-c", "0"], "whole number"),
    (["-e", "cycles", "-c", "1000", "--from", "file:none", "--method", "swo"], "for the agent")])
def test_wrong_usage_of_a_count_is_named(flags, cause):
    source = [] if "--from" in flags else ["--from", "file:none"]
    assert cause in complaint("record", *source, *flags, status=2)


def test_an_agent_without_counters_gives_time_and_functions(calls):
    frame = table(*saved(calls), "-I", "20ms", "--top", "1000")
    whole = report("-i", calls / "mcuperf.data")
    assert frame["samples"].sum() == whole["samples"] and set(frame["length"][:-1]) == {0.02}
    for row in whole["rows"][:3]:
        spent = (frame[f"function:{row['name']}"] * frame["samples"]).sum()
        assert spent == pytest.approx(row["self"], abs=0.01)
    assert "has no counters" in complaint("stat", *saved(calls), "-e", "cycles")


def test_zones_of_real_firmware_have_their_true_shares_in_each_phase(run):
    out = run("stat_zones.c", extras=("zones", "events", "outbox"))
    frame = table(*saved(out), "-I", "26ms")  # about ten rounds
    for rows, walls, sprites in (frame[1:3], 0.75, 0.25), (frame[5:7], 0, 0.5):
        assert list(rows["zone:walls"]) == pytest.approx([walls] * 2, abs=0.04)
        assert list(rows["zone:sprites"]) == pytest.approx([sprites] * 2, abs=0.04)
    assert frame.equals(table("-i", out / "mcuperf.data", "-I", "26ms"))


def test_the_host_sets_the_interval_and_events_take_turns(live):
    frame = table(*live, "-e", MANY_EVENTS, "-I", "4ms", "--interval-count", "20")[1:]
    assert list(frame["length"]) == pytest.approx([0.004] * 19, rel=0.02)
    assert frame["counted:instructions"].between(0.3, 0.7).all()
    assert frame["instructions"].mean() == pytest.approx(0.004 * INSTRUCTIONS_A_SECOND, rel=0.03)


def test_the_agent_takes_patterns_as_far_as_it_has_room(live):
    frame = table(*live, "-e", "instr*,LLC-*", "-d", "10ms")
    assert list(frame.filter(like="rate:")) == ["rate:instructions", "rate:LLC-loads",
                                                "rate:LLC-load-misses"]
    assert "18 events, and the agent counts at most 16" in complaint("stat", *live, "-e", "all")


def test_rows_come_as_they_happen_and_ctrl_c_ends_the_table_whole(live):
    with start("stat", *live, "-I", "100ms", "--format", "json") as process:
        first = process.stdout.readline() + process.stdout.readline()
        process.send_signal(signal.SIGINT)
        whole = json.loads(first + process.stdout.read())
        assert process.wait() == 0
    assert whole["rows"][0]["instructions"] == pytest.approx(INSTRUCTIONS_A_SECOND / 10, rel=0.02)


def test_a_script_is_no_saved_file(live):
    Path("run.sh").write_text(f"#!/bin/sh\nexec {live[2].removeprefix('exec:')}\n")
    Path("run.sh").chmod(0o755)
    with start("stat", live[0], "--from", "exec:./run.sh", "-I", "500ms") as process:
        has_rows = select.select([process.stdout], [], [], 60)[0]
        process.send_signal(signal.SIGINT)
        assert has_rows and "instructions" in process.communicate()[0]


def test_a_reader_that_has_had_enough_ends_the_run(live):
    with start("stat", *live, "-I", "1ms") as process:
        assert "instructions" in process.stdout.readline()
        process.stdout.close()
        assert process.wait() == 0 and "cannot write" not in process.stderr.read()


def test_record_samples_on_the_first_event_and_reads_the_others(live):
    mcuperf("record", *live, "-e", "instructions,cycles", "-c", "20000", "-d", "1s")
    result = report()
    assert result["samples"] == pytest.approx(result["seconds"] * INSTRUCTIONS_A_SECOND / 20000,
                                              rel=0.1)
    assert list(table("-i", "mcuperf.data").filter(like="rate:")) == ["rate:cycles"]


def test_console_text_stays_out_of_the_rows():
    def frame(i):
        hello = formats.restatement(time=500 + i * 10_000, periods=i * 10)
        return formats.frame(i, b"\x01" + formats.step(0) * 10, (i + 1) * 10, 9500 + i * 10_000,
                             hello) + b"0.5,1,boot\n"

    with socket.create_server(("127.0.0.1", 0)) as server, start(
            "stat", "-I", "10ms", "-x,", "--from",
            f"tcp:127.0.0.1:{server.getsockname()[1]}") as process:
        with server.accept()[0] as board:
            board.sendall(b"".join(map(frame, range(5))))
        out, said = process.communicate()
    assert "boot" not in out and said.count("0.5,1,boot\n") == 5
    assert pandas.read_csv(io.StringIO(out))["samples"].sum() == 50


def through_probe(*arguments, **settings):
    """The simulator's true rates are in tests/probe_sim/README.md."""
    simulation = Simulation(log=Path("probe.log"), **settings)
    frame = table(*flags_for(simulation), *arguments, env=simulation.environment())
    log = Log(simulation.log)
    assert not log.hazards and not log.resets and not log.of("halt")
    return frame


def test_a_probe_gives_each_cores_counters_and_the_shared_ones_once():
    frame = through_probe("-e", "cycles,cache-hits,cache-references", "-I", "10ms", "-d", "100ms",
                          chip="rp2350")
    first, second = (frame[frame["core"] == core] for core in (0, 1))
    assert list(frame["cycles"] / frame["length"]) == pytest.approx([150e6] * 20, rel=0.01)
    assert list(first["cache-hits/cache-references"]) == pytest.approx([0.9] * 10, rel=0.01)
    assert second["cache-hits"].isna().all() and "samples" not in frame


def test_all_of_an_rp2350s_events_fit_in_one_table():
    frame = through_probe("-e", "all", "--core", "0", "-I", "100ms", "-d", "300ms", chip="rp2350")
    assert frame.filter(like="counted:").shape == (3, 1 + 2 + 0x44) and frame.notna().all().all()
    for name, rate in ("cycles", 150e6), ("sio1-stalls", 2e6), ("rom-accesses", 136e6):
        assert list(frame[name] / frame["length"]) == pytest.approx([rate] * 3, rel=0.02)


def test_what_changes_of_turn_miss_is_told_for_the_counter_that_misses_most():
    simulation = Simulation(log=Path("probe.log"), chip="rp2040")
    result = mcuperf("stat", "-e", "all", "-d", "1s", "-j", env=simulation.environment())
    row = json.loads(result.stdout)
    least = min(row[f"rate:sram{5 - i}-{kind}"] / (6e6 * (code + 2 * i + 1))
                for i in range(6) for kind, code in (("contested", 4), ("accesses", 5)))
    told = float(re.search(r"roughly ([\d.]+)% too low", result.stderr)[1])
    assert told == pytest.approx(100 * (1 - least), rel=0.15)


def test_through_a_probe_cycles_come_with_functions_and_interrupts(calls, board):
    at = symbols(calls / "firmware.elf")
    trace = write_script(Path("script"), [Step(11_100, pc=at["main"]),
                                          Step(3700, pc=at["mcuperf_poll"], exception=15)])
    frame = through_probe(calls / "firmware.elf", "--tasks", "-I", "74ms", "-d", "296ms",
                          memory=board, trace=trace)
    assert list(frame["cycles"] / frame["length"]) == pytest.approx([64e6] * 4, rel=0.01)
    assert list(frame["function:main"]) == pytest.approx([0.75] * 4, abs=0.1)
    assert list(frame["interrupt:SysTick"]) == pytest.approx([0.25] * 4, abs=0.1)
    assert frame["interrupt:[changing]"].between(0, 0.1).all()


@pytest.mark.parametrize("event", ["CPU-cycles", "all"])
def test_cycles_by_any_name_come_with_functions_through_a_probe(calls, board, event):
    trace = write_script(Path("script"), [Step(1000, pc=symbols(calls / "firmware.elf")["main"])])
    frame = through_probe(calls / "firmware.elf", "-e", event, "-d", "20ms", memory=board,
                          trace=trace)
    assert list(frame["function:main"]) == [1]


def test_the_agents_ring_gives_what_its_stream_does(endless, counted):
    ring = Ring(endless(ring=2048))
    stream = (counted / "stream.bin").read_bytes()
    flags = ["--force", "-I", "10ms", "-d", "300ms"]
    frame = through_probe(ring.elf, *flags, memory=ring.memory, trace=ring.feeding(stream))
    assert len(frame) == 30 and frame.equals(table(*saved(counted), *flags))


def test_a_probe_cannot_sample_on_an_event_and_doctor_says_what_it_can_count():
    environment = Simulation(log=Path("probe.log")).environment()
    assert "-c is only for the agent" in complaint("record", "-e", "cycles", "-c", "1000",
                                                   status=2, env=environment)
    assert "`stat` gives cycles" in mcuperf("doctor", env=environment).stdout


@pytest.mark.parametrize("count", [1, 1 << 26])
def test_a_count_beyond_the_agents_is_refused(live, count):
    assert "from 2 to 67,108,863" in complaint("record", *live, "-e", "instructions", "-c", count,
                                               status=2)
