/* Hands events to a sink on a thread of its own, so that compressing and writing them never stalls
 * the wire. The queue is bounded: if the sink falls far behind, the source waits. */
#pragma once

#include "recording/event.h"

typedef struct Relay Relay;

/* `pause` is called on that thread between blocks of events, which come at least ten times a second
 * while there are any. */
Relay *relay_new(EventSink *sink, gboolean (*pause)(EventSink *sink, GError **error));

/* It takes no images or console text. It fails once the other sink has. */
EventSink *relay_sink(Relay *relay);

/* Waits until every event has been handed over, and frees the relay. */
gboolean relay_finish(Relay *relay, GError **error);
