"""What a stranger gets from a clone: an installation, a package, and the agent for CMake."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import emulator
import pytest
from emulator import ROOT, output_of
from support import wait_until

FIRMWARE_PROJECT = """cmake_minimum_required(VERSION 3.18)
project(firmware C)
file(GLOB sources *.c)
add_executable(firmware ${sources})
set(core -mcpu=cortex-m3 -mthumb)
target_compile_options(firmware PRIVATE ${core} -O2 -g -ffunction-sections)
target_link_options(firmware PRIVATE ${core} -nostartfiles -T ${CMAKE_SOURCE_DIR}/link.ld
    -Wl,--gc-sections,--defsym=flash_origin=0,--defsym=ram_origin=0x20000000,--defsym=ram_bytes=2M)
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Has origin/, a repository of this tree; and prefix/ and unpacked/, made from a clone."""
    out = tmp_path_factory.mktemp("install")
    shutil.copytree(ROOT, out / "origin",
                    ignore=shutil.ignore_patterns(".git", "build", "node_modules"))
    for command in ("init -q -b main", "add -A", "-c user.name=test -c user.email= commit -qm All"):
        output_of("git", "-C", out / "origin", *command.split())
    output_of("git", "clone", "-q", (out / "origin").as_uri(), out / "clone")
    output_of("env", f"HOME={out}", "make", "-C", out / "clone", "install", "package",
              "PREFIX=~/prefix")
    next(out.glob("clone/build/*.deb")).rename(out / "mcuperf.deb")
    output_of("dpkg-deb", "-x", out / "mcuperf.deb", out / "unpacked")
    shutil.rmtree(out / "clone")
    return out


@pytest.fixture(params=["prefix", "unpacked/usr"])
def prefix(request, made, monkeypatch):
    monkeypatch.setenv("PATH", f"{made / request.param}/bin:{os.environ['PATH']}")
    return made / request.param


def build_firmware(made, out, *settings):
    output_of("cmake", "-S", made / "project", "-B", out, "-DCMAKE_SYSTEM_NAME=Generic",
              "-DCMAKE_C_COMPILER=arm-none-eabi-gcc", *settings,
              "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
              f"-DMCUPERF_URL={(made / 'origin').as_uri()}")
    output_of("cmake", "--build", out, "--parallel", 2)


@pytest.fixture(scope="module")
def firmware(made):
    """The demo's, with the agent fetched as docs/agent.md shows."""
    project = shutil.copytree(ROOT / "examples/logger", made / "project")
    for path in [*ROOT.glob("boards/*.h"), *(ROOT / "boards" / name
                                             for name in ("startup.c", "mps2.c", "link.ld"))]:
        shutil.copy(path, project)
    shown = re.search(r"```cmake\n(.*?)```", (ROOT / "docs/agent.md").read_text(), re.DOTALL)[1]
    (project / "CMakeLists.txt").write_text(FIRMWARE_PROJECT + shown)
    build_firmware(made, project / "build")
    return project / "build/firmware"


def test_it_records_reports_and_draws_once_the_clone_is_gone(prefix, firmware):
    qemu = emulator.qemu_command(emulator.BOARDS["cortex-m3"], firmware, "stdio")
    output_of("mcuperf", "record", "-g", firmware, "-d", "1s", "--from", f"exec:{' '.join(qemu)}")
    result = json.loads(output_of("mcuperf", "report", "--format", "json"))
    assert result["rows"][0]["name"] == "crc32"
    output_of("mcuperf", "view", "-o", "page.html")
    assert "<script" in Path("page.html").read_text()


def test_it_finds_its_recorders(prefix):
    assert "page-faults" in output_of("mcuperf", "list", "--from", "local")
    assert len(list(prefix.glob("lib/mcuperf/mcuperf-recorder-*"))) == 3


def test_it_has_the_drop_ins_and_the_rules(prefix):
    output_of(prefix / "share/mcuperf/scripts/amalgamate", "--arduino", "library")
    assert Path("library/library.properties").exists()
    for path in ("share/mcuperf/zephyr/module.yml", "share/mcuperf/agent/sdk/pico/CMakeLists.txt",
                 "share/mcuperf/agent/sdk/esp-idf/mcuperf", "lib/udev/rules.d/60-mcuperf.rules"):
        assert (prefix / path).exists()


def test_the_agent_can_be_fetched_without_its_extras(made, firmware):
    small = made / "small"
    build_firmware(made, small, "-DMCUPERF_WITH_EXTRAS=OFF")
    sizes = [int(output_of("arm-none-eabi-size", path).split()[6])
             for path in (small / "firmware", firmware)]
    assert sizes[0] < sizes[1]


def test_the_manuals_links_lead_somewhere(prefix):
    pages = [prefix / "share/doc/mcuperf/README.md", *prefix.glob("share/doc/mcuperf/docs/**/*.md")]
    links = [page.parent / link for page in pages
             for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())]
    assert len(links) > 100 and [link for link in links if not link.exists()] == []


def test_each_command_has_a_man_page_with_an_example(prefix):
    commands = re.findall(r"^  (\w+)", output_of("mcuperf", "--help"), re.MULTILINE)
    assert len(commands) > 10
    for command in commands:
        page = output_of("man", "-M", prefix / "share/man", f"mcuperf-{command}")
        assert re.search(rf"SYNOPSIS\s+mcuperf {command}.*EXAMPLES.*\$ ", page, re.DOTALL)


def test_the_package_depends_on_each_library(made):
    depends = output_of("dpkg-deb", "-f", made / "mcuperf.deb", "Depends")
    needed = re.findall(r"NEEDED +(\S+)", output_of("objdump", "-p", made / "prefix/bin/mcuperf"))
    owners = {line.split(":")[0] for name in needed
              for line in output_of("dpkg-query", "-S", f"*/x86_64-linux-gnu/{name}").splitlines()}
    assert owners == {entry.split()[0] for entry in depends.split(",")}


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_completion(prefix, shell):
    starts, loads = {
        "bash": ("bash --norc", f". {prefix}/share/bash-completion/completions/mcuperf"),
        "zsh": ("zsh -f", f"fpath+=({prefix}/share/zsh/site-functions); autoload compinit;"
                          " compinit -uD")}[shell]
    tmux = ["tmux", "-S", "socket"]
    Path("some.data").touch()
    output_of(*tmux, "new-session", "-d", "-x", 200, f"HOME={prefix} {starts}")
    try:
        for keys, shown in [([f"{loads}; echo $((6 * 7))ready", "Enter"], "42ready"),
                            (["mcuperf rep", "Tab"], "mcuperf report"),
                            (["--tre", "Tab"], "mcuperf report --tree"),
                            (["-i som", "Tab"], "mcuperf report --tree -i some.data"),
                            (["--from file:som", "Tab"], "--from file:some.data"),
                            (["C-u", "~/bin/mcuperf anno", "Tab"], "~/bin/mcuperf annotate")]:
            output_of(*tmux, "send-keys", "--", *keys)
            wait_until(lambda: shown in output_of(*tmux, "capture-pane", "-p"))
    finally:
        subprocess.run([*tmux, "kill-server"])
