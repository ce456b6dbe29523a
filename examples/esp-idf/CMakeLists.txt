cmake_minimum_required(VERSION 3.16)
set(EXTRA_COMPONENT_DIRS ../../agent/sdk/esp-idf/mcuperf)
include($ENV{IDF_PATH}/tools/cmake/project.cmake)
project(primes)
