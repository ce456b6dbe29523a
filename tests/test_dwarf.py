"""DWARF of other machines and compilers, packed, apart from its code, or damaged."""

import json
import random
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from emulator import output_of
from fixtures import (NAMED, as_input, assemble, code_addresses, function, link_for, look_up,
                      names_of, section_of, split_off_debug_file)
from support import MCUPERF, column, complaint, mcuperf, report, symbols

TARGETS = ["powerpc-none-eabi", "mips-none-elf", "riscv32-none-elf", "msp430-none-elf",
           "aarch64-none-elf", "aarch64_be-none-elf", "x86_64-none-elf", "i386-none-elf"]


def link_for_xtensa():
    output_of("xtensa-lx106-elf-gcc", "-O2", "-g", "-nostdlib", "-estart", *NAMED, "-o", "x.elf")
    return "x.elf"


def as_llvm_sees(elf, addresses):
    answers = json.loads(output_of("llvm-symbolizer", "--output-style=JSON", "-e", elf,
                                   *map(hex, addresses)))
    return [f"{' (inlined by) ' * (depth > 0)}{frame['FunctionName']} at "
            f"{Path(frame['FileName']).name or '??'}:{frame['Line'] or '?'}"
            for answer in answers for depth, frame in enumerate(answer["Symbol"])]


def as_we_see(images, addresses):
    return [line.partition(" (discriminator")[0] for line in look_up(images, addresses, "-i")]


def assert_like_llvm(elf):
    addresses = code_addresses(elf, 1)
    ours = as_we_see([elf], addresses)
    assert ours == as_llvm_sees(elf, addresses)
    assert any(line.startswith("inner_inline at named.h") for line in ours)


@pytest.mark.parametrize("version", [2, 3, 4, 5])
@pytest.mark.parametrize("target", TARGETS)
def test_each_class_byte_order_and_version_agrees_with_llvm(target, version):
    assert_like_llvm(link_for(target, f"-gdwarf-{version}", *["-mno-relax"] * ("riscv" in target)))


@pytest.mark.parametrize("flags", [["-gdwarf64", "-gdwarf-4"], ["-gdwarf64", "-gdwarf-5"],
                                   ["-gdwarf-5", "-ffunction-sections"]], ids=" ".join)
def test_rarer_encodings_agree_with_llvm(flags):
    assert_like_llvm(link_for("x86_64-linux-gnu", *flags))


def test_xtensa_agrees_with_llvm():
    assert_like_llvm(link_for_xtensa())


@pytest.mark.parametrize("method", ["zlib-gabi", "zlib-gnu", "zstd"])
def test_compressed_dwarf_reads_the_same(method):
    elf = link_for("x86_64-linux-gnu")
    output_of("objcopy", f"--compress-debug-sections={method}", elf, "packed.elf")
    assert Path("packed.elf").stat().st_size < Path(elf).stat().st_size
    addresses = code_addresses(elf, 1)
    assert as_we_see(["packed.elf"], addresses) == as_llvm_sees(elf, addresses)


@pytest.mark.parametrize("aranges", [None, b"", bytes(40), b"\x1c\0\0\0\2\0" + b"\xff" * 26])
def test_aranges_are_not_needed(named, aranges):
    elf = named(at=0x1000)
    Path("aranges").write_bytes(aranges or b"")
    change = "--remove-section=.debug_aranges" if aranges is None else (
        "--update-section=.debug_aranges=aranges")
    output_of("arm-none-eabi-objcopy", change, elf, "changed.elf")
    assert as_we_see(["changed.elf"], code_addresses(elf)) == as_llvm_sees(elf, code_addresses(elf))


def test_entries_as_armcc_and_old_gcc_write_them():
    """A name given twice, a form given in the entry, an origin in another unit, a vendor's tag, and
    zeroes after a unit's end."""
    code = function("outer", 4, '.file 1 "a.c"\n.Lf: .loc 1 7\nnop\n.loc 1 2\nnop')
    elf = assemble(code + """
        .section .debug_abbrev
        .byte 1, 0x11, 1, 0x10, 6, 0, 0
        .byte 2, 0x2e, 0, 3, 8, 3, 8, 0, 0
        .byte 3, 0x2e, 1, 0x11, 1, 0x12, 1, 0, 0
        .byte 4, 0x1d, 0, 0x31, 0x16, 0x11, 1, 0x12, 1, 0x58, 0x16, 0x59, 0x0f, 0, 0
        .byte 5, 0x11, 1, 0, 0
        .byte 6, 0x88, 0x81, 1, 0, 0x87, 0x40, 0x0b, 0, 0, 0
        .section .debug_info
        .Linfo: .word 2f - 1f\n1: .short 3\n.word 0\n.byte 4, 5
        .Linner: .byte 2\n.asciz "inner", "inner"\n.byte 0, 0, 0\n2: .byte 0, 0, 0
        .word 2f - 1f\n1: .short 3\n.word 0\n.byte 4, 1\n.word 0\n.byte 6, 9, 3\n.word .Lf, .Lf + 4
        .byte 4, 0x10\n.word .Linner - .Linfo, .Lf + 2, .Lf + 4\n.byte 0x0b, 1, 8, 0, 0\n2:""")
    result = mcuperf("addr2line", "-fpi", "-e", elf, "1000", "1002")
    assert result.stdout == "outer at a.c:7\ninner at a.c:2\n (inlined by) outer at a.c:8\n"
    assert result.stderr == ""


