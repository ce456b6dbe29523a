/* What picolibc asks of its system, for a program under the harness. */
#include <errno.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

#include "board.h"
#include "harness.h"

/* The program may define its own. `used` keeps them through link-time optimisation. */
#define SYSTEM_CALL __attribute__((weak, used))

static int put(char letter, FILE *file)
{
    (void)file;
    harness_print(&letter, 1);
    return (unsigned char)letter;
}

/* NOLINTNEXTLINE(cert-fio38-c,misc-non-copyable-objects): this is how picolibc has it done */
static FILE console = FDEV_SETUP_STREAM(put, NULL, NULL, _FDEV_SETUP_WRITE);
SYSTEM_CALL FILE *const stdin = &console, *const stdout = &console, *const stderr = &console;

SYSTEM_CALL void _exit(int status) /* NOLINT(bugprone-reserved-identifier) */
{
    harness_exit(status);
}

SYSTEM_CALL void *sbrk(ptrdiff_t bytes)
{
    static char *next = heap_start;
    if (bytes > heap_end - next) {
        errno = ENOMEM;
        return (void *)-1;
    }
    next += bytes;
    return next - bytes;
}

SYSTEM_CALL clock_t times(struct tms *buffer)
{
    *buffer = (struct tms){.tms_utime = board_clock() / (BOARD_HZ / CLOCKS_PER_SEC)};
    return buffer->tms_utime;
}

/* Under other names in C, because the headers give these other parameters. */
#define UNSUPPORTED(name)                                                                          \
    int unsupported_##name(void) __asm__(#name);                                                   \
    SYSTEM_CALL int unsupported_##name(void)                                                       \
    {                                                                                              \
        errno = ENOSYS;                                                                            \
        return -1;                                                                                 \
    }
UNSUPPORTED(open)
UNSUPPORTED(read)
UNSUPPORTED(write)
UNSUPPORTED(close)
UNSUPPORTED(lseek)
UNSUPPORTED(rename)
UNSUPPORTED(unlink)
UNSUPPORTED(kill)
UNSUPPORTED(getpid)
UNSUPPORTED(gettimeofday)
