#include "named.h"

__attribute__((noinline)) static void twin(void)
{
    counter *= 7;
}

void other_holder(void)
{
    from_header();
    twin();
    inner_inline(2);
}
