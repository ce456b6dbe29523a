/* Byte streams to a board. */
#pragma once

#include <glib.h>

typedef enum {
    LINK_OPEN,   /* more may come */
    LINK_AWAY,   /* the port has vanished, and each read tries to open it again */
    LINK_ENDED,  /* nothing more will come */
    LINK_FAILED, /* the same, with an error */
} LinkStatus;

typedef enum { LINE_DEFAULT, LINE_ON, LINE_OFF } LineLevel;

typedef struct {
    LineLevel dtr, rts; /* only a serial port takes other than the default */
} LinkOptions;

typedef struct Link Link;

/* Each kind of link embeds this as its first member. */
struct Link {
    /* Waits at most `timeout_ms`, and appends whatever has come to `bytes`. */
    LinkStatus (*read)(Link *link, GByteArray *bytes, guint timeout_ms, GError **error);
    /* Sends what it can without waiting; the protocol repeats what matters. NULL if the link
     * leads one way only. */
    void (*write)(Link *link, const guint8 *bytes, gsize count);
    /* Sends everything, or fails once the other side has gone or `timeout_ms` have passed; some of
     * the bytes may have left by then. NULL where `write` is. */
    gboolean (*send)(Link *link, const guint8 *bytes, gsize count, guint timeout_ms,
                     GError **error);
    void (*free)(Link *link);
    guint32 baud;       /* 0 unless it is a serial port */
    gboolean is_in_ram; /* it is a ring in the target's memory */
    gboolean is_saved;  /* it replays bytes, so the host's clock says nothing about them */
};

/* Whether `source`, which may be NULL, is KIND or KIND:ANYTHING. */
gboolean source_has_kind(const char *source, const char *kind);

/* Whether `source` is a byte stream of one of the kinds, with something after its colon. */
gboolean source_is_link(const char *source);

/* Whether it is of a kind that replays bytes. `source` may be NULL. */
gboolean source_is_saved(const char *source);

/* Appends how each kind is written, with ", " after each. */
void link_append_kinds(GString *text);

/* Returns NULL on failure. */
Link *link_open(const char *source, const LinkOptions *options, GError **error);

void link_free(Link *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Link, link_free)
