#include "capture/dump_notice.h"

#include <string.h>

#include "link/lines.h"
#include "util/text.h"

/* A terminal may have put a time stamp before it. */
static gboolean find_count(const GString *line, const char *opening, guint64 *bytes)
{
    const char *start = strstr(line->str, opening);
    char *end = NULL;
    if (start)
        *bytes = g_ascii_strtoull(start + strlen(opening), &end, 10);
    return start && g_str_has_prefix(end, WIRE_LINE_KEPT_END);
}

DumpKept dump_notice_read(const GString *line, char **message)
{
    guint64 bytes = 0;
    if (find_count(line, WIRE_LINE_KEPT_FIRST, &bytes)) {
        *message = g_strdup_printf(
            "the firmware's buffer filled up, so this is only the start of the run.\nIt needed %s "
            "more byte%s. Make it larger, lower `rate_hz`, or use MCUPERF_KEEP_LATEST.",
            grouped(bytes).text, plural(bytes));
        return KEPT_FIRST;
    }
    if (find_count(line, WIRE_LINE_KEPT_LATEST, &bytes)) {
        *message = g_strdup_printf("the firmware's buffer kept the end of the run, and overwrote "
                                   "the %s byte%s before.",
                                   grouped(bytes).text, plural(bytes));
        return KEPT_LATEST;
    }
    return KEPT_ALL;
}
