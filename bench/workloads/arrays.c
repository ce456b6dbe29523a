/* Frames of variable size, whose untouched parts are full of stale return addresses. With
 * RECURSE, one of them also calls itself. */
#include <alloca.h>

#ifndef ROUNDS
#define ROUNDS 4000
#endif

#define SEPARATE __attribute__((noinline))

static volatile unsigned sink;

SEPARATE void leaf(volatile unsigned *word)
{
    for (unsigned i = 0; i < 40; i++)
        *word += i;
}

/* Leaves return addresses all over the stack. */
SEPARATE void litter(unsigned depth)
{
    if (depth)
        litter(depth - 1);
    else
        leaf(&sink);
    sink++;
}

SEPARATE void inner_array(unsigned size)
{
    volatile unsigned words[size];
    words[0] = size;
    leaf(words);
    for (unsigned i = 0; i < 20; i++)
        sink += words[0];
}

SEPARATE void outer_alloca(unsigned size)
{
    volatile unsigned *words = alloca(size * sizeof *words);
    words[0] = 0;
    if (size % 3)
        inner_array(size * 7 % 23 + 1);
    leaf(words);
    inner_array(size % 5 + 1);
    sink += words[0];
}

SEPARATE void recursive_array(unsigned depth, unsigned size)
{
    volatile unsigned words[size];
    words[0] = depth;
    if (depth)
        recursive_array(depth - 1, size * 5 % 17 + 1);
    leaf(words);
    sink += words[0];
}

SEPARATE void first_job(unsigned size)
{
    outer_alloca(size);
    sink++;
}

SEPARATE void second_job(unsigned size)
{
    litter(size % 20);
    inner_array(size);
#ifdef RECURSE
    recursive_array(size % 6, size);
#endif
    sink++;
}

int main(void)
{
    static void (*volatile jobs[])(unsigned) = {first_job, second_job};
    unsigned random = 1;
    for (int round = 0; round < ROUNDS; round++) {
        random = random * 1664525U + 1013904223U;
        jobs[random >> 31](1 + (random >> 16) % 60);
    }
    return 0;
}
