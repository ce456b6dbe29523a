"""What an image's symbol table and line rows say, read with pyelftools and none of mcuperf."""

import bisect
import io
import re
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterator

from elftools.dwarf.dwarfinfo import DebugSectionDescriptor, DwarfConfig, DWARFInfo
from elftools.elf.elffile import ELFFile

LABEL = re.compile(r"\$|\.|\?\?|C\$\$|$")
CLONE = re.compile(r"([.$](isra|part|constprop|cold|lto_priv|llvm|\d+))+$")


@dataclass
class Symbol:
    address: int
    size: int
    name: str
    is_function: bool
    is_local: bool
    section_end: int


@dataclass
class Truth:
    functions: dict[int, set[str]] = field(default_factory=dict)  # any of an address's aliases
    lines: dict[int, set[tuple[str, int]]] = field(default_factory=dict)  # file's name, and line


def stem(name: str) -> str:
    return CLONE.sub("", name)


def read_elf(path: Path) -> tuple[list[Symbol], Any, int]:
    """Gives the symbols in code, the DWARF or None, and the step between instructions."""
    elf = ELFFile(io.BytesIO(path.read_bytes()))
    machine = elf["e_machine"]
    sections = list(elf.iter_sections())
    symbols = []
    for symbol in elf.get_section_by_name(".symtab").iter_symbols():
        index, kind = symbol["st_shndx"], symbol["st_info"]["type"]
        if isinstance(index, int) and sections[index]["sh_flags"] & 4 and kind != "STT_SECTION":
            size = sections[index]["sh_size"] // (2 if machine == "EM_TI_C2000" else 1)
            thumb = kind == "STT_FUNC" and machine == "EM_ARM"
            symbols.append(Symbol(symbol["st_value"] & ~int(thumb), symbol["st_size"], symbol.name,
                                  kind == "STT_FUNC", symbol["st_info"]["bind"] == "STB_LOCAL"
                                  and kind != "STT_OBJECT", sections[index]["sh_addr"] + size))
    dwarf = elf.get_dwarf_info() if elf.get_section_by_name(".debug_line") else None
    return symbols, dwarf, 2 if machine in ("EM_ARM", "EM_RISCV") else 1


def read_coff(path: Path) -> tuple[list[Symbol], Any, int]:
    data = path.read_bytes()
    _, section_count, _, symbols_at, symbol_count, optional = struct.unpack_from("<HHIIIH", data)

    def name_at(offset: int) -> str:
        zero, index = struct.unpack_from("<II", data, offset)
        start = symbols_at + 18 * symbol_count + index
        text = data[offset:offset + 8] if zero else data[start:start + 256]
        return text.split(b"\0")[0].decode()

    ends, debug = {}, {}
    for number, at in enumerate(range(22 + optional, 22 + optional + 48 * section_count, 48), 1):
        _, address, size, offset, *_, flags = struct.unpack_from("<9I", data, at + 8)
        if flags & 0x20:
            ends[number] = address + size
        debug[name_at(at)] = DebugSectionDescriptor(io.BytesIO(data[offset:offset + size]),
                                                    name_at(at), offset, size, 0)
    symbols, at = [], symbols_at
    while at < symbols_at + 18 * symbol_count:
        value, number, _, storage, extra = struct.unpack_from("<IhHBB", data, at + 8)
        if number in ends and not extra:
            symbols.append(Symbol(value, 0, name_at(at).removeprefix("_"), True, storage != 2,
                                  ends[number]))
        at += 18 * (1 + extra)
    wanted = DWARFInfo.__init__.__code__.co_varnames[2:DWARFInfo.__init__.__code__.co_argcount]
    return symbols, DWARFInfo(DwarfConfig(True, "C28x", 4),
                              *(debug.get("." + name.removesuffix("_sec")) for name in wanted)), 1


def function_starts(dwarf: Any) -> set[int]:
    return {entry.attributes["DW_AT_low_pc"].value for unit in dwarf.iter_CUs()
            for entry in unit.iter_DIEs()
            if entry.tag == "DW_TAG_subprogram" and "DW_AT_low_pc" in entry.attributes}


def functions_of(symbols: list[Symbol], step: int) -> dict[int, set[str]]:
    """A function without a size reaches to the next symbol that is not a local label."""
    named = [symbol for symbol in symbols if not LABEL.match(symbol.name)]
    bounds = sorted(symbol.address for symbol in named if symbol.is_function or not symbol.is_local)
    aliases: dict[int, list[Symbol]] = {}
    for symbol in named:
        if symbol.is_function:
            aliases.setdefault(symbol.address, []).append(symbol)
    functions = {}
    for start, group in sorted(aliases.items()):
        following = bounds[bisect.bisect_right(bounds, start):][:1]
        size = max(symbol.size for symbol in group)
        end = start + size if size else min([group[0].section_end, *following])
        functions.update(dict.fromkeys(range(start, end, step), {stem(s.name) for s in group}))
    return functions


def sequences_of(dwarf: Any) -> Iterator[list[tuple[int, str, int]]]:
    for unit in dwarf.iter_CUs():
        program = dwarf.line_program_for_CU(unit)
        if program is None:
            continue
        names = [re.split(r"[/\\]", entry.name.decode(errors="replace"))[-1]
                 for entry in program["file_entry"]]
        rows = []
        for state in (entry.state for entry in program.get_entries() if entry.state):
            number = state.file - (program["version"] < 5)
            rows.append((state.address, names[number] if number < len(names) else "", state.line))
            if state.end_sequence:
                yield rows
                rows = []


def read_truth(path: Path) -> Truth:
    symbols, dwarf, step = (read_elf if path.read_bytes()[:4] == b"\x7fELF" else read_coff)(path)
    if dwarf and any(symbol.name.startswith("$C$") for symbol in symbols):
        # TI's assembler types each label as a function. Its DWARF says which ones are.
        starts = function_starts(dwarf)
        symbols = [symbol for symbol in symbols if not symbol.is_local or symbol.address in starts]
    truth = Truth(functions_of(symbols, step))
    for rows in sequences_of(dwarf) if dwarf else []:
        if rows[0][0] == 0:
            continue  # the linker removed this code, or there is no telling
        for (start, name, line), (end, _, _) in zip(rows, rows[1:]):
            for address in range(start, end):
                if line and address in truth.functions:
                    truth.lines.setdefault(address, set()).add((name, line))
    return truth
