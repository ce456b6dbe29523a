"""record --tasks: which task or interrupt runs, with no change to the firmware."""

import struct
from pathlib import Path

import pytest
from emulator import output_of
from fixtures import assemble, function
from probe_sim import Step, write_memory, write_script
from probes import record, refusal
from support import FIRMWARE, report

ESCAPED = "\\x1b[2Jidle"


class Kernel:
    """Its image and memory, each core's pointer, and its three tasks."""

    def __init__(self, *flags):
        self.elf = Path("kernel.elf")
        output_of("arm-none-eabi-gcc", "-mcpu=cortex-m3", "-g", "-nostdlib", "-Wl,-e,work",
                  "-Ttext=0x1000", "-Tdata=0x20000000", *flags,
                  FIRMWARE / "kernels.c", "-o", self.elf)
        self.memory = write_memory(self.elf, Path())
        lines = map(str.split, output_of("arm-none-eabi-nm", self.elf).splitlines())
        at = {name: int(address, 16) - min(self.memory) for address, _, name in lines}
        flash = self.memory[min(self.memory)].read_bytes()
        self.currents = struct.unpack_from("<2I", flash, at["currents"])
        self.tasks = struct.unpack_from("<3I", flash, at["tasks"])

    def runs(self, task, microseconds, core=0, **more):
        return Step(microseconds, pc=0x1000, writes={self.currents[core]: self.tasks[task]}, **more)

    def record(self, *steps, flags=(), **settings):
        return record(self.elf, "--tasks", "-d", "1s", *flags, memory=self.memory,
                      trace=write_script(Path("script"), steps), **settings)


def contexts(by="context"):
    return {row["name"]: row["self_percent"] for row in report("--by", by)["rows"]
            if "[changing]" not in row["name"]}


@pytest.mark.parametrize("flags", [[], ["-DPADDING=200", "-gdwarf-2"], ["-DZEPHYR"],
                                   ["-DZEPHYR", "-DPADDING=8", "-gdwarf-4"]])
def test_tasks_and_interrupts_have_their_names_and_shares(flags):
    kernel = Kernel(*flags)
    kernel.record(kernel.runs(0, 10000), kernel.runs(1, 20000), kernel.runs(2, 12000),
                  kernel.runs(2, 8000, exception=15))
    assert contexts() == pytest.approx({"main": 20, "sensor": 40, ESCAPED: 24, "SysTick": 16},
                                       abs=1)


def test_a_risc_v_has_its_tasks():
    kernel = Kernel()
    kernel.record(kernel.runs(0, 5000), kernel.runs(1, 15000), flags=["--force"],
                  probe="esp-usb-jtag", chip="esp32c3")
    assert contexts() == pytest.approx({"main": 25, "sensor": 75}, abs=1)


@pytest.mark.parametrize("flags", [[], ["-DZEPHYR"]])
def test_each_core_has_its_own_task(flags):
    kernel = Kernel("-DCORES=2", *flags)
    kernel.record(kernel.runs(0, 1000), chip="rp2040",
                  trace1=write_script(Path("other"), [kernel.runs(1, 1000, core=1)]))
    assert contexts("core,context") == {"core 0 main": pytest.approx(50, abs=1),
                                        "core 1 sensor": pytest.approx(50, abs=1)}


def test_a_kernel_for_one_core_gives_the_other_no_task():
    kernel = Kernel()
    assert "Core 1 gets none" in kernel.record(kernel.runs(0, 1000), chip="rp2350").said
    assert set(contexts("core,context")) == {"core 0 main", "core 1 thread"}


def test_a_sample_near_a_switch_is_never_given_to_the_wrong_task():
    kernel = Kernel()
    kernel.record(*(Step(311, pc=0x1000 + 2 * i, writes={kernel.currents[0]: kernel.tasks[i]})
                    for i in (0, 1)))
    pairs = {name[:name.index("0x") + 10] for name in contexts("context,address")}
    assert pairs == {"main 0x00001000", "sensor 0x00001002"}


def test_a_task_that_takes_anothers_place_gets_its_own_name():
    kernel = Kernel("-DPADDING=4")
    name = kernel.tasks[0] + 8
    kernel.record(kernel.runs(0, 900_000), Step(9e6, writes={name: int.from_bytes(b"\0wen")}),
                  flags=["-d", "2s"])
    assert contexts() == pytest.approx({"main": 50, "new": 50}, abs=6)


def test_halting_has_tasks_too():
    kernel = Kernel()
    kernel.record(kernel.runs(1, 1000), flags=["--method", "halt"])
    assert contexts() == {"sensor": 100}


@pytest.mark.parametrize("flags", [["-g0"], ["-DZEPHYR", "-DNAMELESS"]])
def test_tasks_with_no_names_go_by_their_addresses(flags):
    kernel = Kernel(*flags)
    assert "go by their addresses" in kernel.record(kernel.runs(1, 1000)).said
    assert contexts() == {f"task {kernel.tasks[1]:#010x}": 100}


def test_firmware_with_no_kernel_has_its_interrupts():
    elf = assemble(function("main", 4))
    said = record(elf, "--tasks", "-d", "500ms", memory=write_memory(Path(elf), Path()),
                  trace=write_script(Path("script"), [Step(9000), Step(3000, exception=21)])).said
    assert "only interrupts" in said
    assert contexts() == pytest.approx({"thread": 75, "IRQ 5": 25}, abs=1.5)


def test_an_xtensa_points_to_the_agent():
    assert "Only the agent" in refusal(Kernel().elf, "--tasks", "--force", probe="esp-usb-jtag",
                                       chip="esp32s3")
