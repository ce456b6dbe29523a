"""Set-ups that are wrong, and things that go wrong during a recording."""

import re
from pathlib import Path

import pytest
from fixtures import assemble, assemble_for, function
from probe_sim import Step, write_memory, write_script
from probes import on_each_kind_of_port, on_each_set_up, record, refusal
from support import column, mcuperf, report

ESP = {"probe": "esp-usb-jtag", "chip": "esp32c3"}
FTDI = {"probe": "ft2232h", "chip": "esp32c3"}


@pytest.mark.parametrize("settings, message", [
    ({"probe": ""}, "no CMSIS-DAP or Espressif probe is plugged in"),
    ({"probe": "cmsis-dap:AB,esp-usb-jtag:CD"}, "2 probes.*\n +--from usb:AB .*\n +--from usb:CD "),
    ({"options": ["denied"]}, "no permission.*\n.*60-mcuperf.rules"),
    ({**ESP, "options": ["denied"]}, "no permission"),
    ({**FTDI, "options": ["denied"]}, "no permission"),
    ({"probe": "cmsis-dap-hid", "options": ["denied"]}, "no permission"),
    ({"options": ["busy"]}, "held by another program.\nClose OpenOCD"),
    ({**ESP, "options": ["busy"]}, "held by another program"),
    ({"chip": "none"}, "no chip answers on SWD.*\n.*power"),
    ({**FTDI, "chip": "none"}, "no chip answers on JTAG.*\n.*power"),
    ({"options": ["locked"]}, "locked against reading"),
    ({**ESP, "options": ["locked"]}, "no chip answers.*\n.*fuse"),
    ({"probe": "st-link"}, "an ST-Link.*\n +openocd -f interface/stlink"),
    ({"probe": "j-link"}, "a J-Link.*\n +openocd -f interface/jlink.cfg")])
def test_each_bad_set_up_has_its_own_message(settings, message):
    assert re.search(message, refusal(**settings))


def test_a_probe_is_chosen_by_its_serial_number():
    both = {"probe": "cmsis-dap:AB,cmsis-dap-hid:CD,st-link:EF"}
    assert "no probe has the serial number XY" in refusal("--from", "usb:XY", **both)
    assert "an ST-Link" in refusal("--from", "usb:EF", **both)
    assert "through DAPLink" in record("--from", "usb:cd", "-d", "10ms", **both).said


def test_an_ftdi_chip_is_left_alone_unless_it_is_named():
    outcome = record(as_typed=True, status=1, **FTDI)
    assert "--from ftdi:esp-prog" in outcome.said and not outcome.log.tdi_levels
    record("--from", "ftdi:0403:6010,pins=0x0008/0x000b,channel=0", "-d", "10ms", as_typed=True,
           **FTDI)


@pytest.mark.parametrize("arguments, message", [
    (["--from", "ftdi"], "esp-prog"), (["--from", "ftdi:esp-prog,pins=8/3"], "end in b"),
    (["--chip", "z80"], "list --chips"),
    (["--core", "x"], "--core"), (["--clock", "fast"], "--clock"),
    (["-g"], "The agent does"), (["--method", "guess"], "agent, pc"), (["--wait", "1s"], "--wait"),
    (["--method", "halt", "-g"], "needs the ELF"), (["--stack-size", "1K"], "--stack-size"),
    (["--flash-voltage", "5"], "3.3 or 1.8"), (["--flash-voltage", "3.3"], "ESP32 alone"),
    (["--from", "file:x", "--tasks"], "only for a probe")])
def test_a_flag_that_cannot_be_honoured_is_refused(arguments, message):
    assert message in refusal(*arguments, status=2)


@on_each_kind_of_port
def test_a_clock_that_is_too_fast_is_lowered_unless_the_user_chose_it(probe, chip):
    slow = {"probe": probe, "chip": chip, "options": ["max-clock=3000000"]}
    found = re.search(r"too fast.*\nIt answers at --clock (\S+)\.",
                      refusal("--clock", "8MHz", **slow))
    record("--clock", found[1], "-d", "20ms", **slow)
    assert "does not answer any faster" in record("-d", "20ms", **slow).said
    assert report()["lost"] == 0


@pytest.mark.parametrize("arguments, settings, message", [
    ([], {"chip": "esp32s3"}, "esp32 or esp32s3, which have the same ID"),
    (["--chip", "esp32s2"], {"chip": "esp32s3"}, "not the esp32s2 that --chip names"),
    (["--chip", "esp32s2"], {"chip": "esp32c3"}, "is an esp32c3, and not the esp32s2"),
    (["--chip", "rp2040"], {"chip": "esp32c3"}, "not the rp2040")])
def test_a_chip_is_never_guessed(arguments, settings, message):
    assert message in refusal("--from", "ftdi:esp-prog", *arguments, as_typed=True,
                              probe="ft2232h", **settings)


