"""The emulated RISC-V boards."""

from pathlib import Path

from toolchain import Board, Family, output_of

PICOLIBC = Path("/usr/lib/picolibc/riscv64-unknown-elf")


class RiscV(Family):
    port = "riscv"
    tools = "riscv64-unknown-elf-"
    qemu = "qemu-system-riscv32"
    code = "riscv"
    startup = ["boards/riscv_startup.c"]
    library_glue = ["bench/picolibc.c"]
    link_script = "boards/riscv_virt.ld"
    roles = {"Reset_Handler": "reset", "timer_vector": "sampler", "alarm_vector": "drain",
             "mcuperf_start": "start", "mcuperf_stop": "stop",
             "(exception|software)_vector": "handler"}

    def compiler(self, board: Board, clang: bool) -> list[str]:
        # GCC finds no library for an -march that names Zicsr, which was part of I in version 2.2.
        driver = (["clang", "--target=riscv32-unknown-elf"] if clang
                  else [f"{self.tools}gcc", "-misa-spec=2.2"])
        return [*driver, *board.cpu.split(), "-ftls-model=local-exec",
                "-isystem", str(PICOLIBC / "include"), "-DBOARD_HZ=10000000U",
                "-DBOARD_HANDLER=__attribute__((interrupt))"]

    def libraries(self, board: Board, clang: bool) -> list[str]:
        gcc = self.compiler(board, False)
        folder = PICOLIBC / "lib" / output_of(*gcc, "-print-multi-directory").strip()
        # LLD 14 cannot relax, which those libraries need.
        linker = [f"--ld-path={output_of(*gcc, '-print-prog-name=ld').strip()}",
                  "-Wl,-melf32lriscv"] if clang else []
        return [*linker, "-nostdlib", "-Wl,--no-warn-rwx-segments,-z,noexecstack",
                "-Wl,--start-group", str(folder / "libc.a"),
                output_of(*gcc, "-print-libgcc-file-name").strip(), "-Wl,--end-group"]


FAMILY = RiscV()


def virt(isa: str, abi: str = "ilp32", harts: int = 1) -> Board:
    """The vectors are jumps, so a handler in RAM must be within a megabyte of them."""
    return Board(FAMILY, f"-M virt -bios none -smp {harts}", f"-march={isa} -mabi={abi}",
                 "riscv_virt.c", flash=0x80000000, ram=0x800F0000)


BOARDS = {"rv32": virt("rv32imac")}
