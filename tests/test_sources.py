"""Source files of firmware that was built on another machine."""

from pathlib import Path

import pytest
from fixtures import assemble, function, names_of
from support import complaint, mcuperf, report


def built_from(path, directory="/ci/build"):
    elf = assemble(f'.file 1 "{path}"\n'.replace("\\", "\\\\") + function("f", 2, ".loc 1 5\nnop"),
                   f"-Wa,--debug-prefix-map,{Path.cwd()}={directory}")
    names_of([elf], [0x1000])
    return elf


def shown(*flags):
    return report("--by", "file", *flags)["rows"][0]["file"].removeprefix(f"{Path.cwd()}/")


def create(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


@pytest.mark.parametrize("path, directory, tidy", [
    ("../src/./main.c", "/ci/build", "/ci/src/main.c"),
    ("..\\BSP\\uart.c", "E:\\Motor\\MDK-ARM", "E:/Motor/BSP/uart.c"),
    ("C:/ti/driverlib/adc.h", "D:\\work", "C:/ti/driverlib/adc.h"),
    ("\\\\server\\share\\a.c", "D:\\work", "//server/share/a.c")])
def test_a_file_that_is_not_here_keeps_its_path(path, directory, tidy):
    built_from(path, directory)
    assert shown() == tidy
    assert report("--by", "line")["rows"][0]["name"] == f"{tidy.rpartition('/')[2]}:5"


@pytest.mark.parametrize("path, maps, expected", [
    ("/ci/src/main.c", ["/ci=here"], "here/src/main.c"),
    ("/ci/src/main.c", ["/ci/=/other/"], "/other/src/main.c"),
    ("/ci/src/main.c", ["/ci/src=near", "/ci=far"], "near/main.c"),
    ("/ci/src/main.c", ["/ci/s=wrong"], "/ci/src/main.c"),
    ("C:\\Users\\Dev\\app\\main.c", ["c:\\users\\dev\\app=."], "main.c"),
    ("C:\\Users\\Dev\\app\\main.c", ["C:/Users/Dev=."], "app/main.c")])
def test_a_source_map_replaces_the_longest_whole_prefix(path, maps, expected):
    built_from(path)
    assert shown(*(word for entry in maps for word in ("--source-map", entry))) == expected


@pytest.mark.parametrize("path, files, expected", [
    ("/ci/src/main.c", ["src/main.c"], "src/main.c"),
    ("/ci/app/src/main.c", ["boot/src/main.c", "deep/app/src/main.c"], "deep/app/src/main.c"),
    ("main.c", ["checkout/main.c"], "checkout/main.c"),
    ("C:\\Motor\\Core\\SRC\\Main.c", ["Core/Src/main.c"], "Core/Src/main.c"),
    ("/ci/src/main.c", ["a/src/main.c", "b/src/main.c"], "/ci/src/main.c"),
    ("/newlib/string/memcpy.c", ["src/memcpy.c"], "/newlib/string/memcpy.c"),
    ("/ci/src/main.c", ["mysrc/main.c", ".git/src/main.c"], "/ci/src/main.c")])
def test_the_search_takes_only_a_clear_best_match(path, files, expected):
    built_from(path)
    create(*files)
    assert shown() == expected


def test_the_search_finds_sources_beside_the_build_directory(tmp_path, monkeypatch):
    create("src/main.c", "build/x")
    monkeypatch.chdir("build")
    built_from("/ci/src/main.c")
    assert shown() == f"{tmp_path}/src/main.c"


def test_addr2line_changes_paths_only_when_asked():
    elf = built_from("../src/main.c")
    create("src/main.c")
    answers = [mcuperf("addr2line", *flags, "-e", elf, "1000").stdout
               for flags in ([], ["--source-map", "/ci=/x"], ["--find-sources"])]
    assert answers == ["/ci/build/../src/main.c:5\n", "/x/src/main.c:5\n",
                       f"{Path.cwd()}/src/main.c:5\n"]


@pytest.mark.parametrize("entry", ["/ci", "=here"])
def test_a_map_without_two_sides_is_refused(entry):
    assert "FROM=TO" in complaint("report", "--source-map", entry, status=2)
