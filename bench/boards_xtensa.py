"""The emulated Xtensa boards. Both are QEMU's DE212, an LX6 like the ESP32's core, and both run
code from the ESP8266's compiler."""

from pathlib import Path

from toolchain import ROOT, Board, Family, output_of

FLASH = 0x61000000
RESET = FLASH + 0x400  # behind the vectors


class Xtensa(Family):
    port = "xtensa"
    tools = "xtensa-lx106-elf-"
    qemu = "qemu-system-xtensa"
    code = "xtensa"
    startup = ["boards/xtensa_vectors.S", "boards/xtensa_arithmetic.c"]
    library_glue = ["bench/picolibc.c"]
    link_script = "boards/xtensa_link.ld"
    untyped = ["__memcpy_aux", "__memset_aux"]
    roles = {"Reset_Handler": "reset", "TIMER_IRQHandler": "sampler", "alarm_entry": "drain",
             "mcuperf_start": "start", "mcuperf_stop": "stop", "Tick_Handler": "handler",
             r"vector_\w+": "unseen"}

    def compiler(self, board: Board, clang: bool) -> list[str]:
        if clang:
            raise ValueError("Debian's Clang has no Xtensa target; leave CC unset")
        return [f"{self.tools}gcc", *board.cpu.split(), f"-Wa,{ROOT}/boards/xtensa_opcodes.s",
                "-isystem", "/usr/lib/xtensa-lx106-elf/include", "-DBOARD_HZ=40000000U"]

    def compile(self, command: list[str], source: Path, output: Path) -> None:
        """A library must not be turned into calls of itself, or wait for the link to be built."""
        is_library = source.name.startswith(("xtensa_libc", "xtensa_arithmetic"))
        flags = ["-O2", "-fno-lto", "-ffreestanding", "-ffunction-sections"] if is_library else []
        output_of(*command, *flags, "-c", source, "-o", output)

    def libraries(self, board: Board, clang: bool) -> list[str]:
        return ["-nostdlib", "-Wl,--no-warn-rwx-segments", "-L/usr/lib/xtensa-lx106-elf/lib",
                "-Wl,--start-group", "-lc", "-lgcc", "-Wl,--end-group"]


class Windowed(Xtensa):
    """Debian's libraries are all call0, so this has a small one of its own."""

    startup = [*Xtensa.startup, "boards/xtensa_libc_setjmp.S",
               *(f"boards/xtensa_libc_{part}.c" for part in ("math", "stdio", "stdlib", "string"))]

    def libraries(self, board: Board, clang: bool) -> list[str]:
        # The linker cannot relax opcodes that it does not know. A program may have its own malloc.
        return ["-nostdlib", "-Wl,--no-warn-rwx-segments,--no-relax,--gc-sections,-z,muldefs"]


def board(family: Xtensa, flags: str, core: str = "de212") -> Board:
    return Board(family, f"-M sim -cpu {core} -device loader,addr={RESET:#x},cpu-num=0", flags,
                 "xtensa_sim.c", flash=FLASH, ram=0x60000000)


CALL0, WINDOWED = Xtensa(), Windowed()
BOARDS = {
    "xtensa-call0": board(CALL0, "-mabi=call0 -DMCUPERF_XTENSA_LEVEL=3"),
    # Spilling the windows delays a sample by up to 100 instructions.
    "xtensa-windowed": board(WINDOWED, "-mabi=windowed -DBOARD_LATE_TICKS=200"),
}
# The ESP8266's own core. It has one timer and one level, so its link must never be busy.
LX106 = board(CALL0, "-mabi=call0 -DBOARD_LX106", "lx106")
