"""mcuperf doctor."""

import re
import shlex
import shutil
from pathlib import Path

import gdb_servers
import pytest
from emulator import output_of
from probe_sim import Log, Simulation
from support import mcuperf, report


def doctor(*arguments, status=0, **settings):
    simulation = Simulation(log=Path("probe.log"), **settings)
    simulation.log.write_text("")
    text = mcuperf("doctor", *arguments, status=status, env=simulation.environment()).stdout
    log = Log(simulation.log)
    assert not (log.of("halt") or log.resets or log.hazards or log.final)
    return text


def advice(text):
    """The arguments of the command that it ends with."""
    return shlex.split(text.splitlines()[-1])[1:]


def test_the_command_that_it_ends_with_works(calls, board):
    shutil.copy(calls / "firmware.elf", "it's $mine.elf")
    text = doctor("it's $mine.elf", "--clock", "20MHz", memory=board)
    for line in "ok +lines", "ok +frame rules", "ok +agent +linked in", "ok +firmware", "ok +pc ":
        assert re.search(line, text)
    assert advice(text) == ["record", "it's $mine.elf", "--clock", "20MHz", "-d", "10s"]
    mcuperf(*advice(text), env=Simulation(memory=board).environment())
    assert report()["samples"] > 1_000_000


def test_halting_is_advised_only_where_nothing_else_works(calls, board):
    text = doctor(calls / "firmware.elf", memory=board, options=["no-pcsr"], chip="rp2040")
    assert re.search("no +swo", text)
    assert re.search("no +pc +core 0 lacks DWT_PCSR", text) and "though it stops the core" in text
    assert advice(text)[2:5] == ["--method", "halt", "-g"]


@pytest.mark.parametrize("settings, line", [
    ({"probe": ""}, "no +chip +no CMSIS-DAP"), ({"options": ["denied"]}, "60-mcuperf.rules"),
    ({"options": ["halted"]}, "--resume"), ({"probe": "j-link"}, "--from openocd"),
    ({"chip": "esp32s3", "probe": "esp-usb-jtag", "options": ["no-pcsr"]}, "lacks DEBUGPC")])
def test_a_set_up_that_cannot_work_has_its_reason_and_no_advice(settings, line):
    text = doctor(status=1, **settings)
    assert re.search(line, text) and "mcuperf record -d" not in text and "best way" not in text


def test_the_wrong_image_is_found_out(endless, board):
    assert "is not what the board is running" in doctor(endless(), memory=board, status=1)


def test_a_poor_image_is_told_how_to_get_better_and_a_bad_one_stops_no_other_check(calls):
    output_of("arm-none-eabi-objcopy", "--strip-debug", calls / "firmware.elf", "bare.elf")
    assert re.search("note +lines +none.*\n.*-g", doctor("bare.elf"))
    text = doctor("missing.elf")
    assert re.search("no +file .*missing.elf", text) and advice(text) == ["record", "-d", "10s"]


def test_a_stream_is_listened_to(calls):
    source = ["--from", f"file:{calls / 'stream.bin'}"]
    text = doctor(calls / "firmware.elf", *source)
    assert "1,000 samples a second, with call stacks" in text and advice(text)[2:4] == source
    Path("text").write_text("hello\n" * 9)
    assert "nothing from the agent" in doctor("--from", "file:text", status=1)


def test_on_qemu_the_ring_is_read_at_the_end(endless):
    with gdb_servers.qemu(endless(ring=2048)) as qemu:
        text = mcuperf("doctor", endless(ring=2048), "--from", qemu.source).stdout
    assert "--at-end" in advice(text) and "biased" in text


def test_the_report_has_nothing_of_what_lies_where_a_ring_should(endless):
    output_of("arm-none-eabi-objcopy", "--only-keep-debug", endless(ring=2048), "names.elf")
    Path("ram").write_bytes(b"SECRETKEY" * 9000)
    assert "ring is not at" in doctor("names.elf", "--report", memory={0x20000000: Path("ram")})
    assert b"SECRET".hex(" ") not in Path("mcuperf-doctor.txt").read_text()


def test_the_report_has_the_traffic_and_none_of_the_firmware(calls, board):
    text = doctor(calls / "firmware.elf", "--report", memory=board)
    written = Path("mcuperf-doctor.txt").read_text()
    assert text in written and "> 02 01" in written and "77 14 a0 2b" in written  # connect; DPIDR
    code = board[0].read_bytes()
    assert not [at for at in range(256, len(code) - 8, 4)
                if len(set(code[at:at + 8])) > 4 and code[at:at + 8].hex(" ") in written]
    assert "library_user" not in written
    doctor("--report", "-o", "none.txt", status=1, chip="none")
    assert "no chip answers" in Path("none.txt").read_text()
