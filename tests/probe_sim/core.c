/* A core of any architecture: it follows its trace, unless it is halted or in reset. */
#include <stdlib.h>

#include "target.h"

#define RESET_LASTS (1 * MS)

Core cores[MAX_CORES];

void core_init(int number)
{
    Core *core = &cores[number];
    core->number = number;
    core->trace =
        trace_load(getenv(number ? "SIM_TRACE1" : "SIM_TRACE"), number ? 0x09000000 : 0x08000000);
    log_watch(number, "halted", &core->halted);
}

Activity core_activity(Core *core)
{
    Time until = core->halted ? core->halted_at : chip.now;
    Activity activity = trace_at(core->trace, until - core->time_halted);
    if (core->halted)
        activity.state = HALTED;
    else if (chip.now < core->reset_until)
        activity = (Activity){.state = IN_RESET};
    return activity;
}

void core_halt(Core *core)
{
    if (core->halted)
        return;
    core->halted = true;
    core->halted_at = chip.now;
    log_line(chip.now, "halt %d", core->number);
}

void core_resume(Core *core)
{
    if (!core->halted)
        return;
    core->halted = false;
    core->time_halted += chip.now - core->halted_at;
    log_line(chip.now, "resume %d", core->number);
}

void core_halt_itself(Core *core)
{
    if (!core->halted)
        core->halted_at = chip.now;
    log_set_found(&core->halted, true);
}

void core_reset(Core *core)
{
    if (core->halted)
        core->time_halted += chip.now - core->halted_at;
    log_set_found(&core->halted, false);
    core->reset_until = chip.now + RESET_LASTS;
}

Activity core_sample(Core *core)
{
    if (core->reads++)
        core->longest_gap = MAX(core->longest_gap, chip.now - core->last_read);
    core->last_read = chip.now;
    return core_activity(core);
}

bool activity_has_address(Activity activity)
{
    return activity.state == RUNNING || (activity.state == SLEEPING && !options.sleep_reads_ones);
}
