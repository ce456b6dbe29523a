name: mcuperf
build:
  cmake: agent/sdk/zephyr
  kconfig: agent/sdk/zephyr/Kconfig
