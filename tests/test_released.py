"""What was stored or written for an earlier release. Nothing under released/ may change."""

import json
import re
from pathlib import Path

import emulator
import judge
import pytest
from support import column, mcuperf, report

RELEASED = emulator.ROOT / "tests/released"
ONE = RELEASED / "1"


@pytest.fixture(params=["stream", "data"])
def opened(request):
    """Gives a recording: the stored one, or one that is made now of the stored stream."""

    def open_one(name, *images):
        if request.param == "data":
            return ONE / f"{name}.data"
        mcuperf("record", *images, "--from", f"file:{ONE / name}.stream")
        return Path("mcuperf.data")

    return open_one


def total_of(event, recording):
    return json.loads(mcuperf("stat", "-i", recording, "--format", "json").stdout)["rows"][0][event]


def test_version_1_of_the_agent(opened):
    recording = opened("agent", ONE / "firmware.elf")
    result = report("-i", recording)
    assert (result["samples"], result["lost"], result["incomplete"]) == (106, 0, 0)
    assert column(result, "total")["draw"] == 79
    assert {row["name"]: row["calls"] for row in result["rows"] if row.get("calls")} == {
        "main": 1, "draw": 40, "work": 80}
    assert column(report("-i", recording, "--zones"), "count") == {"walls": 40, "sound": 40,
                                                                   "number": 40}
    assert "39 of 'screen'" in mcuperf("report", "-i", recording, "--frames").stdout
    assert total_of("cycles", recording) == 2_722_540


def test_the_agents_rate_is_the_one_that_it_was_set_to(opened):
    mcuperf("export", "-i", opened("agent", ONE / "firmware.elf"), "--format", "gmon", "-o", "gmon")
    header, tag, low_high_and_bins = 20, 1, 12
    at = header + tag + low_high_and_bins
    assert int.from_bytes(Path("gmon").read_bytes()[at:at + 4], "little") == 1000


def test_version_1_of_linux(opened):
    recording = opened("linux")
    assert judge.recorded_stacks(recording) == {("_start", "draw", "work"): 142}
    assert column(report("-i", recording, "--by", "process")).keys() == {"program"}
    assert total_of("page-faults", recording) == 3


@pytest.mark.parametrize("board", ["cortex-m0", "cortex-m3", "arm-fiq", "rv32", "xtensa-call0"])
@pytest.mark.parametrize("flag", ["-O2", "-DMCUPERF_OFF", "-DMCUPERF_CORES=2",
                                  '-DMCUPERF_RAM_SECTION=".ramfunc"'])
def test_firmware_keeps_compiling(board, flag):
    target = emulator.BOARDS[board]
    emulator.output_of(*emulator.compiler(target, False), "-std=c99", "-Wall", "-Werror", flag,
                       *target.family.agent_includes(), "-c", RELEASED / "api.c")
    assert Path("api.o").exists()


def test_that_firmware_uses_every_function_and_object():
    headers = "".join(path.read_text() for path in emulator.ROOT.glob("agent/include/**/*.h"))
    declared = set(re.findall(r"^[^#\s/].*?\b(mcuperf_\w+)\(.*[;,]$", headers, re.MULTILINE))
    declared |= {name for line in re.findall(r"^extern [^\"].*", headers, re.MULTILINE)
                 for name in re.findall(r"mcuperf_\w+", line)}
    assert len(declared) > 50
    behind_macros = {"mcuperf_mark", "mcuperf_value", "mcuperf_hot_begin", "mcuperf_hot_end",
                     "mcuperf_interrupt"}
    assert declared - set(re.findall(r"\w+", (RELEASED / "api.c").read_text())) == behind_macros | {
        "mcuperf_c28x_handler"}  # for which there is no compiler
