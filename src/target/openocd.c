#include "target/connect.h"
#include "util/error.h"

gboolean openocd_connect(Target *self, const TargetRequest *request, GError **error)
{
    (void)self;
    return fail(error, "%s is not a source.", request->source);
}
