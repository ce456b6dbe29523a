/* Loads modules until the agent has no room. */
#include "mcuperf.h"

int main(void)
{
    static const char code[100][16];
    char text[] = "took ?, and one more after an unload\n";
    int count = 0;
    while (mcuperf_module_load("module", code[count], sizeof *code))
        count++;
    text[5] = (char)('0' + count);
    mcuperf_module_unload(code[0]);
    if (mcuperf_module_load("module", code[count], sizeof *code))
        mcuperf_print(text, sizeof text - 1);
    return 0;
}
