#include "unwind/architecture.h"

const Architecture architecture_arm = {0};
