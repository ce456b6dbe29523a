cmake_minimum_required(VERSION 3.13)
include($ENV{PICO_SDK_PATH}/external/pico_sdk_import.cmake)
project(primes C CXX ASM)
pico_sdk_init()

add_subdirectory(../../agent/sdk/pico mcuperf)

add_executable(primes main.c)
target_link_libraries(primes pico_stdlib mcuperf)
pico_enable_stdio_usb(primes 1)
pico_add_extra_outputs(primes)
