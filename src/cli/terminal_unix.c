#include "cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_COLUMNS = 120 };

glong terminal_columns(void)
{
    struct winsize size = {0};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col)
        return size.ws_col;
    const char *text = g_getenv("COLUMNS");
    guint64 columns = USUAL_COLUMNS;
    if (text)
        g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &columns, NULL);
    return (glong)columns;
}
