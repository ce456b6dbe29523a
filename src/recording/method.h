/* The ways of sampling that mcuperf has itself. A recording stores the name, which an import's has
 * from its format. */
#pragma once

#include <glib.h>

typedef enum {
    METHOD_OTHER,
    METHOD_AGENT,
    METHOD_PC,
    METHOD_HALT,
    METHOD_SWO,
    METHOD_PERF,
    METHOD_PTRACE,
    METHOD_COUNT
} Method;

/* Is NULL for METHOD_OTHER. */
static inline const char *method_name(Method method)
{
    static const char *const names[METHOD_COUNT] = {
        [METHOD_AGENT] = "agent",      [METHOD_PC] = "pc",
        [METHOD_HALT] = "halt",        [METHOD_SWO] = "swo",
        [METHOD_PERF] = "perf events", [METHOD_PTRACE] = "ptrace"};
    return names[method];
}

static inline Method method_named(const char *name)
{
    Method method = METHOD_COUNT - 1;
    while (method != METHOD_OTHER && !g_str_equal(name, method_name(method)))
        method--;
    return method;
}

static inline gboolean method_is_of_linux(Method method)
{
    return method == METHOD_PERF || method == METHOD_PTRACE;
}

static inline gboolean method_is_of_a_probe(Method method)
{
    return method == METHOD_PC || method == METHOD_HALT || method == METHOD_SWO;
}

/* A probe's and Linux's samples carry nothing by which to tell that an image is the right one. */
static inline gboolean method_is_from_outside(Method method)
{
    return method_is_of_a_probe(method) || method_is_of_linux(method);
}
