"""A word in the wrong place is named for what it is, and no file is lost to it."""

import shutil
import subprocess
from pathlib import Path

import pytest
from support import MCUPERF, complaint, mcuperf, report

SAVED = "--from file:stream.bin"


@pytest.fixture(autouse=True)
def files(calls, in_own_directory):
    for name in "firmware.elf", "stream.bin", "mcuperf.data":
        shutil.copy(calls / name, name)
    Path("stacks").write_text("a;b 1\n")


@pytest.mark.parametrize("command, words", [
    ("report firmware.elf", "is an image, and not a recording"),
    ("report -i firmware.elf", "is an image, and not a recording"),
    ("diff firmware.elf mcuperf.data", "is an image, and not a recording"),
    ("view firmware.elf -o page.html", "is an image, and not a recording"),
    ("stat -i firmware.elf", "is an image, and not a recording"),
    ("report --waiting -i firmware.elf", "is an image, and not a recording"),
    ("report --image mcuperf.data", "is a recording, and not an image"),
    ("stat mcuperf.data", "take it with -i"),
    ("export callgrind", "format with --format"),
    ("import firmware.elf stacks", "the profile comes first"),
    ("record firmware.elf serial:/dev/none", "Give it with --from"),
    ("top firmware.elf openocd", "Give it with --from"),
    (f"record {SAVED} -o -", "cannot go to standard output"),
    ("import stacks -o -", "cannot go to standard output")])
def test_the_message_says_where_it_belongs(command, words):
    assert words in complaint(*command.split(), status=2)


@pytest.mark.parametrize("command, words", [
    ("addr2line firmware.elf 0x100", "Name the image with -e"),
    ("record none.elf", "Pass the ELF file"), ("record .", "Pass the ELF file")])
def test_a_missing_image_has_a_next_step(command, words):
    assert words in complaint(*command.split())


@pytest.mark.parametrize("command", [
    f"record {SAVED}", "import stacks", "export --format folded", "view", "timeline", "place",
    "annotate main", "diff mcuperf.data mcuperf.data", "stat -i mcuperf.data",
    f"doctor {SAVED} --report"])
def test_no_output_replaces_an_image(command):
    before = Path("firmware.elf").read_bytes()
    assert "would overwrite an image" in complaint(*command.split(), "-o", "firmware.elf", status=2)
    assert Path("firmware.elf").read_bytes() == before


def test_gprofs_copy_replaces_only_an_earlier_one():
    export = ["export", "--format", "gmon", "-o", "gmon.out", "--gprof-elf"]
    assert "would overwrite an image" in complaint(*export, "firmware.elf", status=2)
    for _ in range(2):
        mcuperf(*export, "copy.elf")


@pytest.mark.parametrize("flag", ["--stacks", "--call-graph"])
def test_record_and_top_take_both_names_for_stacks(flag):
    mcuperf("record", "firmware.elf", *SAVED.split(), flag)
    assert any(row["total"] > row["self"] for row in report()["rows"])
    assert "main" in mcuperf("top", "firmware.elf", *SAVED.split(), flag).stdout


@pytest.mark.parametrize("command", ["top", "doctor"])
def test_output_that_cannot_be_written_is_a_failure(command):
    with open("/dev/full", "w") as full:
        result = subprocess.run([MCUPERF, command, "firmware.elf", *SAVED.split()], stdout=full,
                                stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1 and "cannot write the output: No space" in result.stderr


def test_a_range_past_the_end_does_not_deny_the_stacks():
    result = mcuperf("report", "--time", "1000s..")
    assert "no samples lie in" in result.stderr and "no call stacks" not in result.stdout
