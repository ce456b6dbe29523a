/* newlib's system calls, for a program under the harness. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/times.h>
#include <time.h>

#include "board.h"
#include "harness.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): these names are newlib's. */

/* The program may define its own. `used` keeps them through link-time optimisation. */
#define SYSTEM_CALL __attribute__((weak, used))

SYSTEM_CALL int _write(int file, const char *text, int count)
{
    (void)file;
    harness_print(text, (size_t)count);
    return count;
}

SYSTEM_CALL void _exit(int status)
{
    harness_exit(status);
}

SYSTEM_CALL void *_sbrk(ptrdiff_t bytes)
{
    static char *next = heap_start;
    if (bytes > heap_end - next) {
        errno = ENOMEM;
        return (void *)-1;
    }
    next += bytes;
    return next - bytes;
}

SYSTEM_CALL clock_t _times(struct tms *times)
{
    *times = (struct tms){.tms_utime = board_clock() / (BOARD_HZ / CLOCKS_PER_SEC)};
    return times->tms_utime;
}

/* Every file is the console, so standard output is line-buffered. */
SYSTEM_CALL int _fstat(int file, struct stat *status)
{
    (void)file;
    *status = (struct stat){.st_mode = S_IFCHR};
    return 0;
}

SYSTEM_CALL int _isatty(int file)
{
    (void)file;
    return 1;
}

#define UNSUPPORTED(name)                                                                          \
    SYSTEM_CALL int name(void)                                                                     \
    {                                                                                              \
        errno = ENOSYS;                                                                            \
        return -1;                                                                                 \
    }
UNSUPPORTED(_open)
UNSUPPORTED(_read)
UNSUPPORTED(_close)
UNSUPPORTED(_lseek)
UNSUPPORTED(_link)
UNSUPPORTED(_unlink)
UNSUPPORTED(_kill)
UNSUPPORTED(_getpid)
UNSUPPORTED(_gettimeofday)
UNSUPPORTED(_fini)

/* NOLINTEND(bugprone-reserved-identifier) */
