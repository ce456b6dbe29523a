"""TI COFF files, written here from SPRAAO8, around DWARF that the GNU assembler made."""

import random
import struct
import subprocess
from pathlib import Path

import pytest
from fixtures import assemble, look_up, names_of, section_of
from support import MCUPERF, complaint

TEXT, DATA, COPY, DUMMY = 0x20, 0x40, 0x10, 0x01
EXTERNAL, STATIC, LABEL = 2, 3, 6


def coff(sections, symbols, flags=0x0103, order="<", target=0x9D):
    """A section is its name, load and run addresses, size, bytes, flags and page. A symbol is its
    name, value, section, class and how many auxiliary entries follow it."""
    strings = bytearray(4)

    def name_field(name):
        if len(name) <= 8:
            return name.encode().ljust(8, b"\0")
        strings.extend(name.encode() + b"\0")
        return struct.pack(f"{order}II", 0, len(strings) - len(name) - 1)

    start = 22 + 28 + 48 * len(sections)
    headers, data = b"", b""
    for name, load, run, size, contents, kind, page in sections:
        headers += name_field(name) + struct.pack(f"{order}9IHH", load, run, size,
                                                  start + len(data), 0, 0, 0, 0, kind, 0, page)
        data += contents
    table = b"".join(name_field(name) + struct.pack(f"{order}IhHBB", value, number, 4, kind, extra)
                     + b"\xff" * 18 * extra for name, value, number, kind, extra in symbols)
    struct.pack_into(f"{order}I", strings, 0, len(strings))
    return (struct.pack(f"{order}HHIIIHHH", 0xC2, len(sections), 0, start + len(data),
                        len(table) // 18, 28, flags, target)
            + struct.pack(f"{order}HH6I", 0x108, 0, 0, 0, 0, 0x1000, 0, 0)
            + headers + data + table + strings)


@pytest.fixture
def c28x():
    elf = assemble('.file 1 "C:/ti/motor.c"\n'
                   ".loc 1 10\nnop\nnop\n.loc 1 11\nnop\nnop\n.loc 1 20\nnop\nnop",
                   "-Wa,--gdwarf-3")
    dwarf = [(name, 0, 0, size, Path(elf).read_bytes()[at:at + size], COPY, 0)
             for name in (".debug_info", ".debug_abbrev", ".debug_line", ".debug_str")
             for at, size in [section_of(elf, name)]]
    Path("motor.out").write_bytes(coff(
        [(".ebss", 0x1000, 0x1000, 64, bytes(128), DATA, 1),
         (".text", 0x1000, 0x1000, 12, bytes(24), TEXT, 0),
         ("ramfuncs", 0x3E8000, 0x8000, 4, bytes(8), TEXT, 0),
         (".reset", 0x3FFFC0, 0x3FFFC0, 2, b"", TEXT | DUMMY, 0), *dwarf],
        [(".text", 0x1000, 2, STATIC, 1), ("_variable", 0x1002, 1, EXTERNAL, 0),
         ("_main", 0x1000, 2, EXTERNAL, 0), ("$C$L1", 0x1002, 2, LABEL, 0),
         ("AGAIN", 0x1004, 2, LABEL, 0), ("_a_static_function", 0x1008, 2, LABEL, 0),
         ("_in_ram", 0x8000, 3, EXTERNAL, 0), ("_reset", 0x3FFFC0, 4, EXTERNAL, 0),
         ("etext", 0xFFFFFFFF, -1, EXTERNAL, 0)]))
    return "motor.out"


def test_functions_and_lines_are_found_by_word_address(c28x):
    assert look_up([c28x], [0x1000, 0x1003, 0x1004, 0x1007, 0x1008, 0x100B, 0x100C]) == [
        "main at motor.c:10", "main at motor.c:10", "main at motor.c:11", "main at motor.c:11",
        "a_static_function at motor.c:20", "a_static_function at motor.c:20", "?? ??:0"]


def test_code_is_named_where_it_runs_and_not_where_it_is_stored(c28x):
    assert names_of([c28x], [0x8003, 0x8004, 0x3E8000, 0x3FFFC0], "--by", "section,function") == {
        "ramfuncs in_ram": 1, "[unknown] [unknown] in 0x0000xxxx": 1,
        "[unknown] [unknown] in 0x003exxxx": 1, "[unknown] [unknown] in 0x003fxxxx": 1}


def test_a_big_endian_file_for_a_machine_with_bytes_is_read():
    Path("arm.out").write_bytes(coff([(".text", 0x20, 0x20, 8, bytes(8), TEXT, 0)],
                                     [("_f", 0x20, 1, EXTERNAL, 0)], order=">", target=0x97))
    assert look_up(["arm.out"], [0x27, 0x28]) == ["f at ??:?", "?? ??:0"]


@pytest.mark.parametrize("size", [30, 200, -1])
def test_a_cut_file_is_refused(c28x, size):
    Path("cut.out").write_bytes(Path(c28x).read_bytes()[:size])
    assert "cut.out is cut short" in complaint("addr2line", "-e", "cut.out", "0")


def test_an_object_file_is_refused():
    Path("motor.obj").write_bytes(coff([], [], flags=0x0100))
    assert "motor.obj is an object file" in complaint("addr2line", "-e", "motor.obj", "0")


def test_damage_gives_a_result_or_a_message(c28x):
    good, generator = Path(c28x).read_bytes(), random.Random(1)
    for _ in range(60):
        data = bytearray(good)
        for at in generator.choices(range(len(good)), k=6):
            data[at] = generator.randrange(256)
        Path("damaged.out").write_bytes(data)
        result = subprocess.run([MCUPERF, "addr2line", "-fi", "-e", "damaged.out", "1000", "1008"],
                                capture_output=True, timeout=60)
        assert result.returncode == 0 or (result.returncode, b"damaged.out" in result.stderr) == (
            1, True), result.stderr
