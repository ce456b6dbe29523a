/* <stdlib.h> and a little more for the windowed board, under picolibc's headers. */
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

int errno;

void exit(int status)
{
    _exit(status);
}

void abort(void)
{
    _exit(EXIT_FAILURE);
}

void __assert_func(const char *file, int line, const char *function, const char *condition)
{
    printf("%s:%d: %s: assertion failed: %s\n", file, line, function, condition);
    abort();
}

clock_t clock(void)
{
    struct tms spent;
    return times(&spent);
}

time_t time(time_t *now)
{
    return now ? *now = -1 : -1;
}

struct lconv *localeconv(void)
{
    static struct lconv plain = {.decimal_point = "."};
    return &plain;
}

/* A block is a power of two in size, and goes back to the list for that size. */
typedef struct Block {
    unsigned order;
    struct Block *next;
} Block;

static Block *unused[32];

void *malloc(size_t bytes)
{
    if (bytes >> 29)
        return NULL;
    unsigned order = 32 - (unsigned)__builtin_clz(bytes + sizeof(Block) - 1);
    Block *block = unused[order];
    if (block)
        unused[order] = block->next;
    else if ((block = sbrk(1 << order)) == (void *)-1)
        return NULL;
    block->order = order;
    return block + 1;
}

void free(void *memory)
{
    if (!memory)
        return;
    Block *block = (Block *)memory - 1;
    block->next = unused[block->order];
    unused[block->order] = block;
}

void *calloc(size_t count, size_t size)
{
    void *memory = __builtin_mul_overflow(count, size, &size) ? NULL : malloc(size);
    return memory ? memset(memory, 0, size) : NULL;
}

void *realloc(void *memory, size_t bytes)
{
    size_t room = memory ? (1U << ((Block *)memory - 1)->order) - sizeof(Block) : 0;
    if (memory && bytes <= room)
        return memory;
    void *larger = malloc(bytes);
    if (larger) {
        memcpy(larger, memory, room);
        free(memory);
    }
    return larger;
}

/* Shell's sort. */
void qsort(void *base, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    for (size_t gap = count; gap > 1;) {
        gap = gap / 3 + 1;
        size_t step = gap * size;
        for (char *next = (char *)base + step; next < (char *)base + count * size; next += size) {
            for (char *at = next; at >= (char *)base + step && compare(at - step, at) > 0;
                 at -= step) {
                for (char *byte = at; byte < at + size; byte++) {
                    char moved = *byte;
                    *byte = *(byte - step);
                    *(byte - step) = moved;
                }
            }
        }
    }
}

void *bsearch(const void *key, const void *base, size_t count, size_t size,
              int (*compare)(const void *, const void *))
{
    for (size_t low = 0; low < count;) {
        size_t middle = (low + count) / 2;
        char *element = (char *)base + middle * size;
        int order = compare(key, element);
        if (!order)
            return element;
        *(order < 0 ? &count : &low) = order < 0 ? middle : middle + 1;
    }
    return NULL;
}

static uint64_t seed = 1;

void srand(unsigned start)
{
    seed = start;
}

int rand(void)
{
    seed = seed * 6364136223846793005U + 1;
    return (int)(seed >> 33);
}

int abs(int value)
{
    return value < 0 ? -value : value;
}

/* Passes over spaces and a sign. Returns whether that is a minus. */
static bool take_sign(const char **text)
{
    while (isspace((unsigned char)**text))
        ++*text;
    return (**text == '-' || **text == '+') && *(*text)++ == '-';
}

/* It wraps where the standard's saturates. */
long strtol(const char *text, char **end, int base)
{
    const char *at = text;
    bool is_negative = take_sign(&at);
    if ((!base || base == 16) && at[0] == '0' && tolower((unsigned char)at[1]) == 'x') {
        at += 2;
        base = 16;
    }
    base = base ? base : *at == '0' ? 8 : 10;
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyz";
    unsigned long value = 0;
    for (const char *digit = NULL; (digit = memchr(digits, tolower((unsigned char)*at), base));
         text = ++at)
        value = value * base + (digit - digits);
    if (end)
        *end = (char *)text;
    return (long)(is_negative ? 0 - value : value);
}

unsigned long strtoul(const char *text, char **end, int base)
{
    return (unsigned long)strtol(text, end, base);
}

int atoi(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

/* Decimal only, and its last digit may be out. */
double strtod(const char *text, char **end)
{
    const char *at = text;
    bool is_negative = take_sign(&at);
    double value = 0;
    long exponent = 0;
    bool has_digits = false;
    for (bool has_point = false; isdigit((unsigned char)*at) || (*at == '.' && !has_point); at++) {
        if (*at == '.') {
            has_point = true;
            continue;
        }
        value = 10 * value + (*at - '0');
        exponent -= has_point;
        has_digits = true;
    }
    char *after = (char *)at;
    if (*at == 'e' || *at == 'E')
        exponent += strtol(at + 1, &after, 10);
    if (end)
        *end = !has_digits ? (char *)text : after > at + 1 ? after : (char *)at;
    value = exponent < 0 ? value / pow(10, -exponent) : value * pow(10, exponent);
    return is_negative ? -value : value;
}
