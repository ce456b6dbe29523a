"""mcuperf addr2line against GNU's, where that is right."""

import os
import select
import shutil
import subprocess

import pytest
from emulator import output_of
from fixtures import as_input, assemble, code_addresses, function, link_for, peer
from support import FIRMWARE, MCUPERF, complaint, mcuperf, start, symbols

GNU = "arm-none-eabi-addr2line"


@pytest.mark.parametrize("flags", [
    "", "-f", "-a", "-i", "-s", "-afi", "-p", "-pf", "-pfiaC", "-a -p -i -s", "-j .text -af",
    "--addresses --functions --inlines --demangle --pretty-print --basenames", "--demangle=auto -f",
    "-r -b elf32-littlearm", "--func --pretty --base --no-recursion-limit"])
def test_the_output_is_gnus(named, flags):
    elf = named("-O2 -gdwarf-4", at=0x1000)
    addresses = [*code_addresses(elf), 0, 6, 0x5000, 0xFFFFFFFF, 0xFFFFFFFF00001004]
    assert mcuperf("addr2line", *flags.split(), "-e", elf, input=as_input(addresses)).stdout == (
        peer(GNU, elf, addresses, *flags.split()))


@pytest.mark.parametrize("flags", ["-fi", "-fiC"])
def test_cpp_names_are_gnus(flags):
    output_of("arm-none-eabi-g++", "-mthumb", "-mcpu=cortex-m3", "-O1", "-gdwarf-4", "-nostdlib",
              "-fno-exceptions", "-e", "start", FIRMWARE / "templates.cpp", "-o", "a.out")
    addresses = code_addresses("a.out")
    assert mcuperf("addr2line", flags, input=as_input(addresses)).stdout == (
        peer(GNU, "a.out", addresses, flags))


def test_a_64_bit_image_has_16_digits():
    elf = link_for("x86_64-linux-gnu", "-gdwarf-4")
    assert mcuperf("addr2line", "-ae", elf, "8000").stdout == peer("addr2line", elf, [0x8000], "-a")


def test_odd_input_is_answered_as_gnu_answers_it(named):
    elf = named("-O2 -gdwarf-4", at=0x1000)
    text = ("0x1004\n0X1004\n  1004\r\n1004 and more\n0x1004:0x3ffb0000\n"
            "\nholder\nholder+4\nnobody\n1006")
    gnu = subprocess.run([GNU, "-af", "-e", elf], input=text, text=True, capture_output=True).stdout
    ours = mcuperf("addr2line", "-af", "-e", elf, input="\ufeff" + text).stdout
    assert ours.splitlines()[1::3] == gnu.splitlines()[1::3]
    assert ours.splitlines()[2::3] == gnu.splitlines()[2::3]


@pytest.mark.parametrize("words", [["-fe", "{}"], ["-f", "-e{}"], ["-fe{}"], ["--exe={}", "-f"]])
def test_options_can_be_joined_and_can_follow_the_addresses(named, words):
    result = mcuperf("addr2line", "0", *(word.format(named()) for word in words))
    assert result.stdout.startswith("start\n")


def test_each_line_is_answered_before_the_next_is_read(named):
    with start("addr2line", "-fp", "-e", named(), stdin=subprocess.PIPE) as child:
        for name in ("holder", "start"):
            child.stdin.write(f"{symbols(named())[name]:x}\n")
            child.stdin.flush()
            assert select.select([child.stdout], [], [], 30)[0]
            assert " at " in child.stdout.readline()
        child.stdin.close()
        assert child.wait() == 0


def test_a_long_input_is_answered_whole(named):
    addresses = code_addresses(named(at=0x1000)) * 40
    lines = mcuperf("addr2line", "-a", "-e", named(at=0x1000), input=as_input(addresses)).stdout
    assert [int(line, 16) for line in lines.splitlines()[::2]] == addresses


def test_a_link_with_a_toolchains_name_is_addr2line(named):
    os.symlink(MCUPERF, "xtensa-esp32-elf-addr2line")
    shutil.copy(named(), "a.out")
    assert output_of("./xtensa-esp32-elf-addr2line", "-f", "0").startswith("start\n")


def test_names_stay_text():
    elf = assemble(function("a\x1b[2Jb", 2))
    assert mcuperf("addr2line", "-f", "-e", elf, "1000").stdout == "a\\x1b[2Jb\n??:?\n"


def test_faults_are_named(named):
    assert "a.out" in complaint("addr2line", "0")
    assert "no section .none" in complaint("addr2line", "-e", named(), "-j", ".none", "0")
    assert "UTF-16" in complaint("addr2line", "-e", named(), input="1\x000\x00\n\x00")
