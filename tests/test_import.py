"""Profiles that the real gprof, OpenOCD, perf, Valgrind and Go wrote, and damaged ones."""

import gzip
import json
import re
import struct
import subprocess
from collections import Counter
from pathlib import Path

import peers
import probe_sim
import pytest
from emulator import output_of
from fixtures import assemble, assemble_for, function
from peers import by_function, callgrind_annotate, export
from probe_sim import Simulation, Step, write_script
from pytest import approx
from support import FIRMWARE, column, complaint, mcuperf, report
from test_calls import calls as calls_in

DESKTOP_CALLS = {"churn": 100, "deep": 200}


def desktop(out, *flags):
    output_of("gcc", "-O1", "-g", "-falign-functions=16", "-fno-optimize-sibling-calls", *flags,
              FIRMWARE / "desktop.c", "-o", out / "desktop")
    return out / "desktop"


def quietly(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def callers(name):
    return {row["name"]: row for row in report("--callers", name)["rows"] if row["depth"] == 1}


def refusal(contents, *arguments):
    """Nothing may be written."""
    Path("bad").write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    said = complaint("import", "bad", *arguments, "-o", "none.data")
    assert not list(Path().glob("none.data*"))
    return said


@pytest.fixture(scope="module")
def profiled(tmp_path_factory):
    """The host's own gmon.out, and its program."""
    out = tmp_path_factory.mktemp("gmon")
    quietly(desktop(out, "-pg", "-DROUNDS=1000000"), cwd=out)
    return out / "gmon.out", out / "desktop"


@pytest.mark.parametrize("form", ["magic", "bsd", "4.4bsd"])
def test_each_form_of_gmon_gives_what_gprof_finds_in_it(profiled, form):
    gmon, program = profiled
    times, _ = peers.gprof(program, gmon, "gprof")
    if form != "magic":
        data = gmon.read_bytes()
        low, high, bins, rate = struct.unpack_from("<QQII", data, 21)
        rest = struct.pack("<II12x", 0x51879, rate) if form == "4.4bsd" else b""
        arcs = struct.iter_unpack("<xQQI", data[61 + 2 * bins:])
        gmon = Path("older.out")
        gmon.write_bytes(struct.pack("<QQI", low, high, 20 + len(rest) + 2 * bins) + rest +
                         data[61:61 + 2 * bins] + b"".join(struct.pack("<QQQ", *a) for a in arcs))
        assert peers.gprof(program, gmon, "gprof") == (times, {"churn": 100, "deep": 50})
    mcuperf("import", gmon, program)
    result = report()
    assert column(result)["churn"] == round(100 * times["churn"]) > 0
    assert result["rate_hz"] == (None if form == "bsd" else 100)
    assert calls_in(result) == DESKTOP_CALLS
    assert {name: row["calls"] for name, row in callers("churn").items()} == {"deep": 50,
                                                                              "main": 50}
    mcuperf("import", gmon)
    assert report()["samples"] == result["samples"]


def test_arcs_alone_give_each_functions_callees(profiled):
    mcuperf("import", *profiled)
    rows = [(row["depth"], row["name"], row.get("calls"))
            for row in report("--tree", "--percent-limit", "0")["rows"]]
    at = rows.index((0, "main", None))
    assert rows[at + 1:at + 3] == [(1, "churn", 50), (1, "deep", 50)]


def histogram(low, high, bins, order="<", unit=b"seconds"):
    return struct.pack(f"{order}BIIII15sc{len(bins)}H", 0, low, high, len(bins), 1000, unit, b"s",
                       *bins)


def gmon_of(*records, order="<", version=1):
    return b"gmon" + struct.pack(f"{order}I12x", version) + b"".join(records)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("version", [0, 1])
def test_all_sections_and_images_count_and_thumb_bits_do_not(order, version):
    flash = assemble(function("caller", 8) + function("callee", 8), name="flash.elf")
    ram = assemble(function("fast", 8), at=0x20000000, name="ram.elf")
    if order == ">":  # a list of symbols has no byte order
        for elf in (flash, ram):
            Path(elf).write_text(output_of("arm-none-eabi-nm", "-S", elf))
    blocks = (struct.pack(f"{order}BI3I", 2, 1, 0x1000, 5, 0)[:-4] if version else
              struct.pack(f"{order}BI", 2, 1) + b"all\0" + bytes(8) + b"a\0b\0" + bytes(4))
    Path("gmon.out").write_bytes(gmon_of(
        histogram(0x1000, 0x1010, [1, 2, 0, 4], order), blocks,
        histogram(0x20000000, 0x20000008, [8, 8], order),
        struct.pack(f"{order}BIII", 1, 0x1005, 0x100B, 7), order=order, version=version))
    said = mcuperf("import", "gmon.out", flash, ram).stderr
    result = report()
    assert "basic blocks" in said and result["warnings"] == []
    assert column(result) == {"caller": 3, "callee": 4, "fast": 16}
    assert callers("callee")["caller"]["calls"] == 7


def bsd_gmon(low, high, bins, *arcs):
    """As arduino-pico and NuttX write it. The header's spare words are whatever the stack held."""
    return (struct.pack(f"<5I12s{len(bins)}H", low, high, 32 + 2 * len(bins), 0x51879, 10000,
                        b"rubbish here", *bins) + b"".join(struct.pack("<3I", *a) for a in arcs))


@pytest.mark.parametrize("bin_width, rounding", [(16, 4), (4, 8)], ids=["arduino-pico", "NuttX"])
def test_a_return_address_that_was_rounded_down_still_names_the_caller(bin_width, rounding):
    elf = assemble(function("callee", 16) +
                   function("before", 2, "bx lr") +
                   function("fatal", 6, "push {lr}; bl callee") +
                   function("after", 2, "bx lr") +
                   function("early", 8, "bl callee; b .; nop") +
                   function("last", 14), at=0x10000000)
    returns = {"fatal": 0x18, "early": 0x1E}
    arcs = [(0x10000000 + returns[name] // rounding * rounding, 0x10000009, count)
            for name, count in [("fatal", 3), ("early", 5)]]
    bins = [9] + [0] * (48 // bin_width - 1)
    Path("gmon.out").write_bytes(bsd_gmon(0x10000000, 0x10000030, bins, *arcs))
    mcuperf("import", "gmon.out", elf)
    assert (column(report()), report()["rate_hz"]) == ({"callee": 9}, 10000)
    assert calls_in(report()) == {"callee": 8}
    named = {name: row["calls"] for name, row in callers("callee").items()}
    if rounding == 4:
        assert named == {"fatal": 3, "early": 5}
    else:  # both round to one address, so either could have made each
        assert not named.keys() & {"before", "fatal", "after", "early"}
        Path("gmon.out").write_bytes(bsd_gmon(0x10000004, 0x10000030, bins[1:],
                                              (0x10000014, 0x10000009, 3),
                                              (0x1000001C, 0x10000009, 5)))
        mcuperf("import", "gmon.out", elf)
        assert {name: row["calls"] for name, row in callers("callee").items()} == {"fatal": 3,
                                                                                   "early": 5}


def test_glibcs_spare_bins_do_not_shift_the_others():
    # With 3 too many for 400,004 bytes, profil()'s scale is still 32,768: 4 bytes to a bin.
    elf = assemble(function("large", 399992, ".space 399992") + function("a", 4) + function("b", 8))
    bins = [0] * 99998 + [5, 7] + [0] * 4
    Path("gmon.out").write_bytes(gmon_of(histogram(0x1000, 0x1000 + 400004, bins)))
    mcuperf("import", "gmon.out", elf)
    assert column(report()) == {"a": 5, "b": 7}


def test_counts_in_a_bin_are_separate_samples():
    Path("gmon.out").write_bytes(gmon_of(histogram(0x1000, 0x1004, [81, 182])))
    mcuperf("import", "gmon.out", assemble(function("a", 2) + function("b", 2)))
    # The worked example in Newcombe, "Two-sided confidence intervals for the single proportion".
    assert report()["rows"][1]["self_interval"] == approx([25.53, 36.62], abs=0.01)
    assert report()["taken"] == 263


def test_a_full_bin_is_said_to_be_too_low():
    Path("gmon.out").write_bytes(gmon_of(histogram(0x1000, 0x1004, [65535, 9])))
    assert "stopped at 65,535" in mcuperf("import", "gmon.out").stderr


def openocd_profile(*pcs):
    """The core spends as long at each."""
    script = write_script(Path("script"), [Step(997, pc=pc) for pc in pcs])
    result = probe_sim.openocd(Simulation(trace=script), "profile 1 gmon.out")
    return int(re.search(r"Profiling completed\. (\d+) samples", result.stdout)[1])


def test_openocds_narrow_bins_give_each_address():
    elf = assemble(function("one", 2) + function("two", 2) + function("three", 40))
    samples = openocd_profile(0x1000, 0x1004, 0x1010, 0x1020)
    mcuperf("import", "gmon.out", elf)
    result = report()
    assert result["samples"] == samples
    # OpenOCD's first bin is a byte wider than the rest, so it has two instructions.
    assert column(result, "self_percent") == approx({"[ambiguous] one or two": 25, "three": 75},
                                                    abs=2)
    assert {"0x00001004 three+0x0", "0x00001010 three+0xc"} < set(column(report("--by", "address")))


def test_openocds_wide_bins_are_ambiguous_between_the_functions_in_them():
    elf = assemble(function("small", 16) + function("tiny", 8) + function("large", 20000) +
                   '.section .ram,"ax"\n' + function("in_ram", 8),
                   "-Wl,--section-start=.ram=0x20000000")
    openocd_profile(0x1002, 0x1012, 0x4000, 0x20000002)
    mcuperf("import", "gmon.out", elf)
    result = report()
    assert column(result, "self_percent") == approx(
        {"[ambiguous] small or tiny or large": 50, "large": 25, "in_ram": 25}, abs=2)
    assert len(result["warnings"]) == 1 and "small or tiny or large" in result["warnings"][0]
    assert "wide)" in report("--by", "address")["rows"][0]["name"]


def test_a_wide_bin_has_a_line_only_if_it_has_just_one():
    elf = assemble('.file 1 "a.c"\n' + function(
        "f", 16, ".loc 1 10; nop; nop; nop; nop; .loc 1 11; nop; nop; .loc 1 12; nop; nop"), "-g")
    Path("gmon.out").write_bytes(gmon_of(histogram(0x1000, 0x1010, [3, 5])))
    mcuperf("import", "gmon.out", elf)
    assert column(report("--by", "line")) == {"a.c:10": 3, "[unknown]": 5}


def test_a_gmon_that_is_cut_or_damaged_gets_the_offset():
    first = histogram(0x1000, 0x1008, [1, 2, 3, 4])
    whole = gmon_of(first, struct.pack("<BIII", 1, 0x1002, 0x1004, 7))
    elf = assemble(function("f", 8))
    for size in range(8, len(whole)):
        if size not in (20, 20 + len(first)):
            start = 0 if size < 20 else 20 if size < 20 + len(first) else 20 + len(first)
            assert f"offset {start}: the file ends" in refusal(whole[:size], elf)
    assert "no samples" in refusal(whole[:20], elf)
    assert f"offset {len(whole)}: no record" in refusal(whole + b"\x09", elf)
    assert "offset 4: its version" in refusal(gmon_of(first, version=7), elf)
    assert "ends before it starts" in refusal(gmon_of(histogram(9, 1, [1])), elf)


@pytest.fixture(scope="module")
def perf(tmp_path_factory):
    """Records the program with these flags, and gives perf.data."""
    out = tmp_path_factory.mktemp("perf")
    # perf's period is fixed, and can lock onto a loop that takes only one or two of them.
    program = desktop(out, "-DROUNDS=2000000", "-fno-omit-frame-pointer").rename(out / "a name 1")

    def record(*flags):
        quietly("perf", "record", "-N", "-F", "2000", *flags, "-o", "perf.data", program)
        return Path("perf.data")

    return record


def perf_report(*flags):
    text = quietly("perf", "report", "--stdio", "--no-children", "-g", "none", "--no-inline",
                   "-F", "sample,sym", *flags)
    counts = Counter()
    for count, name in re.findall(r"^ +(\d+) +\[.\] (\S+)", text, re.M):
        counts[name] += int(count)
    return counts


@pytest.mark.parametrize("flags", [[], ["-g"], ["--call-graph", "dwarf"], ["--sample-cpu"]])
@pytest.mark.parametrize("script", [None, [], ["--header", "--ns", "-F", "+pid,+srcline"]])
def test_perfs_samples_are_those_of_perf_report(perf, flags, script):
    path = perf("-e", "cpu-clock:u", *flags)
    if script is not None:
        path = Path("script.txt")
        path.write_text(quietly("perf", "script", *script))
    mcuperf("import", path)
    result, theirs = report(), perf_report()
    assert (result["samples"], column(result)["churn"]) == (theirs.total(), theirs["churn"])
    assert result["rate_hz"] == 2000 and result["seconds"] >= result["samples"] / 2500
    assert column(report("--by", "context")) == {"a name 1": result["samples"]}
    assert bool(result["with_stacks"]) == ("-g" in flags or "dwarf" in flags)
    if "dwarf" in flags:
        assert callers("churn")["deep"]["total_percent"] == approx(75, abs=15)
        assert column(report("--inline"))["stir"] > result["samples"] / 5
    if script:
        assert report("--by", "line")["rows"][0]["name"].startswith("desktop.c:")


def test_one_of_perfs_events_is_taken_and_the_others_are_named(perf):
    path = perf("-e", "cpu-clock:u", "-e", "page-faults/period=1/u")
    assert "left out" in mcuperf("import", path).stderr
    mcuperf("import", path, "-e", "cpu-clock")
    assert report()["rows"][0]["name"] == "churn" and report()["sampled_on"] is None
    mcuperf("import", path, "-e", "page-faults")
    assert report()["sampled_on"] == "page-faults" and "churn" not in column(report())
    assert "It has" in complaint("import", path, "-e", "cycles")


def test_perfs_periods_weigh_its_samples_and_its_losses_count():
    mcuperf("import", "-", input="""\
  worker/0:1  12/13 [001]  5.000100: 300 cycles:ppp:  c0ffee Foo::run(int) const+0x1c (/a (deleted))
  worker/0:1  12/13 [001]  5.000200: PERF_RECORD_LOST lost 2
     swapper    0/0 [000]  5.000300:     100 cycles:ppp:  1234 [unknown] (/lib/libc.so.6)
""")
    result = report("--by", "core,function")
    assert column(result) == {"core 1 Foo::run(int) const": 300,
                              "core 0 [unknown] in libc.so.6": 100}
    assert (result["taken"], result["lost"], result["sampled_on"]) == (2, 400, "cycles")


def test_perfs_files_that_are_cut_or_damaged_are_refused(perf):
    data = perf("-e", "cpu-clock:u", "-g").read_bytes()
    lines = quietly("perf", "script").splitlines(keepends=True)
    assert "line 2: " in refusal(lines[0] + lines[1][:-12])
    assert "line 3: '??'" in refusal("".join(lines[:2]) + "??\n" + "".join(lines[2:]))
    assert "may have been cut" in mcuperf("import", "-", input="".join(lines[:2])).stderr
    assert "could not read" in refusal(data[:len(data) // 3])
    assert "Install that" in complaint("import", "perf.data", env={"PATH": "/nonexistent"})


@pytest.fixture(scope="module")
def valgrind(tmp_path_factory):
    out = tmp_path_factory.mktemp("valgrind")
    program = desktop(out)

    def run(*flags):
        quietly("valgrind", "--tool=callgrind", "--callgrind-out-file=callgrind.out", *flags,
                program)
        return Path("callgrind.out")

    return run


@pytest.mark.parametrize("flags", [[], ["--dump-instr=yes", "--collect-jumps=yes"],
                                   ["--compress-strings=no", "--compress-pos=no"]])
def test_valgrinds_costs_are_those_of_callgrind_annotate(valgrind, flags):
    path = valgrind(*flags)
    mcuperf("import", path)
    result = report()
    own, totals = (by_function(callgrind_annotate(path, *more), join)
                   for more, join in [([], sum), (["--inclusive=yes"], max)])
    assert result["samples"] == int(re.search(r"totals: (\d+)", path.read_text())[1])
    assert column(result)["churn"] == own["churn"]
    assert column(result)["deep"] == own["deep"] + own["deep'2"]
    assert all(column(result, "total")[name] == totals[name] for name in ("main", "deep", "churn"))
    assert DESKTOP_CALLS.items() < calls_in(result).items()
    assert callers("churn")["deep"]["total"] == approx(0.75 * own["churn"], rel=1e-3)
    assert "sink += value * value" in mcuperf("annotate", "churn").stdout


def test_valgrinds_other_events_and_further_parts_are_read(valgrind):
    path = valgrind("--cache-sim=yes", "--dump-every-bb=1000000", "--combine-dumps=yes")
    assert path.read_text().count("totals:") > 2
    assert "left out Dr, Dw" in mcuperf("import", path).stderr
    mcuperf("import", path, "-e", "Dw")
    assert column(report())["churn"] == 50 * 4 * 20000


def test_diff_sets_a_desktops_run_beside_a_boards(valgrind):
    mcuperf("import", valgrind(), "-o", "desktop.data")
    mcuperf("import", "-", input="main;churn 500\nmain;deep 500\n")
    text = mcuperf("diff", "desktop.data", "mcuperf.data").stdout
    assert "count different things" in text and re.search(r"rose +deep", text)
    assert "Record both alike" in complaint("diff", "desktop.data", "mcuperf.data", "--per", "run")


def test_a_callgrind_file_that_is_cut_or_damaged_gets_the_line(valgrind):
    lines = valgrind().read_text().splitlines(keepends=True)
    at = next(i for i, line in enumerate(lines) if line.startswith("calls="))
    assert f"line {at + 1}: " in refusal("".join(lines[:at + 1]))
    assert "cut short" in refusal("".join(lines[:len(lines) // 2]))
    assert "does not agree" in refusal("".join([*lines[:at + 2], "1 99\n", *lines[at + 2:]]))
    assert f"line {at + 1}: 'fn=(99999)'" in refusal("".join([*lines[:at], "fn=(99999)\n"]))
    assert f"line {at + 1}: '12 x'" in refusal("".join([*lines[:at], "12 x\n", *lines[at:]]))


def test_cachegrinds_file_is_read_and_must_agree_with_its_summary():
    quietly("valgrind", "--tool=cachegrind", "--cachegrind-out-file=whole", desktop(Path.cwd()))
    mcuperf("import", "whole", "-e", "Dw")
    assert column(report())["churn"] == 50 * 4 * 20000
    lines = Path("whole").read_text().splitlines(keepends=True)
    assert "line 500: " in refusal("".join(lines[:500]))
    assert "does not agree" in refusal("".join([*lines[:-1], "1 99\n", lines[-1]]))
    mcuperf("import", "-", input="cmd: a\nevents: Ir Dr\nfn=f(int)\n1 5 .\n2 . 7\nsummary: 5 7\n")
    assert column(report()) == {"f": 5}


def test_a_profile_that_pprof_itself_wrote_is_read(calls):
    source = ["-i", calls / "mcuperf.data"]
    quietly("go", "tool", "pprof", "-proto", "-output=theirs", export("pprof", *source)[0])
    mcuperf("import", "theirs")
    assert column(report("--inline")) == column(report(*source, "--inline"))
    packed = Path("theirs").read_bytes()
    assert "cut short" in refusal(packed[:len(packed) // 2])
    assert "offset" in refusal(gzip.decompress(packed)[:-400], "--format", "pprof")


def test_json_that_is_cut_or_of_another_kind_is_refused(calls):
    text = export("speedscope", "-i", calls / "mcuperf.data")[0].read_text()
    assert "offset 5000" in refusal(text[:5000])
    assert "not speedscope's" in refusal('{"traceEvents": []}')


@pytest.mark.parametrize("second, cause", [
    ({"weights": ["1"]}, "no count"), ({"samples": [0]}, "no list"),
    ({"unit": "seconds"}, "cannot be added up")])
def test_a_speedscope_profile_that_makes_no_sense_is_named(second, cause):
    first = {"type": "sampled", "unit": "none", "samples": [[0]], "weights": [1]}
    said = refusal(json.dumps({"shared": {"frames": [{"name": "f"}]},
                               "profiles": [first, first | second]}))
    assert "profile 2" in said and cause in said


@pytest.mark.parametrize("text", [
    "main;f;g 3\nmain;f 2\nmain;operator new(int) 1\n",
    "\ufeff# made by hand\r\nmain;f;g\t3\r\n\r\nmain; f  2.0 \r\nmain;operator new(int) 1",
    "main;f;g 1\n" * 3 + "main;f 2\nmain;operator new(int) 1\nmain;never 0\n"])
@pytest.mark.parametrize("save", [str.encode, lambda text: text.encode("utf-16"),
                                  lambda text: gzip.compress(text.encode())])
def test_folded_stacks_read_the_same_however_they_were_saved(text, save):
    Path("stacks").write_bytes(save(text))
    mcuperf("import", "stacks")
    assert column(report()) == {"g": 3, "f": 2, "operator new(int)": 1}
    assert column(report(), "total") == {"main": 6, "f": 5, "g": 3, "operator new(int)": 1}


@pytest.mark.parametrize("text, warns", [("main;f 10 12\nmain;g 3 0\nmain 4 4\n", True),
                                         ("main;IRQ 10 12\nmain;g 3\n", False)])
def test_two_counts_on_each_folded_line_are_pointed_out(text, warns):
    assert ("difffolded.pl" in mcuperf("import", "-", input=text).stderr) == warns


def test_each_member_of_a_gzip_file_is_read_or_it_is_refused():
    joined = gzip.compress(b"a;b 1\n") + gzip.compress(b"a;c 5\n")
    assert "cut short or damaged" in refusal(joined[:-9])
    assert "cut short or damaged" in refusal(joined + b"more")
    Path("stacks").write_bytes(joined + bytes(512))
    mcuperf("import", "stacks")
    assert column(report()) == {"b": 1, "c": 5}


def test_a_bad_folded_line_is_named_and_names_need_no_image():
    assert "line 4: 'main;h'" in refusal("main;f 1\nmain;g 2\nmain 3\nmain;h")
    assert "line 3" in refusal("main;f 1\nmain;g 2\nmain;h 0.5\n")
    assert "offset 900" in refusal("main;f 1\n" * 100 + "\0")
    said = mcuperf("import", "-", assemble(function("f", 2)), input="[incomplete];add 2\nf 1\n")
    assert "not used" in said.stderr
    assert (report()["incomplete"], report()["warnings"]) == (2, [])
    assert "addresses" in complaint("place", "--budget", "1K")
    mcuperf("view", "-o", "page.html")


def printbuf(*stacks, before=""):
    words = [word for stack in stacks for word in (len(stack), *stack)]
    return [f"{before}Perf buf length {len(words)}", *(f"{before}{word:016x}" for word in words)]


@pytest.fixture
def zephyr():
    return assemble_for(243, function("leaf", 8, "nop; nop") + function("middle", 8, "nop; nop") +
                        function("thread", 8, "nop; nop") + function("after", 8, "nop; nop"))


@pytest.mark.parametrize("before", ["", "[12:00:01.250] \x1b[1;32m"])
def test_zephyrs_dump_is_found_in_a_terminals_log(zephyr, before):
    # A thread's last call returns to the function after it. The link register comes second.
    lines = printbuf([0x1004, 0x100C, 0x100C, 0x1018, 0], [0x100C, 0x100A, 0x1018, 0xAAAAAAAA],
                     before=before)
    lines.insert(4, "[00:00:02.000,000] <inf> app: 12 packets")
    log = ["uart:~$ perf record 200 99", "uart:~$ perf printbuf", *lines, "uart:~$ perf printbuf",
           *printbuf([0x1004, 0x100C, 0x1018]), "uart:~$ "]
    mcuperf("import", "-", zephyr, input="\r\n".join(log))
    assert export("folded")[0].read_text() == "thread;middle 1\nthread;middle;leaf 2\n"


@pytest.mark.parametrize("machine", [183, 243], ids=["AArch64", "RISC-V"])
def test_zephyrs_spare_link_register_is_no_caller_and_a_full_buffer_is_said(machine):
    elf = assemble_for(machine, function("leaf", 8, "nop; nop") + function("thread", 8, "nop; nop"))
    lines = printbuf([0x1004, 0x100C, 0x100C], [0x1004, 0x1004, 0x100C], [0x100C, 0x100C])
    said = mcuperf("import", "-", elf, input="\n".join(["Perf buf overflow!", *lines])).stderr
    assert export("folded")[0].read_text() == "thread 1\nthread;leaf 2\n"
    assert "only of the start" in said


def test_a_zephyr_dump_that_lacks_words_is_refused(zephyr):
    lines = printbuf([0x1004, 0x100C], [0x1004, 0x100C])
    assert "line 6: the dump that line 1 opens has only 5 of its 6" in refusal(
        "\n".join(lines[:-1]), zephyr)
    assert "line 5: " in refusal("\n".join(lines[:2] + lines[3:]), zephyr)


def test_what_is_no_profile_is_named(zephyr):
    assert "is an image" in complaint("import", zephyr, status=2)
    assert "--format swo" in refusal(bytes(range(256)))
    assert "no samples" in refusal("")
    mcuperf("import", "-", input="f 1\n")
    assert "recording already" in refusal(Path("mcuperf.data").read_bytes())
    for flag in (["-e", "x"], ["--format", "folded", "--radix", "hex"]):
        assert "not for" in complaint("import", "-", *flag, input="f 1\n", status=2)
