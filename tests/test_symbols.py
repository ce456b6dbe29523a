"""Which symbol names which address, and how names are shown."""

import re
from pathlib import Path

import pytest
from emulator import output_of
from fixtures import (assemble, assemble_for, code_addresses, function, functions_at, look_up,
                      names_of)
from support import FIRMWARE, column, complaint, mcuperf, report, symbols

PIPELINE = "dsp::a_rather_long_namespace::Pipeline<"


def test_symbols_cover_exactly_their_code():
    elf = assemble(function("sized", 2) + "nop\n" + function("unsized", 0) + function("last", 0))
    assert functions_at([elf], range(0x1000, 0x100E, 2)) == [
        "sized", "??", "unsized", "unsized", "last", "last", "??"]


def test_a_function_stops_at_data_among_the_code():
    elf = assemble(function("unsized", 0) + ".type table, %object\ntable: .word 1\n.size table, 4\n"
                   + function("sized", 2) + ".word 2")
    assert functions_at([elf], [0x1002, 0x1004, 0x1008, 0x100A]) == ["unsized", "??", "sized", "??"]


@pytest.mark.parametrize("first, second", [
    ("zz: .size zz, 4", ".global a\na:"), (".global zz\nzz:", "a:"), ("zz:", ".weak a\na:"),
    ("zz:", "_a:"), ("zz:", "aaa:"), ("zz:", "zzz:")])
def test_one_rule_chooses_among_aliases(first, second):
    other = re.search(r"(\w+):", second)[1]
    elf = assemble(f".type zz, %function\n.type {other}, %function\n{second}\n{first}\nnop\nnop")
    assert functions_at([elf], [0x1002]) == ["zz"]


@pytest.mark.parametrize("label", ["$t.1", "$d.realdata", ".LBB3_1", "??loop_0", "$C$L12",
                                   ".text_3", "C$$EXIT", "$10"])
def test_a_compilers_label_names_nothing_even_if_typed_as_a_function(label):
    elf = assemble(function("real", 0) + function(label, 0), "-Wa,-L", "-Wl,--discard-none")
    assert label in output_of("llvm-readelf", "-sW", elf)
    assert functions_at([elf], [0x1006]) == ["real"]


def test_untyped_assembly_is_named_by_its_entry_points():
    elf = assemble(".global __text_start, vector_a, vector_b, __text_end\n"
                   "__text_start: vector_a: nop\nloop: nop\nvector_b: nop\n__text_end: nop\n"
                   + function("sized", 4, "nop\n.global inside\ninside: nop") + "helper: nop")
    assert functions_at([elf], range(0x1000, 0x100E, 2)) == [
        "vector_a", "vector_a", "vector_b", "??", "sized", "sized", "helper"]


@pytest.mark.parametrize("section, flags", [
    (".flash.text", "ax"), ("text", "ax"), ("ER_IROM1", "ax"), ("P1 ro", "ax"), (".data", "aw")])
def test_code_is_found_in_any_section_at_its_run_address(section, flags):
    Path("link.ld").write_text(f'SECTIONS {{ "{section}" 0x20000000 : AT(0x8000) {{ *(code) }} }}')
    elf = assemble(f'.section code, "{flags}"\n' + function("copied", 4), "-Tlink.ld",
                   "-Wl,--no-warn-rwx-segments")
    assert names_of([elf], [0x20000002, 0x8002], "--by", "function,section") == {
        f"copied {section}": 1, "[unknown] in code memory 0x00xxxxxx [unknown]": 1}


def test_an_untyped_routine_can_be_called_start():
    elf = assemble(function("first", 2) + ".global dma_start\ndma_start: nop")
    assert functions_at([elf], [0x1002]) == ["dma_start"]