def test_of_two_functions_of_one_size_at_0_the_live_one_has_its_lines():
    Path("a.c").write_text("volatile int v;\nvoid dead(void) { v = 1; }\n\n"
                           "void start(void) { v = 2; }\n\nvoid also_dead(void) { v = 3; }\n")
    output_of("arm-none-eabi-gcc", "-O2", "-g", "-ffunction-sections", "-Wl,--gc-sections",
              "-nostdlib", "-Ttext=0", "-e", "start", "a.c", "-o", "a.elf")
    assert look_up(["a.elf"], [0, 4]) == ["start at a.c:4"] * 2


def test_assembly_at_0_has_its_lines_and_not_those_of_removed_code():
    Path("dead.c").write_text("volatile int v;\nvoid dead(void) { v = 1; }\n")
    elf = assemble(".global reset\nreset: nop\nnop", "-g", "-Os", "-ffunction-sections", "dead.c",
                   "-Wl,--gc-sections,-e,reset", at=0)
    assert look_up([elf], [0, 2]) == ["reset at code.s:4", "reset at code.s:5"]


@pytest.mark.parametrize("flags, expected", [(["-g"], "reset at code.s:4"), ([], "reset at ??:?")])
def test_removed_assembly_at_0_lends_no_lines(flags, expected):
    Path("dead.s").write_text(".thumb\n.section .text.dead\n.rept 6\nnop\n.endr\n")
    output_of("arm-none-eabi-gcc", "-g", "-c", "dead.s")
    elf = assemble(".global reset\nreset: bl next\n.section .text.next\n.global next\n"
                   "next: .rept 16\nnop\n.endr", *flags,
                   "dead.o", "-Wl,--gc-sections,-e,reset", at=0)
    assert look_up([elf], [0]) == [expected]


@pytest.mark.parametrize("strip", ["--strip-all", "--strip-debug"])
@pytest.mark.parametrize("place", [".", ".debug"])
def test_a_debug_file_is_found_by_its_link_and_recorded(named, strip, place):
    elf = named(at=0x1000)
    split_off_debug_file(elf, strip)
    Path(place).mkdir(exist_ok=True)
    debug = Path(shutil.move("app.debug", f"{place}/app.debug"))
    expected = names_of([elf], code_addresses(elf), "--inline", "--by", "function,line")
    names_of(["app.elf"], code_addresses(elf))
    debug.unlink()
    assert column(report("--inline", "--by", "function,line")) == expected
    assert list(column(report("--by", "image"))) == ["app.elf"]


@pytest.mark.parametrize("images", [
    ["app.elf@0x5000", "app.debug"], ["app.debug", "app.elf@0x5000"], ["app.debug@0x5000"]],
    ids=" ".join)
def test_a_debug_file_can_be_given_and_moves_with_its_code(named, images):
    elf = named(at=0x1000)
    split_off_debug_file(elf, "--strip-all", link=False)
    addresses = code_addresses(elf)
    assert as_we_see(images, [a + 0x4000 for a in addresses]) == as_llvm_sees(elf, addresses)


def test_a_debug_file_of_another_build_is_not_used(named):
    split_off_debug_file(named(at=0x1000), "--strip-debug")
    output_of("arm-none-eabi-objcopy", "--only-keep-debug", named("-O0 -g", at=0x1000), "app.debug")
    result = mcuperf("addr2line", "-f", "-e", "app.elf", "1000")
    assert result.stdout == "start\n??:?\n"
    assert "app.debug, is damaged or from another build" in result.stderr


@pytest.mark.parametrize("flags", ["-O0 -g", "-O2 -gdwarf-4"], ids=["other code", "other checksum"])
def test_a_debug_file_of_another_build_is_refused_when_it_is_given(named, flags):
    split_off_debug_file(named(at=0x1000), "--strip-debug")
    output_of("arm-none-eabi-objcopy", "--only-keep-debug", named(flags, at=0x1000), "other.debug")
    Path("app.debug").unlink()
    assert "other.debug is the debug file of another build than app.elf" in complaint(
        "addr2line", "-e", "other.debug", "-e", "app.elf", "1000")


