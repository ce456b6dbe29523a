/* Prints what the Xtensa boards' own library makes of random operands, for the host to check. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static uint64_t next(void)
{
    static uint64_t state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state ^ state >> 29;
}

static void print_bits(uint64_t bits)
{
    printf("%08lx%08lx ", (unsigned long)(bits >> 32), (unsigned long)bits);
}

static void print_double(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    print_bits(bits);
}

int main(void)
{
    for (int i = 0; i < 600; i++) {
        /* Two thirds have exponents close together, and half of those are denormal or nearly. */
        uint64_t bits[] = {next(), next()};
        for (int j = 0; j < 2 && i % 3; j++)
            bits[j] = (bits[j] & ~(0x7F8ULL << 52)) | (i % 3 == 1 ? 0x400ULL << 52 : 0);
        double x[2];
        memcpy(x, bits, sizeof x);
        uint64_t divisor = bits[1] >> i % 63 | 1;
        print_bits(bits[0]);
        print_bits(bits[1]);
        print_bits(bits[0] / divisor);
        print_bits(bits[0] * divisor);
        const double results[] = {x[0] + x[1], x[0] - x[1], x[0] * x[1],
                                  x[0] / x[1], (float)x[0], (double)(int64_t)bits[0]};
        for (size_t j = 0; j < sizeof results / sizeof *results; j++)
            print_double(results[j]);
        putchar('\n');
    }
    printf("%-5d|%+05d|%3s|%#x|%.2f|%g|%g|%.3e|%g\n", 42, 7, "a", 255, 9.996, 1e-5, 100.0,
           12345.678, 999999.5);
    printf("%.11f %.11f %.11f %.11f %.11f\n", sqrt(2), sin(10), exp(-3.5), log(7), atan(3));
    return 0;
}