def test_overlays_are_not_guessed_at():
    Path("link.ld").write_text("SECTIONS { .text 0x1000 : { *(.text) } OVERLAY 0x8000 : AT(0x2000)"
                               " { .one { *(.one) } .two { *(.two) } } }")
    elf = assemble(function("main", 2) + '.section .one, "ax"\n' + function("one", 4)
                   + '.section .two, "ax"\n' + function("two", 4), "-Tlink.ld")
    assert names_of([elf], [0x1000, 0x8002]) == {
        "main": 1, "[unknown] in code memory 0x00xxxxxx": 1}
    assert "overlays" in report()["warnings"][0]


@pytest.mark.parametrize("flags, names", [
    (["-g"], {"init (/x/a/drv.c)", "init (/x/b/drv.c)"}),
    ([], {"init (0x00001000)", "init (0x00001002)"})])
def test_namesakes_in_files_of_one_name_stay_apart(flags, names):
    for folder in "ab":
        Path(folder).mkdir()
        Path(f"{folder}/drv.c").write_text("__attribute__((used)) static void init(void) {}\n")
    output_of("arm-none-eabi-gcc", "-mthumb", "-Os", *flags, f"-fdebug-prefix-map={Path.cwd()}=/x",
              "-nostdlib", "-Wl,-e,0", "-Ttext=0x1000", "a/drv.c", "b/drv.c", "-o", "two.elf")
    assert set(names_of(["two.elf"], [0x1000, 0x1002])) == names


def test_removed_functions_in_dwarf_do_not_become_symbols():
    Path("dead.c").write_text("volatile int v;\nvoid a(void) { v = 1; }\nvoid b(void) { v = 2; }\n")
    Path("live.c").write_text("volatile int w;\nvoid start(void) {" + " w++;" * 20 + "}\n")
    output_of("gcc", "-O1", "-g", "-fno-asynchronous-unwind-tables", "-c", "dead.c", "live.c")
    output_of("ld.gold", "--gc-sections", "-estart", "-Ttext=0", "dead.o", "live.o", "-o", "g.elf")
    assert set(functions_at(["g.elf"], code_addresses("g.elf", 1))) == {"start"}


def test_clones_count_with_their_function():
    clones = ["work", "work.isra.0", "work.part.1.constprop.2", "work.cold", "work$isra$0",
              "work.llvm.8843"]
    elf = assemble("".join(function(name, 2) for name in [*clones, "work.other"]))
    assert names_of([elf], range(0x1000, 0x100E, 2)) == {"work": 6, "work.other": 1}


@pytest.mark.parametrize("symbol, label", [
    ("__far_veneer", "far [veneer]"), ("__far_from_thumb", "far [veneer]"),
    ("__Thumbv7ABSLongThunk_far", "far [veneer]"), ("$Ven$TT$L$$far", "far [veneer]"),
    ("?Veneer 8 (3) for far", "far [veneer]"), ("$Tramp$S$$far", "far [trampoline]"),
    ("___ZN1a3farEv_veneer", "a::far [veneer]"), ("__far.isra.0_veneer", "far [veneer]"),
    ("__call_exitprocs", "__call_exitprocs"), ("?main", "?main"), ("$Sub$$main", "$Sub$$main")])
def test_veneers_and_trampolines_are_labelled(symbol, label):
    assert names_of([assemble(function(symbol, 2))], [0x1000]) == {label: 1}


def test_the_linkers_own_veneer_is_labelled():
    elf = assemble(function("near", 4, "bl far") + '.section .ram, "ax"\n' + function("far", 2),
                   "-Wl,--section-start=.ram=0x20000000")
    assert names_of([elf], [0x1008]) == {"far [veneer]": 1}


def test_static_functions_whose_symbols_are_gone_are_named_from_dwarf(named):
    elf, less = named(at=0x1000), named("-O2 -g -Wl,--discard-all", at=0x1000)
    addresses = code_addresses(elf)
    assert "twin" not in symbols(less) and "twin" in functions_at([less], addresses)
    assert look_up([less], addresses, "-i") == look_up([elf], addresses, "-i")


