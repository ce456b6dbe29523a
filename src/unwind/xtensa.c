#include "unwind/architecture.h"

const Architecture architecture_xtensa = {0};
