#include "util/error.h"

#include <errno.h>

G_DEFINE_QUARK(mcuperf - error, mcuperf_error)

gboolean fail_to_write(GError **error, const char *path, int reason)
{
    if (reason == ENOSPC || reason == EDQUOT || reason == EFBIG)
        return fail(error,
                    "cannot write %s: the disk is full or a limit was reached (%s).\n"
                    "Free some space, or name another place with -o.",
                    path, g_strerror(reason));
    return fail(error, "cannot write %s: %s.\nName another place with -o.", path,
                g_strerror(reason));
}
