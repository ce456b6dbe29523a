/* A scene is the code that one core could run at one time: the images, and the modules that were
 * loaded then. What has been worked out about addresses holds only within it. */
#pragma once

#include "recording/event.h"
#include "unwind/unwind.h"
#include "util/map.h"

typedef struct {
    Images *images;
    Unwinder *unwinder;
    Map frames; /* the user's; its values are not freed */
} Scene;

typedef struct Scenes Scenes;

/* `images` must outlive the result, and be finished before any modules are taken. */
Scenes *scenes_new(Images *images, CpuFamily cpu);
void scenes_free(Scenes *scenes);

void scenes_take(Scenes *scenes, const ModulesEvent *event);

/* Valid until the next scenes_take(). */
Scene *scenes_of_core(Scenes *scenes, guint core);

/* Call it after the last event. It may add to the images' warnings. */
void scenes_finish(const Scenes *scenes);
