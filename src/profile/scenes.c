#include "profile/scenes.h"

#include "image/modules.h"

/* Firmware that swaps overlays comes back to the same few. */
enum { MOST_SCENES_KEPT = 256, MOST_CORES = 64 };

struct Scenes {
    CpuFamily cpu;
    Modules *modules;
    Scene plain;
    GHashTable *kept;           /* the modules' keys -> Scene, counted in a GRcBox */
    Scene *current[MOST_CORES]; /* NULL for the plain one */
};

static void scene_clear(gpointer data)
{
    Scene *scene = data;
    map_clear(&scene->frames, NULL);
    unwinder_free(scene->unwinder);
    if (scene->images->modules)
        modules_free_view(scene->images);
}

static void scene_release(gpointer scene)
{
    g_rc_box_release_full(scene, scene_clear);
}

Scenes *scenes_new(Images *images, CpuFamily cpu)
{
    Scenes *self = g_new(Scenes, 1);
    *self = (Scenes){cpu,
                     modules_new(images),
                     {images, unwinder_new(cpu, images)},
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, scene_release)};
    return self;
}

void scenes_free(Scenes *self)
{
    for (guint core = 0; core < MOST_CORES; core++)
        g_clear_pointer(&self->current[core], scene_release);
    g_hash_table_unref(self->kept);
    scene_clear(&self->plain);
    modules_free(self->modules);
    g_free(self);
}

void scenes_take(Scenes *self, const ModulesEvent *event)
{
    if (event->core >= MOST_CORES)
        return;
    g_clear_pointer(&self->current[event->core], scene_release);
    if (!event->count)
        return;
    g_autoptr(GString) key = g_string_new("");
    for (guint i = 0; i < event->count; i++) {
        g_autofree char *part = module_key(&event->loaded[i]);
        g_string_append(key, part);
    }
    Scene *scene = g_hash_table_lookup(self->kept, key->str);
    if (!scene) {
        if (g_hash_table_size(self->kept) == MOST_SCENES_KEPT)
            g_hash_table_remove_all(self->kept);
        scene = g_rc_box_new0(Scene);
        scene->images = modules_view(self->modules, event->loaded, event->count);
        scene->unwinder = unwinder_new(self->cpu, scene->images);
        g_hash_table_insert(self->kept, g_strdup(key->str), scene);
    }
    self->current[event->core] = g_rc_box_acquire(scene);
}

Scene *scenes_of_core(Scenes *self, guint core)
{
    return core < MOST_CORES && self->current[core] ? self->current[core] : &self->plain;
}

void scenes_finish(const Scenes *self)
{
    modules_warn_of_unused(self->modules);
}
