#include "link/tty.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

char *tty_resolve(const char *path)
{
    return realpath(path, NULL);
}

gboolean tty_is_pseudo(const char *path)
{
    return g_str_has_prefix(path, "/dev/pts/");
}

gboolean tty_claim(int fd)
{
    int exclusive = 0;
#ifdef TIOCGEXCL
    ioctl(fd, TIOCGEXCL, &exclusive); /* root can open such a port regardless */
#endif
    if (!exclusive && (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK))
        return TRUE;
    errno = EBUSY;
    return FALSE;
}

int tty_open_pseudo(const char *path)
{
    int fd = open(path, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return -1;
    struct termios modes;
    if (tty_claim(fd) && tcgetattr(fd, &modes) == 0) {
        cfmakeraw(&modes);
        if (tcsetattr(fd, TCSANOW, &modes) == 0)
            return fd;
    }
    int reason = errno;
    close(fd);
    errno = reason;
    return -1;
}

gssize tty_read(int fd, guint8 *bytes, gsize capacity, guint timeout_ms)
{
    struct pollfd waiting = {.fd = fd, .events = POLLIN};
    if (poll(&waiting, 1, (int)timeout_ms) <= 0)
        return 0;
    ssize_t count = read(fd, bytes, capacity);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return 0;
    return count > 0 ? count : -1;
}

void tty_write(int fd, const guint8 *bytes, gsize count)
{
    G_GNUC_UNUSED ssize_t written = write(fd, bytes, count);
}

gssize tty_send(int fd, const guint8 *bytes, gsize count, guint timeout_ms)
{
    gint64 deadline = g_get_monotonic_time() + timeout_ms * G_TIME_SPAN_MILLISECOND;
    gsize sent = 0;
    while (TRUE) {
        ssize_t taken = write(fd, bytes + sent, count - sent);
        if (taken < 0 && errno != EAGAIN && errno != EINTR)
            return -1;
        sent += (gsize)MAX(taken, 0);
        gint64 left_ms = (deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
        if (sent == count || left_ms <= 0)
            return (gssize)sent;
        struct pollfd waiting = {.fd = fd, .events = POLLOUT};
        if (poll(&waiting, 1, (int)left_ms) > 0 && waiting.revents & POLLHUP)
            return -1;
    }
}
