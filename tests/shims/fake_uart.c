/* Preloaded, this makes the pseudo-terminal $FAKE_UART pass for /dev/ttyFAKE, a port with modem
 * lines, so that the real libserialport will drive it. Each state of DTR and RTS is appended to
 * $FAKE_UART_LOG. Both start off. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEVICE "/dev/ttyFAKE"
#define SYSFS "/sys/class/tty/ttyFAKE"
#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

char *realpath(const char *path, char *resolved)
{
    return strcmp(path, DEVICE) == 0 ? strdup(DEVICE) : REAL(realpath)(path, resolved);
}

/* Any link will do for the one in sysfs. */
static const char *disguised(const char *path)
{
    return strcmp(path, SYSFS) == 0 ? "/proc/self/exe" : path;
}

int lstat(const char *path, struct stat *status)
{
    return REAL(lstat)(disguised(path), status);
}

/* What lstat() was called when Debian built the library. */
int __lxstat(int version, const char *path, struct stat *status) /* NOLINT */
{
    (void)version;
    return lstat(path, status);
}

ssize_t readlink(const char *path, char *target, size_t capacity)
{
    return strcmp(path, SYSFS) == 0 ? snprintf(target, capacity, "uart")
                                    : REAL(readlink)(path, target, capacity);
}

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    return REAL(open)(strcmp(path, DEVICE) == 0 ? getenv("FAKE_UART") : path, flags, mode);
}

/* What a fortified build calls when it passes no mode. */
int __open_2(const char *path, int flags) /* NOLINT */
{
    return open(path, flags, 0);
}

int ioctl(int fd, unsigned long request, ...)
{
    static int lines;
    va_list rest;
    va_start(rest, request);
    int *argument = va_arg(rest, int *);
    va_end(rest);
    if (request == TIOCMGET) {
        *argument = lines;
        return 0;
    }
    if (request != TIOCMBIS && request != TIOCMBIC)
        return REAL(ioctl)(fd, request, argument);
    lines = request == TIOCMBIS ? lines | *argument : lines & ~*argument;
    FILE *log = fopen(getenv("FAKE_UART_LOG"), "a");
    (void)fprintf(log, "dtr=%d,rts=%d\n", !!(lines & TIOCM_DTR), !!(lines & TIOCM_RTS));
    return fclose(log);
}
