/* Every kind of call and frame that compilers make, with no interrupts. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef ROUNDS
#define ROUNDS 1500
#endif

#define SEPARATE __attribute__((noinline))

static volatile unsigned sink;
static volatile float real = 1.5F;
static jmp_buf escape;

SEPARATE void spin(unsigned rounds)
{
    for (unsigned i = 0; i < rounds; i++)
        sink += i;
}

SEPARATE void tail_caller(unsigned rounds)
{
    sink++;
    spin(rounds + 1);
}

SEPARATE unsigned recurse(unsigned depth)
{
    if (depth == 0)
        spin(30);
    else
        sink += recurse(depth - 1);
    return sink;
}

SEPARATE void switcher(unsigned choice)
{
    switch (choice % 8) {
    case 0:
        spin(3);
        break;
    case 1:
        sink *= 3;
        break;
    case 2:
        tail_caller(5);
        break;
    case 3:
        sink ^= 0x55;
        break;
    case 4:
        recurse(1);
        break;
    case 5:
        sink >>= 1;
        break;
    default:
        sink -= 9;
    }
    sink++;
}

SEPARATE unsigned variadic(int count, ...)
{
    va_list values;
    va_start(values, count);
    while (count--)
        spin(va_arg(values, unsigned)); /* NOLINT(clang-analyzer-valist.Uninitialized) */
    va_end(values);
    return sink;
}

SEPARATE void large_frame(unsigned index)
{
    volatile char buffer[2500];
    buffer[index % sizeof buffer] = 1;
    spin(40);
    sink += (unsigned)buffer[index % sizeof buffer];
}

/* Its early return needs no frame, so compilers move the prologue behind it. */
SEPARATE void early_return(unsigned choice)
{
    if (choice & 1)
        return;
    spin(10);
    sink++;
}

SEPARATE _Noreturn void never_returns(void)
{
    spin(30);
    longjmp(escape, 1);
}

SEPARATE void catcher(void)
{
    if (!setjmp(escape))
        never_returns();
    spin(5);
    sink++;
}

__attribute__((section(".ramfunc"))) SEPARATE void in_ram(void (*work)(unsigned))
{
    for (unsigned i = 0; i < 30; i++)
        sink++;
    work(30);
    sink++;
}

SEPARATE int compare(const void *a, const void *b)
{
    spin(2);
    return *(const char *)a - *(const char *)b;
}

SEPARATE void library_user(unsigned round)
{
    char text[40];
    (void)snprintf(text, sizeof text, "%u", round * 7919);
    qsort(text, strlen(text), 1, compare);
    for (int i = 0; i < 8; i++)
        real = (float)((double)real / 3 - (float)round) * 0.5F - real;
}

int main(void)
{
    static void (*volatile through_pointer)(unsigned) = tail_caller;
    for (unsigned round = 0; round < ROUNDS; round++) {
        tail_caller(30);
        through_pointer(30);
        recurse(4);
        for (unsigned i = 0; i < 8; i++) {
            switcher(round + i);
            early_return(i);
        }
        variadic(2, 20, 20);
        large_frame(round);
        catcher();
        in_ram(through_pointer);
        library_user(round);
    }
    return 0;
}
