# The Zephyr module, which zephyr/module.yml names.
if(CONFIG_MCUPERF)
    if(CONFIG_RISCV)
        set(MCUPERF_PORT riscv)
    else()
        set(MCUPERF_PORT cortex-m)
    endif()
    include(../sources.cmake)

    zephyr_include_directories(include ${MCUPERF_AGENT}/include)
    zephyr_library_named(mcuperf)
    zephyr_library_include_directories(${MCUPERF_PORT_DIR})
    zephyr_library_sources(${MCUPERF_SOURCES} ${MCUPERF_AGENT}/rtos/zephyr/zephyr.c chip.c link.c)
endif()
