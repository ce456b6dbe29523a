"""What `make fuzz` runs: for each parser its seeds, and the commands that read them.

With SECONDS_EACH set, each goes on for that long, and keeps what it finds in build/fuzz/corpus.
"""

import ctypes
import gzip
import os
import shutil
import struct
import subprocess
from pathlib import Path

import gdb_mocks
import gdb_servers
import openocd_server
import pytest
import swo_streams
from emulator import BOARDS, BUILD, output_of
from fixtures import assemble_for, function, link_for
from linux_boards import ARM64, ARMHF, NATIVE, boot, build, recorder
from probe_sim import Simulation
from probes import flags_for
from support import mcuperf
from test_coff import c28x  # noqa: F401
from test_import import printbuf
from test_lists import SAMPLES

SECONDS = int(os.environ.get("SECONDS_EACH", 0))
SEED_BYTES = 3000
VIEWS = ["report --tree --inline", "report --by context,line --format json", "timeline",
         "export --format perfetto -o out"]
MORE_VIEWS = {"zones": ["report --zones", "report --frames"],
              "calls": ["export --format gmon -o out"], "stacks": []}
LOOK_UP = "addr2line -f -i -C -e input 0 0x10 0x40 0x1004 0x8002 0x8020 0x8000100 0x800a01a"


