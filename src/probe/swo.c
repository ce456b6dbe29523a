#include "probe/swo.h"

typedef struct {
    SwoReceiver receiver;
    Link *link;
    gboolean is_away;
} LinkReceiver;

static gboolean start(SwoReceiver *receiver, guint32 trace_hz, guint32 *baud, GError **error)
{
    (void)trace_hz;
    (void)error;
    *baud = receiver->fixed_baud;
    return TRUE;
}

static gboolean read_link(SwoReceiver *receiver, GByteArray *bytes, guint timeout_ms,
                          gboolean *has_overrun, GError **error)
{
    LinkReceiver *self = (LinkReceiver *)receiver;
    LinkStatus status = self->link->read(self->link, bytes, timeout_ms, error);
    *has_overrun = self->is_away && status == LINK_OPEN;
    self->is_away = status == LINK_AWAY;
    receiver->has_ended = status == LINK_ENDED;
    return status != LINK_FAILED;
}

static void free_receiver(SwoReceiver *receiver)
{
    link_free(((LinkReceiver *)receiver)->link);
    g_free(receiver);
}

SwoReceiver *swo_receiver_on_link(Link *link)
{
    LinkReceiver *self = g_new(LinkReceiver, 1);
    *self = (LinkReceiver){
        {.start = start, .read = read_link, .free = free_receiver, .fixed_baud = link->baud}, link};
    return &self->receiver;
}

void swo_receiver_free(SwoReceiver *self)
{
    self->free(self);
}
