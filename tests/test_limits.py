"""Past a limit, the refusal is clear, and comes within 1 GB and 10 s of the processor's time."""

import os
import re
import resource
import struct
import subprocess
import zlib
from pathlib import Path

import emulator
import formats as f
import pytest
from probe_sim import Simulation
from support import FIRMWARE, column, complaint, is_sanitized, mcuperf, report
from views import symbol_list


def cap():
    if not is_sanitized():  # AddressSanitizer reserves terabytes, and is slower
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def refusal(*arguments, **options):
    said = complaint(*arguments, preexec_fn=cap, **options)
    assert not Path("mcuperf.data").exists()
    return said


def stack(depth):
    Path("stack").write_text(";".join(f"f{i}" for i in range(depth)) + " 1\n")
    return "stack"


def test_an_endless_pipe():
    assert "over 500 MB, which is too much for a pipe" in refusal("import", "/dev/zero")


def test_a_file_that_unpacks_to_gigabytes():
    packer = zlib.compressobj(1, wbits=31)
    head, block = (packer.compress(b"a;b 1\n" * 1000000) + packer.flush(zlib.Z_FULL_FLUSH)
                   for _ in range(2))
    Path("huge.gz").write_bytes(head + block * 500)
    assert "unpacks to over 500 MB" in refusal("import", "huge.gz")


@pytest.mark.parametrize("depth", [4097, 1000000])
def test_too_deep_a_stack(depth):
    assert f"a stack of {depth} frames, and the most is 4096" in refusal("import", stack(depth))


@pytest.mark.parametrize("view", ["report --tree", "report --callers f4095", "view -o page.html",
                                  "export --format callgrind", "export --format pprof -o out"])
def test_the_deepest_stack_is_shown(view):
    mcuperf("import", stack(4096))
    assert len(column(report(), "total")) == 4096
    mcuperf(*view.split(), preexec_fn=cap)


def test_json_that_nests_without_end():
    Path("deep.json").write_text('{"profiles":' + "[" * 1000000)
    assert "maximum parsing depth" in refusal("import", "--format", "speedscope", "deep.json")


@pytest.mark.parametrize("flags, limit", [
    ("--from local -F 100001", "100,?000"), ("--from local --stack-size 61K", "61440"),
    ("--method halt --stack-size 65K", "65536")])
def test_options(calls, flags, limit):
    said = refusal("record", "-g", calls / "firmware.elf", *flags.split(), status=2)
    assert re.search(limit, said)


def test_the_viewer_says_that_it_leaves_tracks_out():
    counters = range(1, 514)
    Path("mcuperf.data").write_bytes(f.recording(
        f.chunk(f.opening_records(), *(f.counter_record(i, f"c{i}") for i in counters),
                f.reading_record(1000, 1000, dict.fromkeys(counters, 1))),
        f.sample_chunk(500, 0x1000)))
    assert "only the first 512 tracks" in mcuperf("view", "-o", "page.html").stderr


def test_gaps_do_not_cost_time_for_each_task_that_has_ended():
    runs, gap, tasks = 0, 8, 100000
    events = [(kind, task) for task in range(1, tasks + 1) for kind in (runs, gap)]
    Path("mcuperf.data").write_bytes(f.recording(f.chunk(f.opening_records()), *(
        f.chunk(*(f.schedule_record(i, kind, i % (1 << 14), task)
                  for i, (kind, task) in enumerate(events[at:at + 5000], at)))
        for at in range(0, len(events), 5000))))
    assert mcuperf("report", "--waiting", "--format", "csv",
                   preexec_fn=cap).stdout.count("\n") == 1 + tasks


def write(*records):
    Path("mcuperf.data").write_bytes(f.recording(f.chunk(f.opening_records(), *records),
                                                 f.chunk(f.record(0, b""))))


def sparse(path, size):
    Path(path).touch()
    os.truncate(path, size)
    return path


@pytest.mark.parametrize("command", ["record --from file:stack", "import stack"])
def test_an_image_too_large_to_embed(command):
    stack(1)
    assert "huge.bin has over 1 GB" in refusal(*command.split(),
                                               sparse("huge.bin", 5 << 30) + "@0x1000")


def test_a_source_too_large_to_show(run):
    Path("moved").mkdir()
    sparse("moved/phases.c", 5 << 30)
    recording = run("phases.c", extras=("power",)) / "mcuperf.data"
    assert "has over 64 MB" in mcuperf("annotate", "early", "-i", recording, "--source-map",
                                       f"{FIRMWARE}=moved", preexec_fn=cap).stdout


def test_the_search_for_sources_gives_up(run):
    recording = run("phases.c", f"-fdebug-prefix-map={FIRMWARE}=/gone/away",
                    extras=("power",)) / "mcuperf.data"
    Path("far/away").mkdir(parents=True)
    Path("far/away/phases.c").write_text((FIRMWARE / "phases.c").read_text())
    assert "a half" in mcuperf("annotate", "early", "-i", recording).stdout
    for number in range(100000):
        os.mknod(f"far/{number}")
    assert "is missing. --source-map" in mcuperf("annotate", "early", "-i", recording,
                                                 preexec_fn=cap).stdout


def test_lines_before_a_list():
    Path("list").write_text("a remark\n" * 21 + "0x1000\n")
    assert re.search(r"line 21: .*start with 20 other lines",
                     refusal("import", "list", symbol_list(["f"])), re.DOTALL)
    Path("list").write_text("a remark\n" * 20 + "0x1000\n")
    mcuperf("import", "list", symbol_list(["f"]))
    assert column(report()) == {"f": 1}


