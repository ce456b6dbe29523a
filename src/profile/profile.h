/* A profile: samples added up by row, or along call paths, with what is known of their errors. */
#pragma once

#include "profile/watcher.h"
#include "util/map.h"

typedef enum { SHAPE_FLAT, SHAPE_TREE, SHAPE_CALLERS } Shape;

typedef struct {
    Grouping grouping;
    Shape shape;
    gboolean has_range;
    double from, to; /* seconds; `to` is not included */
} Query;

/* Whether its rows can have calls, which belong to no line and no context. */
gboolean query_has_calls(const Query *query);
/* Whether its paths can. */
gboolean query_has_callers(const Query *query);

/* A call path. Under SHAPE_CALLERS paths start at the callee and lead outward. */
typedef struct Node {
    Row *row; /* NULL at the root */
    Tally self, total;
    guint64 calls;       /* along just this path; 0 if that is not known */
    GPtrArray *children; /* heaviest first, once the profile is finished */
} Node;

/* Counts are sums of weights unless they say otherwise. */
typedef struct {
    Method method; /* of the last recording */
    guint64 lost_by_agent, lost_on_link, lost_by_overflow;
    guint64 with_stacks, masked;
    guint64 stack_ends[STACK_END_COUNT];
    guint64 timed; /* samples with a time, one each, in range or not */
    guint resets, whole_runs;
    guint32 cores;  /* a bit for each of the first 32 that has samples */
    double seconds; /* from the first sample to the last, summed over recordings */
    double costed_seconds, own_seconds, blind_seconds;
    guint32 rate_hz;     /* 0 if unknown, or the recordings differ */
    const char *trigger; /* such as "10,000 instructions", interned; NULL for samples by time */
    const char *trigger_name; /* and its two parts */
    guint32 trigger_count;
    gboolean has_marks;
    gboolean is_foreign; /* the last recording was imported, or is of Linux */
    gboolean is_named;   /* some had names in place of addresses */

    gboolean has_calls, has_weighed_calls;
    gboolean are_calls_cut; /* at an end of the recording, or of the range of time */
    guint64 calls, calls_dropped, calls_lost_on_link;
    guint64 in_hooks; /* samples; known only where rows are functions */
} Summary;

typedef struct {
    Query query;
    Summary summary;
    Census census;
    Rows rows;                 /* sorted, heaviest first, once the profile is finished */
    ChoreTally chores[CHORES]; /* known only where rows are functions */
    Node root;
    Map nodes;           /* parent, row -> Node */
    Map links;           /* a caller's row -> its Links; under SHAPE_CALLERS, a callee's */
    GPtrArray *sources;  /* a line on each recording, printable */
    GPtrArray *warnings; /* strings */
} Profile;

Profile *profile_new(const Query *query);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* Adds a sample. `path` has its `depth` rows, at least one, innermost first. */
void profile_add(Profile *profile, Row *const *path, guint depth, gboolean is_incomplete,
                 guint64 weight);

/* The same for a flat profile and a path of one row, of which there can be many millions. */
static inline void profile_add_alone(Profile *profile, Row *row, guint64 weight)
{
    census_count(&profile->census, weight);
    tally_add(&profile->census, &row->self, weight);
    tally_add(&profile->census, &row->total, weight);
    profile->summary.in_hooks += row->is_own ? weight : 0;
    if (row->chore)
        tally_add(&profile->census, &profile->chores[row->chore].tally, weight);
}

/* `caller` is NULL if it is not known. */
void profile_add_calls(Profile *profile, Row *caller, Row *callee, const Arc *arc);

/* Call this once, after the last sample. */
void profile_finish(Profile *profile);

/* Whether it is a tree that has only arcs to go by. Each function then has its callees below it. */
static inline gboolean profile_is_call_graph(const Profile *profile)
{
    return profile->query.shape == SHAPE_TREE && profile->summary.has_calls &&
           !profile->summary.with_stacks;
}

/* Whether samples came at just the rate, which those of a probe do not. */
static inline gboolean summary_keeps_rate(const Summary *summary)
{
    return summary->rate_hz && !method_is_of_a_probe(summary->method);
}

static inline guint64 summary_lost(const Summary *summary)
{
    return summary->lost_by_agent + summary->lost_on_link + summary->lost_by_overflow;
}

static inline gboolean summary_has_exact_calls(const Summary *summary)
{
    return !summary->are_calls_cut && !summary->calls_dropped && !summary->calls_lost_on_link;
}

static inline guint64 summary_incomplete(const Summary *summary)
{
    return summary->with_stacks - summary->stack_ends[STACK_COMPLETE];
}
