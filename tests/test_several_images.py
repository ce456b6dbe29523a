"""Several images at once: placed modules, an ESP chip's ROM, and addresses in none of them."""

import os
import shutil
from pathlib import Path

import pytest
from emulator import output_of
from fixtures import (NAMED, assemble, assemble_for, code_addresses, function, functions_at,
                      link_for, look_up, names_of)
from support import column, complaint, mcuperf, report

XTENSA, RISCV = 94, 243


@pytest.fixture(autouse=True)
def no_rom_directory(monkeypatch):
    monkeypatch.delenv("ESP_ROM_ELF_DIR", raising=False)


def test_each_image_names_its_own_addresses_and_namesakes_stay_apart(named):
    shutil.copy(named(), "boot.elf")
    images = ["boot.elf", named(at=0x8000000)]
    assert names_of(images, [0, 0x8000000, 0x8000000]) == {
        "start (boot.elf)": 1, "start (named.elf)": 2}
    assert column(report("--by", "image,section")) == {"boot.elf .text": 1, "named.elf .text": 2}


@pytest.mark.parametrize("linked_at", [0, 0x8000000])
@pytest.mark.parametrize("address", ["0x20008000", "20008000", "0X20008000"])
def test_a_placed_image_has_its_names_lines_and_inlined_calls(named, linked_at, address):
    flags = "-O2 -g -ffunction-sections -Wl,--gc-sections"
    there = named(flags, at=0x20008000)
    addresses = code_addresses(there)
    placed = f"{named(flags, at=linked_at)}@{address}"
    assert look_up([placed], addresses, "-i") == look_up([there], addresses, "-i")
    assert functions_at([placed], [linked_at]) == ["??"]


@pytest.mark.parametrize("flags", [[], ["--no-embed"]])
def test_a_recording_keeps_the_places_of_its_images(named, flags):
    images = [f"{named()}@0x100000", f"{named()}@0x200000", *flags]
    assert set(names_of(images, [0x100000, 0x200002], "--by", "address")) == {
        "0x00100000 start+0x0", "0x00200002 start+0x2"}


def test_code_that_is_copied_to_ram_does_not_move_with_its_image():
    Path("link.ld").write_text("SECTIONS { .ram 0 : AT(0x8001000) { *(.ram) }"
                               " .text 0x8000000 : AT(0x8000000) { *(.text) } }")
    elf = assemble(function("slow", 4) + '.section .ram, "ax"\n' + function("fast", 4), "-Tlink.ld",
                   at=0x8000000)
    assert functions_at([f"{elf}@0x8080000"], [0x8080000, 0, 0x8000000]) == ["slow", "fast", "??"]


def test_a_shared_object_is_placed_by_its_first_segment():
    link_for("x86_64-linux-gnu", "-fpic")
    output_of("ld.lld", "-shared", "0.o", "1.o", "-o", "lib.so")
    addresses = code_addresses("lib.so", 1)
    moved = [address + 0x7F0000000000 for address in addresses]
    assert look_up(["lib.so@0x7f0000000000"], moved) == look_up(["lib.so"], addresses)


def test_an_object_file_can_be_placed_if_its_code_is_one_section():
    output_of("arm-none-eabi-gcc", "-mthumb", "-g", "-c", NAMED[1], "-o", "module.o")
    addresses = code_addresses("module.o")
    assert set(functions_at(["module.o@0x9000"], [a + 0x9000 for a in addresses])) == {
        "twin", "from_header", "other_holder"}
    assert "object file" in complaint("addr2line", "-e", "module.o", "0")
    output_of("arm-none-eabi-gcc", "-ffunction-sections", "-c", NAMED[1], "-o", "module.o")
    assert "3 sections of code" in complaint("addr2line", "-e", "module.o@0x9000", "0")


def test_an_at_sign_can_be_part_of_a_path(named):
    Path("job@2").mkdir()
    shutil.copy(named(), "job@2/a@10")
    assert functions_at(["job@2/a@10"], [0]) == functions_at(["job@2/a@10@20"], [0x20]) == ["start"]


@pytest.mark.parametrize("address", ["", "flash", "0x", "-5", "1" * 17])
def test_a_place_that_is_no_address_is_refused(named, address):
    assert "not an address in hex" in complaint("addr2line", "-e", f"{named()}@{address}", status=2)


def test_a_placed_image_is_not_overwritten(named):
    shutil.copy(named(), "a.elf")
    assert "overwrite" in complaint("import", "-", "a.elf@10", "-o", "a.elf", status=2)


def test_images_that_overlap_bring_a_warning_and_the_first_counts():
    images = [assemble(function(name, 4), name=f"{name}.elf") for name in ("one", "two")]
    assert names_of(images, [0x1000]) == {"one": 1}
    assert "both have code at 0x00001000" in report()["warnings"][0]


def test_addresses_in_no_image_are_grouped_by_region_with_a_hint(named):
    addresses = [0x8004000, 0x8000100, 0x8000200, 0x1FFF0010, 0x20000040, 0xFFFFFFF9]
    assert names_of([named(at=0x8004000)], addresses) == {
        "start": 1, "[unknown] in code memory 0x08xxxxxx": 2,
        "[unknown] in code memory 0x1fxxxxxx": 1, "[unknown] in SRAM 0x20xxxxxx": 1,
        "[unknown] in devices 0xffxxxxxx": 1}
    first, _, ram, devices = report()["warnings"]
    assert "0x08000100 to 0x08000200" in first and "bootloader" in first
    assert "FILE@ADDRESS" in ram and "No code can run there" in devices


