"""Code that the firmware loads at run time, and overlays."""

import random
from pathlib import Path

import emulator
import judge
import pytest
from support import FIRMWARE, column, mcuperf, report

BOARD = emulator.BOARDS["cortex-m3"]
GCC = [*emulator.compiler(BOARD, False), "-O2", "-g", f"-I{emulator.ROOT}/boards",
       *BOARD.family.agent_includes()]
NAMES = ["alpha", "beta"]
RUN = ("Reset_Handler", "main", "run")
SHARES = {RUN + ("alpha_entry", "alpha_work"): 1 / 6, RUN + ("alpha_entry", "service"): 1 / 12,
          RUN + ("beta_entry", "beta_work"): 1 / 2, RUN + ("beta_entry", "service"): 1 / 4}


def run_loader(script, flags, **options):
    Path("extra.ld").write_text(script)
    settings = emulator.Options(cflags=f"-O2 -g {flags} -Wl,-T,extra.ld", timeout=120, **options)
    settings.harness.append(emulator.ROOT / "agent/extra/modules.c")
    emulator.build(BOARD, Path("."), [FIRMWARE / "loader.c"], settings)
    emulator.run(BOARD, Path("."), settings)


def compile_modules():
    for name in NAMES:
        emulator.output_of(*GCC, f"-DNAME={name}", "-c", FIRMWARE / "module.c", "-o", f"{name}.o")


def run_modules(flags="-DMOVES", **options):
    """Each is linked on its own at 0, where the firmware has code too."""
    compile_modules()
    Path("module.ld").write_text("SECTIONS { .text : { *(.text.entry) *(.text) } }")
    script = ""
    for at, name in enumerate(NAMES):
        link = [*GCC, "-nostdlib", "-T", "module.ld", f"{name}.o"]
        emulator.output_of(*link, f"-Wl,-e,{name}_entry", "-o", f"{name}.elf")
        emulator.output_of(*link, "-r", "-o", f"{name}.llext")
        emulator.output_of("arm-none-eabi-objcopy", "-O", "binary", f"{name}.elf", f"{name}.bin")
        data = "".join(f"BYTE({byte})" for byte in Path(f"{name}.bin").read_bytes())
        script += (f".{name} {0x180000 + 0x1000 * at} : "
                   f"{{ {name}_start = .; {data} {name}_end = .; }}")
    run_loader(f"SECTIONS {{ {script} }}", flags, **options)


def record(*images, stream="stream.bin"):
    mcuperf("record", "firmware.elf", *images, "--from", f"file:{stream}")


def shares():
    stacks = judge.recorded_stacks(Path("mcuperf.data"))
    return {stack: pytest.approx(count / stacks.total(), abs=0.03)
            for stack, count in stacks.items() if count > stacks.total() / 50}


@pytest.mark.parametrize("flags", ["-DMOVES", "-DMOVES -DROUNDS=1000"], ids=["seldom", "often"])
def test_a_sample_is_named_by_what_was_at_its_address_then(flags):
    run_modules(flags)
    record("alpha.elf@module", "beta.elf@module")
    assert shares() == SHARES and report()["warnings"] == []
    assert {name.partition(":")[0] for name in column(report("--by", "line"))} >= {"test_support.h"}
    images = column(report("--by", "image"), "self_percent")
    assert (images["alpha.elf"], images["beta.elf"]) == pytest.approx((100 / 6, 50), abs=3)


def test_an_object_file_serves_and_can_be_given_afterwards():
    run_modules()
    record("alpha.llext@module")
    result = report()
    assert column(result, "self_percent")["[unknown] in module beta"] == pytest.approx(50, abs=2)
    assert "--image beta.elf@module" in result["warnings"][0]
    Path("beta.llext").rename("BETA.o")
    later = column(report("--image", "BETA.o@module"), "total_percent")
    assert (later["alpha_entry"], later["beta_entry"]) == pytest.approx((25, 75), abs=2)


def test_a_file_that_no_module_is_named_after_is_said_to_be_unused():
    run_modules()
    Path("alpha.elf").rename("gamma.elf")
    record("gamma.elf@module", "beta.elf@module")
    assert "gamma.elf was not used" in report()["warnings"][0]


def test_a_file_with_more_code_than_the_module_names_nothing():
    run_modules()
    Path("alpha.elf").write_bytes(Path("firmware.elf").read_bytes())
    record("alpha.elf@module", "beta.elf@module")
    result = report()
    assert "[unknown] in module alpha" in column(result)
    assert "more code than the module alpha" in result["warnings"][0]


@pytest.mark.parametrize("seed", range(3))
def test_lost_frames_never_give_one_modules_name_to_another(seed):
    run_modules("-DROUNDS=4", hz=5000)
    data, chance = bytearray(Path("stream.bin").read_bytes()), random.Random(seed)
    for at in chance.sample(range(500, len(data)), 25):
        data[at] ^= 0x55
    Path("damaged.bin").write_bytes(data)
    record("alpha.elf@module", "beta.elf@module", stream="damaged.bin")
    assert report()["lost"] > 500
    seconds = 0.096 * 4  # a round: 3,000,000 instructions of alpha, and three times that of beta
    stretch = seconds * (1 + report()["own_cost_percent"] / 100)
    for start in (0, stretch, 2 * stretch, 3 * stretch):
        for name, since, until in ("beta", 0.02, 0.22), ("alpha", 0.29, 0.96):
            span = f"{start + since * stretch}s..{start + until * stretch}s"
            rows = column(report("--time", span))
            assert not [row for row in rows if name in row]


def test_a_host_that_joins_late_knows_the_modules_at_once():
    run_modules("-DROUNDS=1")
    Path("late.bin").write_bytes(Path("stream.bin").read_bytes()[300:])
    record("alpha.elf@module", "beta.elf@module", stream="late.bin")
    assert "alpha_work" in column(report()) and report()["warnings"] == []


def test_overlays_are_found_by_the_names_of_their_sections():
    compile_modules()
    script = "SECTIONS { OVERLAY 0x20100000 : AT(0x180000) {"
    script += "".join(f".{name} {{ {name}.o(.text.entry) {name}.o(.text) }}" for name in NAMES)
    script += "}" + "".join(f"{name}_start = LOADADDR(.{name});"
                            f"{name}_end = {name}_start + SIZEOF(.{name});" for name in NAMES)
    run_loader(script + "}", "")
    record()
    assert shares() == SHARES and report()["warnings"] == []