def test_more_cores_than_stat_shows():
    write(f.counter_record(1, "loads"),
          *(f.reading_record(1000, 1000, {1: 7}, core) for core in range(257)))
    assert "there is a core 256, and stat shows at most 256" in complaint(
        "stat", "-i", "mcuperf.data", preexec_fn=cap)


@pytest.mark.parametrize("depth", [32, 33, 200])
@pytest.mark.parametrize("view", ["report --waiting", "export --format perfetto"])
def test_interrupts_that_nest_too_deep(view, depth):
    runs, enter, leave = 0, 5, 6
    events = [(runs, 1), *((enter, 16 + i) for i in range(depth)),
              *((leave, 16 + i) for i in reversed(range(depth)))]
    write(*(f.schedule_record(10 * i, kind, i, subject)
            for i, (kind, subject) in enumerate(events)))
    result = mcuperf(*view.split(), preexec_fn=cap)
    assert ("nest more than 32 deep" in result.stderr) == (depth > 32)
    assert set(re.findall(r"IRQ (\d+)", result.stdout)) == set(map(str, range(32)))


@pytest.mark.parametrize("depth", [256, 257])
def test_zones_that_nest_too_deep(depth):
    begin, end, labels = 0, 1, range(0x100, 0x100 + depth)
    marks = [*((begin, label) for label in labels), *((end, label) for label in labels[::-1])]
    write(*(f.mark_record(10 * i, kind, label, i) for i, (kind, label) in enumerate(marks)))
    assert ("unbalanced" in mcuperf("report", "--zones", preexec_fn=cap).stdout) == (depth > 256)


@pytest.mark.parametrize("others, words", [(1, "chain has 2 TAPs"), (15, "chain has 16 TAPs"),
                                           (16, "No other chip may share its chain")])
def test_other_chips_on_the_jtag_chain(others, words):
    probe = Simulation("ft2232h", "esp32c3", options=[f"other-taps={others}"])
    assert words in refusal("record", "--from", "ftdi:esp-prog", env=probe.environment())


def test_more_events_than_a_probe_counts():
    events = ",".join(f"r{code:x}" for code in range(0x40, 0x40 + 129))
    assert "at most 128 events" in refusal("stat", "-e", events, status=2,
                                           env=Simulation(chip="cortex-a53").environment())


@pytest.mark.parametrize("depth", [126, 127])
def test_a_kernels_chain_that_may_be_cut_is_not_joined_to_the_users_frames(depth):
    hello, thread, sample, in_user, arm64 = 1, 2, 4, 1, 183
    records = (f.varints(hello, 1, 7, 0, arm64, 1, 1, 1000, 0) + b"\0" + f.varints(0, 0) +
               f.varints(thread, 5, 5) + b"app\0app\0" +
               f.varints(sample, 2, 0, 5, depth << 3 | in_user, *[f.zigzag(0x100)] * depth, 0, 0))
    frame = b"\xF6Lnx" + struct.pack("<HB", len(records), 0) + records
    Path("stream").write_bytes(frame + struct.pack("<I", zlib.crc32(frame)))
    said = mcuperf("record", "--from", "file:stream", preexec_fn=cap).stderr
    frames = mcuperf("export", "--format", "folded").stdout.split(";")
    assert ("at most 127 of its own frames" in said) == (depth == 127)
    assert report()["incomplete"] == (depth == 127)
    assert sum("kernel" in frame for frame in frames) == depth
    assert ("[unknown]" in frames) == (depth == 126)


@pytest.mark.parametrize("words", [1 << 22, (1 << 22) + 1])
def test_coverage_too_large_to_keep(words):
    magic, step = f.varints(0x67636461), 1000
    pieces = [b"x.gcda\0" + magic, *(bytes(min(step, left)) for left in range(words - 1, 0, -step))]
    frames = [f.frame(0, b"\x01" + f.step(0), 1, 500, f.restatement())]
    for number, piece in enumerate(pieces):
        body = f.varints(1, 0, 2 * number + (number + 1 == len(pieces))) + piece
        size = len(body) + 9
        frames.append(f.checksummed(
            bytes([0xF7, 0xC8 | size >> 8, size & 0xFF, number % 256, 3 * 4]) + body))
    Path("stream").write_bytes(b"".join(frames))
    mcuperf("record", "--from", "file:stream", preexec_fn=cap)
    fits = words == 1 << 22
    said = mcuperf("export", "--format", "gcda", "-o", "out", status=0 if fits else 1).stderr
    assert Path("out/x.gcda").exists() == fits and ("over 16 MB" in said) != fits


def test_more_cores_than_the_agent_has_room_for():
    board = emulator.BOARDS["cortex-m3"]
    result = subprocess.run([*emulator.compiler(board, False), *board.family.agent_includes(),
                             "-DMCUPERF_CORES=5", "-fsyntax-only",
                             emulator.ROOT / "agent/core/control.c"], capture_output=True)
    assert result.returncode and b"MCUPERF_CORES must be from 1 to 4" in result.stderr


def test_more_modules_than_the_agent_has_room_for(run):
    out = run("many_modules.c", extras=("modules",), record=False)
    assert b"took 8, and one more after an unload" in (out / "stream.bin").read_bytes()


@pytest.mark.parametrize("start, more, flags", [
    (b"main;", b"four", ["--format", "folded"]),
    (b'{"profiles":[', b"[1],", ["--format", "speedscope"])])
def test_running_out_of_memory_is_said_plainly(start, more, flags):
    if is_sanitized():
        pytest.skip("a build with AddressSanitizer cannot run under a cap on memory")
    Path("large").write_bytes(start + more * 50_000_000 + b" 1\n")
    said = complaint("import", "large", *flags,
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (300 << 20,) * 2))
    assert said.startswith("mcuperf: out of memory.") and list(Path().iterdir()) == [Path("large")]