def test_the_missing_image_can_be_added_later_and_one_that_overlaps_replaces(named):
    names_of([named(at=0x8004000)], [0x8004000, 0x1000])
    boot = assemble(function("boot", 4), name="boot.elf")
    assert column(report("--image", boot)) == {"start": 1, "boot": 1}
    result = report("--image", boot, "--image", f"{boot}@0x8004000", "--by", "address")
    assert set(column(result)) == {"0x08004000 boot+0x0", "0x00001000 boot+0x0"}


def esp_rom(name, machine, body_at, extra=""):
    """Like Espressif's: untyped trampolines at fixed places, and then the functions."""
    Path("roms").mkdir(exist_ok=True)
    text = (".global __call_memcpy, __call_strlen\n__call_memcpy: nop\n__call_strlen: nop\n"
            f"{extra}\n.org 0x20\n{function('reset', 4, 'nop')}"
            f".org {body_at}\n{function('memcpy', 4, 'nop')}")
    return assemble_for(machine, text, at=0x40000000, name=f"roms/{name}_rom.elf")


def esp_app(machine, chip=None, extra=""):
    """It lists the ROM's memcpy at the trampoline, with the size of the function."""
    text = (".global memcpy, strlen\n.type memcpy, %function\n.set memcpy, 0x40000000\n"
            f".size memcpy, 64\n.set strlen, 0x40000004\n{extra}\n{function('app_main', 4)}")
    flags = [f"-Wl,--defsym=IDF_TARGET_{chip}=0"] if chip else []
    return assemble_for(machine, text, *flags, at=0x42000000, name="app.elf")


IN_ROM = [0x40000000, 0x40000004, 0x40000020, 0x40000100]
NAMES_IN_ROM = {"memcpy [trampoline]": 1, "strlen [trampoline]": 1, "reset": 1, "memcpy": 1}


def test_without_its_rom_an_esp_app_names_nothing_there_and_says_what_is_missing():
    assert names_of([esp_app(XTENSA, "ESP32S3")], [*IN_ROM, 0x403C9000]) == {
        "[unknown] in mask ROM": 4, "[unknown] in IRAM": 1}
    hint = report()["warnings"][0]
    assert "esp32s3_rev*_rom.elf" in hint and "ESP_ROM_ELF_DIR" in hint


def test_the_roms_own_file_wins_over_the_apps_absolute_symbols():
    images = [esp_app(XTENSA, "ESP32S3"), esp_rom("esp32s3_rev0", XTENSA, 0x100)]
    assert names_of(images, IN_ROM) == NAMES_IN_ROM


@pytest.mark.parametrize("chip", ["ESP32S3", None], ids=["named", "told by its symbols"])
def test_the_rom_is_found_through_the_environment_and_recorded(monkeypatch, chip):
    esp_rom("esp32s3_rev0", XTENSA, 0x100)
    esp_rom("esp32c3_rev3", RISCV, 0x200)
    assemble_for(XTENSA, function("other", 0x200), at=0x40000000, name="roms/esp32_rev0_rom.elf")
    monkeypatch.setenv("ESP_ROM_ELF_DIR", os.path.abspath("roms") + "/")
    assert names_of([esp_app(XTENSA, chip)], IN_ROM) == NAMES_IN_ROM
    assert functions_at(["app.elf"], [0x40000100]) == ["memcpy"]
    shutil.rmtree("roms")
    result = report()
    assert column(result) == NAMES_IN_ROM and result["warnings"] == []


def test_the_rom_is_found_for_a_recording_that_was_made_without_it(monkeypatch):
    names_of([esp_app(XTENSA, "ESP32S3")], IN_ROM)
    esp_rom("esp32s3_rev0", XTENSA, 0x100)
    monkeypatch.setenv("ESP_ROM_ELF_DIR", "roms")
    assert column(report()) == NAMES_IN_ROM


def test_no_rom_is_taken_for_firmware_of_another_chip(monkeypatch):
    esp_rom("esp32c3_rev3", RISCV, 0x100)
    monkeypatch.setenv("ESP_ROM_ELF_DIR", "roms")
    other = assemble_for(RISCV, ".global memcpy, strlen\n.set memcpy, 0x40000000\n"
                         ".set strlen, 0x40000080\n" + function("f", 4))
    assert functions_at([other], [0x40000100]) == ["??"]


def test_where_revisions_of_the_rom_differ_none_is_guessed(monkeypatch):
    esp_rom("esp32c3_rev0", RISCV, 0x200)
    newer = esp_rom("esp32c3_rev3", RISCV, 0x100)
    monkeypatch.setenv("ESP_ROM_ELF_DIR", "roms")
    assert names_of([esp_app(RISCV, "ESP32C3")], IN_ROM) == {
        "memcpy [trampoline]": 1, "strlen [trampoline]": 1, "reset": 1, "[unknown] in mask ROM": 1}
    assert f"--image {os.path.abspath(newer)}" in mcuperf("report").stderr
    assert column(report("--image", newer)) == NAMES_IN_ROM


def test_a_revision_is_ruled_out_only_if_much_of_it_does_not_fit(monkeypatch):
    esp_rom("esp32p4_rev0", RISCV, 0x200)
    esp_rom("esp32p4_rev300", RISCV, 0x100, ".global __call_a, __call_b\n__call_a: nop\n__call_b:")
    monkeypatch.setenv("ESP_ROM_ELF_DIR", "roms")
    one = ".global a, b\n.set a, 0x40000008"
    assert functions_at([esp_app(RISCV, extra=one)], [0x40000100]) == ["??"]
    assert functions_at([esp_app(RISCV, extra=f"{one}\n.set b, 0x4000000c")], [0x40000100]) == [
        "memcpy"]