def run_fuzzer(arguments, commands, environment, **settings):
    result = subprocess.run(
        [BUILD / "fuzz/fuzz", *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True,
        env={**environment, **settings,
             "FUZZ_COMMANDS": "\n".join(f"mcuperf {command}" for command in commands)},
        errors="replace")
    assert result.returncode == 0, result.stderr[-6000:]
    return result.stderr


def fuzz(request, seeds, *commands, seal="", environment=os.environ):
    Path("seeds").mkdir()
    for number, seed in enumerate(seeds):
        Path(f"seeds/{number}").write_bytes(seed.encode() if isinstance(seed, str) else seed)
    run_fuzzer(["seeds/0"], commands, environment, FUZZ_SEAL=seal, FUZZ_MUST_WORK="1")
    corpus = BUILD / "fuzz/corpus" / request.node.name if SECONDS else Path("corpus")
    corpus.mkdir(parents=True, exist_ok=True)
    said = run_fuzzer(
        [corpus, "seeds", "-close_fd_mask=3", "-timeout=60", "-rss_limit_mb=2000",
         f"-artifact_prefix={BUILD}/fuzz/{request.node.name}-",
         *([f"-max_total_time={SECONDS}"] if SECONDS else ["-seed=1", "-runs=100"])],
        commands, environment, FUZZ_SEAL=seal)
    print(request.node.name, *(line for line in said.splitlines() if "DONE" in line))


def tap(command, environment=os.environ):
    """The replies that it gets. A search for leaks would run it twice."""
    Path("empty").touch()
    run_fuzzer(["-detect_leaks=0", "empty"], [command], environment,
               FUZZ_TAP="tapped", FUZZ_MUST_WORK="1")
    return Path("tapped").read_bytes()


def take(out):
    """Copies the firmware, and gives the start of its stream, which is also recorded."""
    shutil.copy(out / "firmware.elf", ".")
    Path("stream").write_bytes((out / "stream.bin").read_bytes()[:SEED_BYTES])
    mcuperf("record", "firmware.elf", "--no-embed", "--from", "file:stream", "-o", "seed.data")
    return Path("stream").read_bytes()


@pytest.fixture(params=MORE_VIEWS)
def scene(request, run):
    """A stream, and the commands that show what it has."""
    out = {"stacks": lambda: run("calls.c", "-DROUNDS=1000"),
           "zones": lambda: run("zones.c", "-DFRAMES",
                                extras=("zones", "zones_hot", "events", "outbox")),
           "calls": lambda: run("counted.c", "-pg", extras=("calls", "calls_hooks", "outbox"))}
    return take(out[request.param]()), MORE_VIEWS[request.param] + VIEWS


def records_of(recording):
    data, at, records = Path(recording).read_bytes(), 12, b""
    while at < len(data):
        packed, size = struct.unpack_from("<II", data, at + 4)
        unpacked = ctypes.create_string_buffer(size)
        ctypes.CDLL("libzstd.so.1").ZSTD_decompress(unpacked, size, data[at + 16:], packed)
        records, at = records + unpacked.raw, at + 16 + packed
    return records


def test_agent_stream(request, scene):
    stream, views = scene
    fuzz(request, [stream], "record firmware.elf --force --no-embed --from file:input", *views,
         seal="agent")


def test_recording(request, scene):
    fuzz(request, [records_of("seed.data")], *(f"{view} -i input" for view in scene[1]),
         seal="recording")


def test_linux_stream(request, busy):
    output_of(recorder(NATIVE), "-g", "--no-kallsyms", "-e", "page-faults", "-o", "stream", "--",
              busy / "board/busy", 50)
    fuzz(request, [Path("stream").read_bytes()],
         f"record --method recorder --from file:input {busy}/desk/busy {busy}/desk/libbusy.so",
         *VIEWS, "stat -i mcuperf.data", seal="linux")


@pytest.mark.parametrize("board", ["cortex-m3", "arm-fiq", "rv32", "xtensa-windowed"])
def test_unwinder(request, run, board):
    take(run("calls.c", "-DROUNDS=1000", board))
    output_of("llvm-objcopy", "-g", "--keep-section=.debug_frame", "firmware.elf", "seed")
    fuzz(request, [Path("seed").read_bytes()], "report -i seed.data --force --image input")


@pytest.mark.parametrize("machine", [ARM64, ARMHF], ids=lambda machine: machine.debian)
def test_linux_unwinder(request, machine):
    build(machine, Path("desk").resolve(), Path("root").resolve(), "-funwind-tables")
    Path("stream").write_bytes(boot(machine, Path("root").resolve(), [
        "/recorder -g -o /dev/ttyAMA0 --no-kallsyms -- /busy 60"])[0])
    fuzz(request, [Path("desk/busy").read_bytes()],
         "record --from file:stream input desk/libbusy.so")


def test_gdb_replies(request, endless):
    command = "record --method halt -F 20 -d 300ms --from gdb:127.0.0.1:{}".format
    seeds = []
    for board in ("cortex-m3", "rv32", "arm-fiq"):
        with gdb_servers.qemu(endless(BOARDS[board]), BOARDS[board]) as server:
            seeds.append(tap(command(server.port)))
    for mock in (gdb_mocks.BlackMagic, gdb_mocks.PyOcd, gdb_mocks.JLink, gdb_mocks.ProbeRs):
        with gdb_mocks.on_tcp(mock()) as source:
            seeds.append(tap(command(source.split(":")[-1])))
    fuzz(request, seeds, command(1), seal="gdb")


def test_tcl_replies(request):
    command = "record -d 60ms --from openocd:127.0.0.1:{}".format
    seeds = []
    for probe, chip in [("cmsis-dap", "cortex-m4"), ("cmsis-dap", "cortex-a9"),
                        ("esp-usb-jtag", "esp32s3"), ("esp-usb-jtag", "esp32c3")]:
        with openocd_server.serve(Simulation(probe, chip)) as server:
            seeds.append(tap(command(server.tcl_port)))
    fuzz(request, seeds, command(1))


@pytest.mark.parametrize("probe, chips", [
    ("cmsis-dap", ["cortex-m4", "rp2040", "rp2350", "cortex-a53"]),
    ("esp-usb-jtag", ["esp32c3", "esp32c6"]), ("ft2232h", ["esp32s3"])], ids=["dap", "esp", "ftdi"])
def test_probe_replies(request, probe, chips):
    simulations = [Simulation(probe, chip, clock="real") for chip in chips]
    command = " ".join(["record -F 200 -d 20ms", *flags_for(simulations[0])])
    fuzz(request, [tap(command, each.environment()) for each in simulations], command,
         environment=simulations[0].environment())


def test_elf(request):
    fuzz(request, [Path(link_for(target, f"-gdwarf-{version}")).read_bytes()
                   for target, version in [("thumbv7m", 3), ("riscv32", 4), ("aarch64_be", 5)]],
         LOOK_UP)


def test_elf_copied_for_gprof(request, run):
    take(run("calls.c", "-DROUNDS=1000"))
    output_of("llvm-objcopy", "-g", "firmware.elf", "seed")
    fuzz(request, [Path("seed").read_bytes()],
         "export --format gmon -i seed.data --force --image input -o gmon --gprof-elf /dev/null")


def test_coff(request, c28x):  # noqa: F811
    fuzz(request, [Path(c28x).read_bytes()], LOOK_UP)


def test_symbol_lists(request):
    fuzz(request, [text for text, _ in SAMPLES.values()], LOOK_UP)


def test_swo(request):
    packets = (swo_streams.stamp(0xC0, 1000, 2) + swo_streams.samples(range(0x100, 0x140, 4))
               + swo_streams.exception(1, 15) + swo_streams.stamp(0xC0, 1000, 2)
               + swo_streams.text(b"text\n"))
    fuzz(request, [packets * 4, swo_streams.framed([(1, packets * 4)])],
         "import --format swo --trace-clock 1000000 input", *VIEWS)


@pytest.mark.parametrize("kind", ["gmon", "callgrind", "pprof", "speedscope", "folded", "csv"])
def test_import_of_what_we_export(request, run, kind):
    take(run("calls.c", "-DROUNDS=1000"))
    mcuperf("export", "-i", "seed.data", "--format", kind, "-o", "seed")
    seed = Path("seed").read_bytes()
    plain = gzip.decompress(seed) if kind == "pprof" else seed
    fuzz(request, [plain, gzip.compress(plain[:100]) + gzip.compress(plain[100:])],
         "import input --no-embed" + " firmware.elf" * (kind in ("gmon", "csv")), *VIEWS[:2])


def test_import_of_perf_script(request, busy):
    output_of("perf", "record", "-qgN", "-e", "cpu-clock", "-F", 200, "-o", "perf.data",
              busy / "desk/busy", 100)
    fuzz(request, [output_of("perf", "script", "-i", "perf.data", *flags)
                   for flags in ([], ["-G"])],
         "import --format perf input", *VIEWS)


def test_import_of_lists(request):
    elf = assemble_for(243, function("leaf", 8, "nop; nop") + function("thread", 8, "nop; nop"))
    fuzz(request, ['\ufeff"time [ms]"\t"PC"\n0,5\t0x1004\n1,5\t0x1008\n',
                   "0x1004\n0x100c\n", "Title\r\naddress;count\r\n1004h;3\r\n100Ch;5\r\n",
                   "\n".join(printbuf([0x1004, 0x100C, 0x100C], [0x100C, 0x100A]))],
         f"import input {elf} --no-embed", *VIEWS)
