"""`mcuperf list`, from the catalogue and of targets on QEMU, whose units are counted with too."""

import csv
import dataclasses
import io
import json
import subprocess
from pathlib import Path

import boards_arm
import emulator
import pytest
from emulator import BOARDS, ROOT, output_of
from support import FIRMWARE, complaint, mcuperf


def listing(*arguments):
    return json.loads(mcuperf("list", "--format", "json", *arguments).stdout)


def events(result):
    return {row["event"]: row for row in result["events"]}


def reasons(result):
    return {row["event"]: row["why_not"] for row in result["cannot"]}


def code(chip, event):
    return int(listing("--chip", chip, event)["events"][0]["constant"].split()[1][:-1], 16)


def chips():
    return [line.split()[0] for line in
            mcuperf("list", "--chips").stdout.split("\n\n")[0].splitlines()]


def test_an_f28035_has_no_cache_or_predictor_and_counts_only_cycles():
    text = mcuperf("list", "--chip", "f28035").stdout
    for words in "counts only cycles", "has no cache", "has no branch predictor":
        assert words in text
    assert list(events(listing("--chip", "f28035"))) == ["cycles"]


@pytest.mark.parametrize("part, chip", [
    ("TMS320F28035PNT", "f28035"), ("TMS320F28335", "f28069"), ("F28379D", "f28379d"),
    ("TMS320F280039C", "f280039"), ("F280049C", "f280049"), ("F2800137", "f28379d"),
    ("F280025", "f280039"), ("STM32F407VG", "cortex-m4"), ("stm32f103", "cortex-m3"),
    ("STM32G071", "cortex-m0"), ("STM32H563", "cortex-m33"), ("STM32WBA52", "cortex-m33"),
    ("STM32WB55", "cortex-m4"), ("nRF52840", "cortex-m4"), ("Cortex-M0+", "cortex-m0"),
    ("m33", "cortex-m33"), ("i.MX RT1062", "cortex-m7"), ("AM3358", "cortex-a8"),
    ("ESP32-C61", "esp32c61"), ("ESP32-H2", "esp32h2"), ("ESP32-S3", "esp32s3"),
    ("ESP32-WROOM-32", "esp32"), ("RP2350A", "rp2350"), ("rp2350-hazard3", "rp2350-riscv"),
    ("TMDSCNCD28035ISO", "f28035"), ("28035", "f28035"), ("LAUNCHXL-F280049C", "f280049"),
    ("Raspberry Pi Pico W", "rp2040"), ("Raspberry Pi Pico 2", "rp2350"), ("m52", "cortex-m52"),
    ("Arm Cortex-M4", "cortex-m4"), ("ESP32-SOLO-1", "esp32"), ("BCM2837", "cortex-a53")])
def test_a_part_number_leads_to_its_core(part, chip):
    assert listing("--chip", part)["chip"] == chip


def test_each_chip_counts_what_users_look_for_or_says_why_not():
    assert len(chips()) > 40
    for chip in chips():
        result = listing("--chip", chip)
        names = [row["event"] for row in result["events"] + result["cannot"]]
        assert result["chip"] == chip and len(set(names)) == len(names)
        assert {"cycles", "instructions", "cache-misses", "branch-misses"} <= set(names)
        assert "none of its units has such an event" not in reasons(result).values()
        assert max(map(len, mcuperf("list", "-v", "--chip", chip).stdout.splitlines())) <= 100


def test_all_that_it_tells_a_firmware_to_write_is_declared():
    rows = [row for chip in chips() for row in listing("--chip", chip)["events"]]
    Path("all.c").write_text('#include "mcuperf.h"\n' + "".join(
        f"mcuperf_counters_config_t c{i} = {{{{&{row['driver']}}}, 0, {{{row['constant']}}}}};\n"
        for i, row in enumerate(rows)))
    output_of("gcc", "-fsyntax-only", "-Werror", f"-I{ROOT}/agent/include", "all.c")
    text = mcuperf("list", "-v", "--chip", "cortex-a8", "LLC-load-misses").stdout
    assert "MCUPERF_EVENT(MCUPERF_UNIT_ARMV7A_PMU, 0x44), with &mcuperf_armv7a_pmu" in text


@pytest.mark.parametrize("chip, event, number", [
    ("cortex-a8", "instructions", 0x08), ("cortex-a9", "instructions", 0x68),
    ("cortex-a8", "LLC-loads", 0x43), ("cortex-a7", "LLC-loads", 0x16),
    ("cortex-a15", "branches", 0x76), ("cortex-a7", "branch-instructions", 0x0C),
    ("cortex-a8", "l1-dcache-load-misses", 0x03), ("cortex-a8", "r5A", 0x5A),
    ("cortex-a8", "r72", 0x72), ("cortex-m55", "r214", 0x214), ("rp2040", "r13@10", 0x13)])