@pytest.mark.parametrize("named, chip, message", [
    ("rp2040", "rp2350", "is an RP2350 as Arm, and not the rp2040"),
    ("rp2350", "cortex-m4", "is another Arm chip, and not the rp2350"),
    ("stm32f407", "cortex-a9", "has no Cortex-M core")])
def test_an_arm_chip_that_is_named_wrongly_is_refused(named, chip, message):
    assert message in refusal("--chip", named, chip=chip)


@pytest.mark.parametrize("named, settings, found", [
    ("STM32F407VG", {}, "Cortex-M"), ("pico", {"chip": "rp2040"}, "rp2040"),
    ("ESP32-S3-WROOM-1", {"probe": "esp-usb-jtag", "chip": "esp32s3"}, "esp32s3")])
def test_a_chip_goes_by_the_names_that_list_takes(named, settings, found):
    assert f"{found} through" in record("--chip", named, "-d", "10ms", as_typed=True,
                                        **settings).said


def test_a_built_in_probe_tells_an_esp32s3_from_an_esp32():
    assert "esp32s3 through" in record("-d", "10ms", as_typed=True, probe="esp-usb-jtag",
                                       chip="esp32s3").said


@pytest.mark.parametrize("voltage, level", [("3.3", "0"), ("1.8V", "1")])
def test_tdi_rests_at_the_level_for_the_esp32s_flash(voltage, level):
    esp32 = ["--from", "ftdi:esp-prog", "--chip", "esp32"]
    settings = {"probe": "ft2232h", "chip": "esp32", "as_typed": True}
    assert "--flash-voltage" in refusal(*esp32, status=2, **settings)
    log = record(*esp32, "--flash-voltage", voltage, "-d", "100ms", "-F", "100", **settings).log
    assert set(log.tdi_levels) == {level}


def test_an_xtensa_is_not_told_of_a_debugger():
    outcome = record("-d", "20ms", probe="esp-usb-jtag", chip="esp32s3")
    assert not [write for write in outcome.log.writes if write.space.startswith("nar")]
    assert "panic" not in outcome.said
    assert "panic" in record("-d", "20ms", **ESP).said


@pytest.mark.parametrize("probe, chip, option", [
    ("cmsis-dap", "cortex-m4", "debugger"), ("cmsis-dap", "cortex-a9", "debugger"),
    ("cmsis-dap", "rp2040", "no-atomic"), ("esp-usb-jtag", "esp32s3", "debugger"),
    ("esp-usb-jtag", "esp32s3", "empty-reads"), ("esp-usb-jtag", "esp32s3", "narsel-once"),
    ("esp-usb-jtag", "esp32c3", "debugger"), ("esp-usb-jtag", "esp32c3", "record-off"),
    ("esp-usb-jtag", "esp32c6", "record-off"), ("ft2232h", "esp32c3", "dmi-idle=9")])
def test_other_starting_states_work_and_are_put_back(probe, chip, option):
    record("-d", "50ms", probe=probe, chip=chip, options=[option])
    result = report("--by", "address")
    assert len(result["rows"]) == result["samples"] > 1000 and result["lost"] == 0


@on_each_kind_of_port
@pytest.mark.parametrize("event", ["wait", "fault", "parity"])
def test_an_error_is_counted_and_gives_no_false_sample(probe, chip, event):
    trace = write_script(Path("script"), [Step(3, pc=0x1000), Step(4, pc=0x2000)])
    said = record("-d", "1500ms", probe=probe, chip=chip, trace=trace, trace1=trace,
                  events=[f"{event}@300"]).said
    assert re.search(r"recovered from \d+ errors?", said)
    result = report("--by", "address")
    assert {name.split()[0] for name in column(result)} == {"0x00001000", "0x00002000"}
    assert 0 < result["lost"] < result["samples"] / 3
    assert report("--time", "1.4s..1.5s")["lost"] == 0


@on_each_kind_of_port
@pytest.mark.parametrize("event", ["wait", "fault", "parity", "reset", "sigint"])
def test_trouble_at_any_moment_of_the_start_does_no_harm(probe, chip, event):
    for moment in range(1, 60, 2):
        record("-d", "20ms", probe=probe, chip=chip, events=[f"{event}@{moment}"], status=None)


def test_an_xtensas_last_read_in_a_round_is_checked_too():
    trace = write_script(Path("script"), [Step(1, pc=0x1000)])
    record("-d", "20s", "--core", "0", probe="esp-usb-jtag", chip="esp32s3", trace=trace,
           events=[f"parity@{200 + 11 * i}" for i in range(1800)])
    assert [name.split()[0] for name in column(report("--by", "address"))] == ["0x00001000"]


@pytest.mark.parametrize("event", ["wait", "parity"])
def test_a_command_that_is_cut_short_sends_no_write_astray(event):
    """Each sample of this core changes the access port's bank."""
    moments = [f"{event}@{100 + 47.3 * i}" for i in range(60)]
    record("-d", "3s", "-F", "1000", chip="cortex-a53", options=["two-cores"], events=moments)


