"""The agent on both cores of QEMU's MPS2 AN521."""

import subprocess
from dataclasses import replace

import emulator
import judge
import pytest
from support import FIRMWARE, column, mcuperf, report

BOARD = replace(emulator.BOARDS["cortex-m33"], machine="-M mps2-an521",
                cpu="-mcpu=cortex-m33+nodsp -DBOARD_AN505 -DMCUPERF_CORES=2")


def run_both(out, rounds, in_parallel):
    options = emulator.Options(cflags=f"-O2 -g -fno-ipa-icf -DROUNDS={rounds}", harness=[])
    elf = emulator.build(BOARD, out, [FIRMWARE / "two_cores.c"], options)
    command = emulator.qemu_command(BOARD, elf, f"file:{out}/stream.bin")
    if in_parallel:
        at = command.index("-icount")
        command[at:at + 2] = ["-accel", "tcg,thread=multi"]
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, timeout=60)
    return out


@pytest.fixture(scope="module")
def in_turn(tmp_path_factory):
    return run_both(tmp_path_factory.mktemp("cores"), 1000, False)


def record(out, stream=None):
    return mcuperf("record", out / "firmware.elf", "--from", f"file:{stream or out / 'stream.bin'}")


def functions_of(core):
    """QEMU runs one core at a time, so only the samples in the two loops are of running time."""
    rows = {row["function"]: row["self"] for row in report("--by", "core,function")["rows"]
            if row["core"] == f"core {core}" and row["function"].endswith(("long", "short"))}
    return {name: count / sum(rows.values()) for name, count in rows.items()}


def test_each_core_has_its_own_shares_and_whole_stacks(in_turn):
    record(in_turn)
    assert functions_of(0) == pytest.approx({"left_long": 0.75, "left_short": 0.25}, abs=0.07)
    assert functions_of(1) == pytest.approx({"right_long": 0.9, "right_short": 0.1}, abs=0.07)
    stacks = judge.recorded_stacks("mcuperf.data")
    assert {("Reset_Handler", "main", "left_long"),
            ("start_right", "right_main", "right_long")} <= set(stacks)
    assert report()["incomplete"] == 0 and report()["resets"] == 0


def test_a_core_that_starts_late_has_its_place_in_time(in_turn):
    record(in_turn)
    assert set(column(report("--by", "core", "--time", "..190ms"))) == {"core 0"}
    assert set(column(report("--by", "core", "--time", "200ms..400ms"))) == {"core 0", "core 1"}


def test_cores_that_really_run_at_once_share_the_link_without_damage(tmp_path):
    said = record(run_both(tmp_path, 20000, True)).stderr
    assert "could not be decoded" not in said
    assert "on the link" not in mcuperf("report").stdout
    assert set(column(report("--by", "core"))) == {"core 0", "core 1"}


def test_a_frame_lost_by_one_core_costs_the_other_nothing(in_turn, tmp_path):
    record(in_turn)
    whole = column(report("--by", "core"))
    data = bytearray((in_turn / "stream.bin").read_bytes())
    data[data.index(b"\xf7\xa8", len(data) // 2) + 6] ^= 1
    (tmp_path / "damaged.bin").write_bytes(data)
    record(in_turn, tmp_path / "damaged.bin")
    result = report("--by", "core")
    assert column(result)["core 0"] == whole["core 0"]
    assert column(result)["core 1"] < whole["core 1"]