def test_perfs_names_and_raw_codes_give_the_cores_own_numbers(chip, event, number):
    assert code(chip, event) == number


def test_the_dwts_narrow_counters_are_for_swo_alone():
    rows = events(listing("--chip", "cortex-m4"))
    assert (rows["cycles"]["bits"], rows["cycles"]["read_by"]) == (32, ["agent", "debug port"])
    assert (rows["sleep-cycles"]["bits"], rows["sleep-cycles"]["read_by"]) == (8, ["SWO"])


@pytest.mark.parametrize("chip, event, words", [
    ("f28035", "cache-misses",
     "cannot count cache-misses: it has no cache.\nIt counts only cycles"),
    ("f28035", "L1-icache-load-misses", "it has no cache"),
    ("f28035", "cycles,branch-misses", "it has no branch predictor"),
    ("f28035", "r8", "no counter that takes a raw code"),
    ("rp2040", "cache-misses", "It does count cache-references, cache-hits"),
    ("rp2040", "r14", "from r0 to r13"),
    ("cortex-a8", "r" + "f" * 30, "from r0 to rff"),
    ("cortex-a8", "r1@9", "no such counter"),
    ("cortex-a15", "loads", "does not have that event"),
    ("esp32c3", "instructions", "the SDK's clock"),
    ("cortex-m0", "cycles", "no cycle counter"),
    ("cortex-a8", "cache-mises", "Did you mean cache-misses?"),
    ("cortex-a8", "L1-dcache-load-mises", "Did you mean L1-dcache-load-misses?"),
    ("cortex-a8", "0x43", "written r43"),
    ("cortex-a72", "loads", "does not have that event"),
    ("f28035", "*cache*", "no event that matches '*cache*'.\nIt counts only cycles"),
    ("cortex-m0", "all", "no event that matches"),
    ("cortex-a8", "instr", "Did you mean instructions?"),
    ("f28035", "cahce-misses", "The nearest is cache-misses"),
    ("cortex-a8", "\x1b[2J" + "x" * 500, "no event named '\\x1b[2J")])
def test_an_event_that_cannot_be_counted_gets_the_reason_or_the_nearest(chip, event, words):
    assert words in complaint("list", "--chip", chip, event)


@pytest.mark.parametrize("chip, words", [("rp2400", "Did you mean rp2040"), ("", "--chips"),
                                         ("cortx-m4", "mean cortex-m4?"), ("esp32c9", "esp32c3"),
                                         ("atmega328", "Name its core")])
def test_an_unknown_chip_gets_the_nearest(chip, words):
    assert words in complaint("list", "--chip", chip, status=2)


def test_options_that_do_not_fit_are_refused():
    assert "not text, csv or json" in complaint("list", "--format", "xml", status=2)
    assert "--from" in complaint("list", "--chip", "rp2040", "--clock", "1MHz", status=2)
    for more in ["--chip", "rp2040"], ["cycles"], ["-v"]:
        assert "nothing else" in complaint("list", "--chips", *more, status=2)
    assert "Give it with --chip" in complaint("list", "f28035", "--from", "file:none", status=2)
    assert "empty name" in complaint("list", "--chip", "rp2040", "", status=2)
    assert "the same event" in complaint("list", "--chip", "m55", "cycles,cpu-cycles", status=2)


def test_patterns_choose_each_event_once():
    assert listing("--chip", "rp2350", "all")["events"] == listing("--chip", "rp2350")["events"]
    rows = listing("--chip", "rp2040", "rom-accesses, ROM-*", "sram?-contested")["events"]
    assert [row["event"] for row in rows] == ["rom-accesses", "rom-contested",
                                              *(f"sram{bank}-contested" for bank in range(6))]


def test_csv_has_the_events_and_the_reasons_that_json_has():
    text = mcuperf("list", "--chip", "esp32s3", "--format", "csv").stdout
    rows, result = list(csv.DictReader(io.StringIO(text))), listing("--chip", "esp32s3")
    assert {row["event"]: row["constant"] for row in rows if row["bits"]} == {
        name: row["constant"] for name, row in events(result).items()}
    assert {row["event"]: row["why_not"] for row in rows if not row["bits"]} == reasons(result)