def test_c28x_addresses_and_symbol_sizes_count_words():
    elf = assemble_for(141, """.global first, second\n.type first, %function
        .type second, %function\nfirst = .\nsecond = . + 4\n.size first, 4\n.space 16""")
    assert functions_at([elf], [0x1000, 0x1003, 0x1005, 0x1007, 0x1008]) == [
        "first", "first", "second", "second", "??"]
    assert names_of([elf], [0x3FE123]) == {"[unknown] in 0x003fxxxx": 1}


def test_labels_of_tis_assembler_are_told_from_its_static_functions_by_dwarf():
    elf = assemble(function("divide", 8, "nop\nnop") + function("LOOP", 0) + function("helper", 4)
                   + function("$C$L1", 0), "-Wa,--gdwarf-4")
    output_of("arm-none-eabi-objcopy", "-N", "divide", "--add-symbol",
              "divide=.text:0,global,function", elf)
    assert functions_at([elf], [0x1000, 0x1006, 0x1008]) == ["divide", "divide", "helper"]


@pytest.fixture(scope="module")
def templates(tmp_path_factory):
    elf = tmp_path_factory.mktemp("templates") / "templates.elf"
    output_of("arm-none-eabi-g++", "-mthumb", "-O2", "-g", "-fno-exceptions", "-fno-ipa-icf",
              "-mcpu=cortex-m3", "-nostdlib", "-e", "start", FIRMWARE / "templates.cpp", "-o", elf)
    return elf


def test_cpp_names_are_demangled_with_parameters_only_for_overloads(templates):
    names = set(names_of([templates], code_addresses(templates), "--inline"))
    assert {name for name in names if not name.startswith(PIPELINE)} == {
        "start", "dsp::Filter<short, 8>::apply", "dsp::Filter<short, 8>::step", "dsp::scale(int)",
        "dsp::scale(short, char const*)", "dsp::Fixed::operator<"}
    assert "dsp::Filter<short, 8>::apply(short)" in {row["function"] for row in report()["rows"]}


def table_names(*flags, columns="80"):
    table = mcuperf("report", *flags, env={"COLUMNS": columns}).stdout.partition("function\n")[2]
    return [re.sub(r"^[-\d.% ]+", "", line) for line in table.splitlines()], table


def test_long_names_are_shortened_to_fit_but_stay_apart(templates):
    names_of([templates], [at for name, at in symbols(templates).items() if "Another" in name])
    names, table = table_names()
    assert names == ["dsp::a_rather_long_namespace::Pipeline<…>::run"]
    assert table_names(columns="50")[0] == ["…::Pipeline<…>::run"]
    assert table_names("--wide")[0] == list(column(report()))

    names_of([templates], code_addresses(templates))
    names, table = table_names()
    assert len(set(names)) == len(names) == 7


def test_callers_takes_a_name_as_any_report_shows_it(templates):
    names_of([templates], code_addresses(templates))
    for name in ("dsp::Filter<short, 8>::step", "dsp::Filter<short, 8>::step(short)",
                 "…::Filter<…>::step"):
        assert [row["name"] for row in report("--inline", "--callers", name)["rows"]] == [
            "dsp::Filter<short, 8>::step", "dsp::Filter<short, 8>::apply"]
    assert "dsp::Filter<short, 8>::step" in complaint("report", "--inline", "--callers", "step")


@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]], ids=["default", "v0"])
def test_rust_names_are_demangled_without_their_hashes(flags):
    output_of("rustc", "--crate-type=lib", "--emit=obj", "-O", "-g", *flags, FIRMWARE / "traits.rs")
    output_of("ld.lld", "-e", "start", "traits.o", "-o", "traits.elf")
    names_of(["traits.elf"], code_addresses("traits.elf", 1))
    totals = column(report("--inline", "--by", "function,file"), "total")
    assert {"<traits::Gyro as traits::Sensor>::read traits.rs", "traits::part::sample traits.rs",
            "start traits.rs"} <= set(totals)
