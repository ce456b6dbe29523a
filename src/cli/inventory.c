#include "cli/inventory.h"

#include <math.h>

#include "capture/counter_poll.h"
#include "capture/rtt.h"
#include "capture/trial.h"
#include "cli/cli.h"
#include "cli/pump.h"
#include "cli/signals.h"
#include "link/board.h"

static gboolean ask_agent(Link *link, const char *source, const Images *images,
                          Inventory *inventory, GError **error)
{
    return trial_of_counters(&(AgentTrial){link, source, images, signals_stop_requested},
                             PATIENCE_SECONDS, inventory, error);
}

GArray *ask_kernel(const SourceOptions *from, GError **error)
{
    signals_defer_stop();
    g_autoptr(Link) link = source_options_parse(from, &(TargetRequest){0}, &(LinkOptions){0}, error)
                               ? board_link_open(from->source, signals_stop_requested, error)
                               : NULL;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    const LinuxPlan plan = {{.duration = INFINITY},
                            from->source,
                            {.is_served = TRUE, .lists = TRUE, .duration = INFINITY}};
    GArray *events = NULL;
    return link && pump_linux(&plan, link, bytes, &events, error) ? events : NULL;
}

gboolean ask_inventory(const SourceOptions *from, char *const *images, Inventory *inventory,
                       GError **error)
{
    TargetRequest request;
    LinkOptions lines = {0};
    if (!source_options_parse(from, &request, &lines, error))
        return FALSE;
    g_autoptr(Images) opened = open_images(images, error);
    if (!opened)
        return FALSE;
    signals_defer_stop();
    if (!source_options_name_target(from)) {
        g_autoptr(Link) link = link_open(from->source, &lines, error);
        return link && ask_agent(link, from->source, opened, inventory, error);
    }
    request.images = opened;
    g_autoptr(Target) target = target_open(&request, error);
    if (!target)
        return FALSE;
    announce_target(target, FALSE);
    if (!rtt_find(opened) || !g_array_index(target->cores, Core, 0).kind->has_live_memory)
        return counter_poll_inventory(target, ALL_CORES, inventory, error);
    g_autoptr(Link) ring =
        target_check_live(target, error) ? rtt_link_open(target, opened, error) : NULL;
    return ring && ask_agent(ring, source_options_name(from), opened, inventory, error);
}