def on_qemu(board, unit, driver, constants="0"):
    """Runs units.c, and gives the arguments that read its stream."""
    options = emulator.Options(cflags=f"-O2 -DUNIT={driver} '-DEVENTS={constants}'", stacks="0",
                               timeout=120)
    options.harness += [*ROOT.glob("agent/extra/counters*.c"), ROOT / "agent/extra/outbox.c",
                        ROOT / f"agent/units/{unit}.c"]
    elf = emulator.build(board, Path().resolve(), [FIRMWARE / "units.c"], options)
    emulator.run(board, Path().resolve(), options)
    return elf, "--from", "file:stream.bin"


def totals(source):
    return json.loads(mcuperf("stat", *source, "--format", "json").stdout)["rows"][0]


def test_a_live_cortex_a8_has_its_own_events_and_four_counters():
    """QEMU's has the registers, but they do not count."""
    source = on_qemu(boards_arm.versatile("cortex-a8", "-mcpu=cortex-a8"), "armv7a_pmu",
                     "mcuperf_armv7a_pmu")
    result = listing(*source)
    assert (result["chip"], result["units"][0]["free_counters"]) == ("cortex-a8", 4)
    assert events(result)["neon-cache-hits"]["read_by"] == ["agent"]
    assert "a Cortex-A8 cannot count bus-cycles" in complaint("list", *source, "bus-cycles")


def test_what_it_tells_a_firmware_to_write_counts_a_cortex_a15s_instructions():
    row = events(listing("--chip", "cortex-a15"))["instructions"]
    source = on_qemu(BOARDS["arm-fiq"], "armv7a_pmu", row["driver"], row["constant"])
    assert listing(*source)["units"][0]["free_counters"] == 6
    assert totals(source)["instructions"] == pytest.approx(4_000_000, rel=0.02)


def test_a_core_that_lists_its_events_is_offered_no_others():
    """Of those that have names here, QEMU has these two."""
    board = dataclasses.replace(BOARDS["arm-fiq"], machine="-M virt -cpu max -nic none")
    source = on_qemu(board, "armv7a_pmu", "mcuperf_armv7a_pmu")
    result = listing(*source)
    assert (result["chip"], list(events(result))) == ("armv8-a", ["cycles", "instructions"])
    assert "does not have that event" in complaint("list", *source, "cache-misses")


def test_risc_v_has_the_counters_for_raw_codes_that_are_found():
    """With -icount, QEMU's counters go up by 32 for each instruction. Its event 2 is those."""
    rows = listing("--chip", "riscv-hpm", "instructions", "r2")["events"]
    source = on_qemu(BOARDS["rv32"], "riscv", rows[1]["driver"],
                     ",".join(row["constant"] for row in rows))
    assert listing(*source)["units"][0]["free_counters"] == 4
    result = totals(source)
    assert [result["instructions"], result["r2"]] == pytest.approx([32 * 4_000_000] * 2, rel=0.02)


@pytest.mark.parametrize("board, unit, driver, words", [
    ("cortex-m3", "dwt", "mcuperf_dwt", "no DWT"),
    ("cortex-m33", "armv8m_pmu", "mcuperf_armv8m_pmu", "without a PMU"),
    ("arm-fiq-v5", "xscale", "mcuperf_xscale_pmu", "no XScale"),
    ("xtensa-windowed", "xtensa", "mcuperf_xtensa_perfmon", "no performance monitor")])
def test_a_unit_that_is_not_there_does_not_fault_and_offers_nothing(board, unit, driver, words):
    result = listing(*on_qemu(BOARDS[board], unit, driver))
    assert result["events"] == [] and words in reasons(result)["cycles"]


def test_a_firmware_without_counters_is_told_what_to_call(calls):
    text = complaint("list", calls / "firmware.elf", "cycles", "--from",
                     f"file:{calls / 'stream.bin'}")
    assert "mcuperf_counters_init()" in text


@pytest.mark.parametrize("state", ["-marm", "-mthumb"])
def test_a_pxa270_takes_all_that_xscales_driver_asks_of_it(state):
    compiler = ["arm-none-eabi-gcc", "-O2", "-mcpu=xscale", f"-I{ROOT}/agent/include"]
    output_of(*compiler, state, "-c", ROOT / "agent/units/xscale.c")
    output_of(*compiler, "-nostdlib", "-Wl,-Ttext=0xA0008000,-estart", "xscale.o",
              FIRMWARE / "arm_xscale.c", "-o", "pxa.elf")
    subprocess.run(["qemu-system-arm", "-M", "z2", "-display", "none", "-serial", "none",
                    "-audiodev", "none,id=mute", "-global", "wm8750.audiodev=mute", "-semihosting",
                    "-icount", "shift=5", "-device", "loader,file=pxa.elf,cpu-num=0"],
                   check=True, timeout=20, stdin=subprocess.DEVNULL)
