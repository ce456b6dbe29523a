# The agent for a firmware project that uses CMake and no SDK with a drop-in of its own. Its sources
# are compiled with those of the target that links it, and so with that target's flags.
set(MCUPERF_PORT cortex-m CACHE STRING "The kind of core: cortex-m, arm, riscv, xtensa or c28x")
include("${CMAKE_CURRENT_LIST_DIR}/sdk/sources.cmake")
if(NOT EXISTS "${MCUPERF_PORT_DIR}/port.h")
    message(FATAL_ERROR "MCUPERF_PORT: '${MCUPERF_PORT}' is not a folder of ${MCUPERF_AGENT}/cpu.")
endif()

option(MCUPERF_WITH_EXTRAS "Tasks, zones, counters and the rest of agent/extra" ON)
if(NOT MCUPERF_WITH_EXTRAS)
    list(FILTER MCUPERF_SOURCES EXCLUDE REGEX "/extra/[^/]*$")
endif()

add_library(mcuperf_agent INTERFACE)
add_library(mcuperf::agent ALIAS mcuperf_agent)
target_sources(mcuperf_agent INTERFACE ${MCUPERF_SOURCES})
if(NOT MCUPERF_WITH_EXTRAS)
    target_compile_definitions(mcuperf_agent INTERFACE MCUPERF_WITH_EXTRAS=0)
endif()
target_include_directories(mcuperf_agent INTERFACE "${MCUPERF_AGENT}/include" "${MCUPERF_PORT_DIR}")
