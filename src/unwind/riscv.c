#include "unwind/architecture.h"

const Architecture architecture_riscv = {0};