def test_a_missing_debug_file_is_named(named):
    split_off_debug_file(named(), "--strip-all")
    Path("app.debug").unlink()
    message = complaint("addr2line", "-e", "app.elf", "0")
    assert "app.debug, is not beside it" in message and "app.elf is stripped" in message


@pytest.mark.parametrize("section, offset, bytes_", [
    (".debug_info", 0, b"\xf0\xff\xff\x7f"), (".debug_info", 0, b"\x20\0\0\0"),
    (".debug_info", 4, b"\x63"), (".debug_info", 8, b"\xff\xff"), (".debug_info", 12, b"\x7f"),
    (".debug_info", 40, b"\x7f" * 40), (".debug_abbrev", 0, b"\xff" * 30),
    (".debug_line", 0, b"\xf0\xff\xff\x7f"), (".debug_line", 4, b"\x63")])
def test_damage_to_one_unit_costs_no_other_and_brings_a_warning(named, section, offset, bytes_):
    elf = named(at=0x1000)
    data = bytearray(elf.read_bytes())
    struct.pack_into(f"{len(bytes_)}s", data, section_of(elf, section)[0] + offset, bytes_)
    Path("damaged.elf").write_bytes(data)
    second = range(symbols(elf)["other_holder"], code_addresses(elf)[-1], 2)
    assert as_we_see(["damaged.elf"], second) == as_llvm_sees(elf, second)
    assert names_of(["damaged.elf"], code_addresses(elf))["holder"] > 0
    [warning] = report("--by", "line")["warnings"]
    assert "damaged.elf: the DWARF of 1 unit is damaged" in warning
    assert "damaged.elf: the DWARF" in mcuperf("addr2line", "-e", "damaged.elf", "1000").stderr


@pytest.mark.parametrize("clang", [False, True], ids=["gcc", "clang"])
def test_random_damage_to_dwarf_never_costs_a_functions_name(named, clang):
    elf = named(clang=clang, at=0x1000)
    good, addresses = elf.read_bytes(), code_addresses(elf)
    start, end = section_of(elf, ".debug_abbrev")[0], section_of(elf, ".symtab")[0]
    start = min(start, section_of(elf, ".debug_info")[0])
    generator = random.Random(1)
    for _ in range(60):
        data = bytearray(good)
        for at in generator.choices(range(start, end), k=6):
            data[at] = generator.randrange(256)
        Path("damaged.elf").write_bytes(data)
        assert any("holder at" in line for line in look_up(["damaged.elf"], addresses, "-iC"))


def rules_by_readelf(elf):
    """Each row of each function's table: the frame's offset, and where the return address is."""
    rules = {}
    for table in output_of("readelf", "-wF", elf).split("\n\n"):
        head, *rows = table.strip().splitlines() or [""]
        if " FDE " not in head or not rows:
            continue
        end = int(head.rpartition("..")[2], 16)
        for row in rows[1:]:
            cells = dict(zip(rows[0].split(), re.sub(r" \(\w+\)", "", row).split()))
            saved = f" {cells['ra']}" if cells.get("ra", "u").startswith("c") else ""
            if int(cells["LOC"], 16) < end:
                rules[int(cells["LOC"], 16)] = re.sub(r"^\w+", "", cells["CFA"]) + saved
    return rules


def assert_rules_like_readelf(elf):
    expected = rules_by_readelf(elf)
    ours = subprocess.run([MCUPERF.parent / "print_frame_rules", elf], input=as_input(expected),
                          text=True, capture_output=True, check=True).stdout.splitlines()
    assert ours == list(expected.values())
    assert len(set(ours)) > 1


@pytest.mark.parametrize("flags", ["-fno-unwind-tables -fno-asynchronous-unwind-tables",
                                   "-fasynchronous-unwind-tables -fexceptions"],
                         ids=["debug_frame", "eh_frame"])
@pytest.mark.parametrize("target", ["powerpc-none-eabi", "aarch64_be-none-elf", "x86_64-linux-gnu"])
def test_frame_rules_agree_with_readelf(target, flags):
    assert_rules_like_readelf(link_for(target, *flags.split()))


def test_frame_rules_of_a_whole_program_agree_with_readelf(calls):
    assert_rules_like_readelf(calls / "firmware.elf")


def test_xtensa_frame_rules_agree_with_readelf():
    assert_rules_like_readelf(link_for_xtensa())


def test_frame_rules_split_over_both_sections_are_all_read():
    for source, flag in zip(NAMED, ["-fasynchronous-unwind-tables", "-g"]):
        output_of("clang", "--target=riscv32-none-elf", "-mno-relax", "-O0", flag, "-c", source)
    output_of("ld.lld", "-e", "start", "named.o", "named_twin.o", "-o", "split.elf")
    assert section_of("split.elf", ".eh_frame")[1] and section_of("split.elf", ".debug_frame")[1]
    assert_rules_like_readelf("split.elf")