@pytest.mark.parametrize("chip", ["rp2040", "rp2350"])
@pytest.mark.parametrize("event", ["wait", "fault", "parity"])
def test_an_error_while_the_cores_are_sought_loses_none(chip, event):
    for moment in range(20, 70):
        record("-d", "5ms", chip=chip, events=[f"{event}@{moment / 2}"])
        assert set(column(report("--by", "core"))) == {"core 0", "core 1"}


@on_each_kind_of_port
def test_a_recording_goes_on_across_a_reset(probe, chip):
    said = record("-d", "500ms", probe=probe, chip=chip, events=["reset@300"],
                  options=["record-off"]).said
    assert said.count("has reset") == 1
    assert "across 1 reset" in mcuperf("report").stdout
    after = report("--time", "450ms..500ms", "--by", "address")
    assert len(after["rows"]) == after["samples"] > 1000


@on_each_kind_of_port
@pytest.mark.parametrize("moment", [300, 301, 302, 304])
def test_a_host_that_falls_behind_counts_a_reset_once(probe, chip, moment):
    said = record("-d", "800ms", probe=probe, chip=chip, events=["reset@300", f"stall@{moment}"],
                  options=["stall=200"]).said
    assert said.count("has reset") == 1


@on_each_set_up
@pytest.mark.parametrize("signal", ["sigint", "sigterm"])
def test_a_signal_ends_the_recording_in_good_order(probe, chip, cores, signal):
    record(probe=probe, chip=chip, events=[f"{signal}@600"])
    result = report()
    assert result["seconds"] > 0.3 and not result["warnings"][1:]


@on_each_kind_of_port
@pytest.mark.parametrize("event, message", [("unplug", "unplugged"), ("poweroff", "lost power")])
def test_all_is_kept_when_the_probe_or_the_chip_goes(probe, chip, event, message):
    said = record(probe=probe, chip=chip, events=[f"{event}@500"], status=1, changes=None).said
    assert message in said and "wrote mcuperf.data" in said
    result = report("--by", "address")
    assert len(result["rows"]) == result["samples"] and 0.35 < result["seconds"] < 0.5


@pytest.mark.parametrize("output, message", [("/dev/full", "disk is full"), ("no/such", "no/such")])
def test_an_output_that_fails_leaves_the_chip_as_it_was(output, message):
    assert message in record("-o", output, "-d", "10s", status=1).said


@pytest.mark.parametrize("settings", [{}, ESP])
def test_a_halted_core_is_reported_and_started_only_on_request(settings):
    assert "--resume starts it" in refusal(options=["halted"], **settings)
    log = record("--resume", "-d", "20ms", options=["halted"], **settings,
                 changes=["core0.halted", "core0.DHCSR"]).log
    assert log.final["core0.halted"] == (1, 0)
    assert "[halted]" not in column(report())


@pytest.mark.parametrize("machine, settings", [(40, {}), (40, {"chip": "rp2040"}), (243, ESP)])
def test_an_image_that_is_not_on_the_board_is_refused(machine, settings):
    code = function("big", 5000, ".fill 1250, 4, 7") + function("last", 2, ".short {}")
    memory = write_memory(Path(assemble_for(machine, code.format(1), name="flashed.elf")), Path())
    other = assemble_for(machine, code.format(2))
    assert "code.elf is not what the board is running (code at 0x00002388" in refusal(
        other, memory=memory, **settings)
    record(other, "--force", "-d", "10ms", memory=memory, **settings)
    assert "unverified" in report()["warnings"][0]
    record("flashed.elf", "-d", "10ms", memory=memory, **settings)
    assert not any("unverified" in warning for warning in report()["warnings"])


def test_a_checksum_that_was_patched_in_after_linking_is_no_difference():
    code = ".type vectors, %object\nvectors: .word {}\n.size vectors, 4\n" + function("main", 8)
    memory = write_memory(Path(assemble(code.format(0x1234), name="flashed.elf")), Path())
    assert "unverified" not in record(assemble(code.format(0)), "-d", "10ms", memory=memory).said


def test_memory_that_reads_zero_or_not_at_all_leaves_an_image_unverified():
    Path("zeroes").write_bytes(bytes(8))
    for machine, settings in [(40, {"memory": {0x1000: Path("zeroes")}}),
                              (94, {"probe": "esp-usb-jtag", "chip": "esp32s3"})]:
        image = assemble_for(machine, function("main", 8, ".word 1, 2"))
        assert "unverified" in record(image, "-d", "10ms", **settings).said
        assert "code.elf is unverified" in report()["warnings"][0]


def test_an_image_for_another_kind_of_core_is_refused():
    assert "is not for RISC-V" in refusal(assemble(function("main", 4)), **ESP)
