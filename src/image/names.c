#include "image/names.h"

#include <libiberty/demangle.h>
#include <string.h>

static gboolean starts_with_any(const char *text, const char *const *starts)
{
    for (; *starts; starts++)
        if (g_str_has_prefix(text, *starts))
            return TRUE;
    return FALSE;
}

static gboolean ends_with_any(const char *text, const char *const *ends)
{
    for (; *ends; ends++)
        if (g_str_has_suffix(text, *ends))
            return TRUE;
    return FALSE;
}

gboolean name_is_label(const char *symbol)
{
    /* Keil's and TI's linkers name real code with a dollar too. */
    static const char *const code[] = {"$Ven$", "$Tramp$", "$Sub$$", "$Super$$", NULL};
    static const char *const labels[] = {"$", ".", "??", "C$$", NULL};
    return starts_with_any(symbol, labels) && !starts_with_any(symbol, code);
}

Boundary name_boundary(const char *symbol)
{
    static const char *const starts[] = {"_start",    "_start__", "_stext", "$$Base",
                                         "LoadStart", "RunStart", NULL};
    static const char *const ends[] = {"_end",    "_end__", "_etext", "$$Limit",
                                       "LoadEnd", "RunEnd", NULL};
    if (ends_with_any(symbol, starts) && strcmp(symbol + strspn(symbol, "_"), "start") != 0)
        return BOUNDARY_START;
    return ends_with_any(symbol, ends) ? BOUNDARY_END : BOUNDARY_NONE;
}

gboolean name_is_reserved(const char *symbol)
{
    return symbol[0] == '_' || strchr(symbol, '$') != NULL;
}

char name_mapping_kind(const char *symbol)
{
    gboolean is_one = symbol[0] == '$' && symbol[1] && strchr("atdx", symbol[1]) &&
                      (!symbol[2] || symbol[2] == '.');
    return (char)(is_one ? symbol[1] : 0);
}

static gboolean is_clone_word(const char *word, gsize length)
{
    static const char *const words[] = {"isra", "part",       "constprop", "cold",       "lto_priv",
                                        "llvm", "localalias", "__uniq",    "specialized"};
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
        if (length == strlen(words[i]) && strncmp(word, words[i], length) == 0)
            return TRUE;
    return length && strspn(word, "0123456789") >= length;
}

/* From the end, since Rust's names are full of dots and dollars. GCC for Xtensa uses the dollar. */
gsize name_stem_length(const char *symbol)
{
    gsize length = strlen(symbol);
    for (gsize at = length; at > 1; at--) {
        if (symbol[at - 1] != '.' && symbol[at - 1] != '$')
            continue;
        if (!is_clone_word(symbol + at, length - at))
            break;
        length = at - 1;
    }
    return length;
}

Stub name_stub(const char *symbol, gboolean is_typed)
{
    /* The target's name lies between `before` and `end`. */
    static const struct {
        const char *start, *before, *end, *kind;
    } forms[] = {
        {"__", "__", "_veneer", "veneer"}, /* GNU ld */
        {"__", "__", "_from_thumb", "veneer"}, {"__", "__", "_from_arm", "veneer"},
        {"__Thumb", "Thunk_", "", "veneer"}, /* LLD */
        {"__ARM", "Thunk_", "", "veneer"},     {"__AArch64", "Thunk_", "", "veneer"},
        {"$Ven$", "$$", "", "veneer"}, /* armlink, and its map */
        {"", " Veneer to ", "", "veneer"},     {"?Veneer", " for ", "", "veneer"}, /* IAR */
        {"$Tramp$", "$$", "", "trampoline"},                                       /* TI */
    };
    /* The jump table of an ESP chip's ROM. newlib's __call_exitprocs is typed. */
    if (!is_typed && g_str_has_prefix(symbol, "__call_"))
        return (Stub){"trampoline", symbol + strlen("__call_"), strlen(symbol) - strlen("__call_")};
    for (gsize i = 0; i < G_N_ELEMENTS(forms); i++) {
        const char *before =
            g_str_has_prefix(symbol, forms[i].start) && g_str_has_suffix(symbol, forms[i].end)
                ? strstr(symbol, forms[i].before)
                : NULL;
        const char *target = before ? before + strlen(forms[i].before) : "";
        if (strlen(target) > strlen(forms[i].end))
            return (Stub){forms[i].kind, target, strlen(target) - strlen(forms[i].end)};
    }
    return (Stub){0};
}

/* Linker maps, and nm -C, have names that are demangled already. */
static gsize length_without_parameters(const char *name)
{
    const char *close = strrchr(name, ')');
    if (!close || strpbrk(close, ":>}"))
        return strlen(name);
    guint depth = 0;
    for (const char *at = close; at > name; at--) {
        depth += *at == ')';
        if (*at == '(' && --depth == 0)
            return (gsize)(at - name);
    }
    return strlen(name);
}

char *name_demangle(const char *symbol, NameDetail detail)
{
    int options = DMGL_AUTO | DMGL_ANSI | DMGL_RET_DROP | (detail == NAME_BRIEF ? 0 : DMGL_PARAMS);
    char *name = cplus_demangle(symbol, options);
    if (name)
        return name;
    return detail == NAME_BRIEF ? g_strndup(symbol, length_without_parameters(symbol))
                                : g_strdup(symbol);
}

char *name_demangle_as_binutils(const char *symbol)
{
    return cplus_demangle(symbol, DMGL_AUTO | DMGL_ANSI | DMGL_PARAMS);
}
