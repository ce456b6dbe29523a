# The target `mcuperf`, for the Pico SDK. Add this folder after pico_sdk_init().
if(PICO_RISCV)
    set(MCUPERF_PORT riscv)
else()
    set(MCUPERF_PORT cortex-m)
endif()
include(../sources.cmake)

# Like the SDK's own libraries it is compiled with each program, and so sees its stdio and kernel.
add_library(mcuperf INTERFACE)
target_sources(mcuperf INTERFACE ${MCUPERF_SOURCES} chip.c console.c flash.c kernel.c)
target_include_directories(mcuperf INTERFACE include "${MCUPERF_AGENT}/include" "${MCUPERF_PORT_DIR}")
target_compile_definitions(mcuperf INTERFACE
    MCUPERF_CORES=2 MCUPERF_RAM_SECTION=".time_critical.mcuperf")
target_link_libraries(mcuperf INTERFACE hardware_flash hardware_irq hardware_timer pico_stdlib)
foreach(function flash_range_erase flash_range_program flash_do_cmd)
    pico_wrap_function(mcuperf ${function})
endforeach()
