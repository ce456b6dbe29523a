#include "arm.h"
#include "jtag.h"
#include "usb.h"
const Family cortex_a_family, xtensa_family, riscv_family;
const Firmware esp_usb_jtag_firmware, ftdi_firmware;
void jtag_finish(void)
{
}
bool cortex_a_access(int core, Access *access)
{
    return memory_access(core, access);
}
