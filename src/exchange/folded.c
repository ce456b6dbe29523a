#include "exchange/folded.h"

static void write_below(const Node *parent, GString *path, GString *out)
{
    gsize length = path->len;
    for (guint i = 0; i < parent->children->len; i++) {
        const Node *node = parent->children->pdata[i];
        /* The format has no way to escape its separator. */
        g_autofree char *name = g_strdelimit(g_strdup(node->row->function), ";", ':');
        g_string_append_printf(path, "%s%s", length ? ";" : "", name);
        if (node->self.weight)
            g_string_append_printf(out, "%s %" G_GUINT64_FORMAT "\n", path->str, node->self.weight);
        write_below(node, path, out);
        g_string_truncate(path, length);
    }
}

void folded_write(const Profile *profile, GString *out)
{
    g_autoptr(GString) path = g_string_new("");
    write_below(&profile->root, path, out);
}
