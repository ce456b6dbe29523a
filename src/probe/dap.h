/* CMSIS-DAP over SWD, as Arm's CMSIS-DAP documentation defines it.
 *
 * The steps of a batch are packed into as few commands as fit. As many commands are under way as
 * the probe has buffers, and the next goes out as each answer comes. */
#pragma once

#include "probe/pipe.h"
#include "probe/port.h"

/* A register is its address in the DP, or that in the AP's bank plus DAP_AP. */
enum { DAP_AP = 1 };

typedef struct Dap Dap;

/* Takes over `pipe`. Returns NULL on failure. */
Dap *dap_open(Pipe *pipe, GError **error);
void dap_free(Dap *dap);

guint dap_buffers(const Dap *dap);
guint dap_packet_bytes(const Dap *dap);

/* These need that no batch is under way. An answer is given after its first byte, and lasts until
 * the next. As many commands as there are buffers can be posted before one is collected. */
gboolean dap_set_clock(Dap *dap, guint32 hz, GError **error);
gboolean dap_post(Dap *dap, const guint8 *bytes, gsize size, GError **error);
gboolean dap_collect(Dap *dap, guint8 id, Cursor *answer, GError **error);
gboolean dap_ask(Dap *dap, const guint8 *bytes, gsize size, Cursor *answer, GError **error);
gboolean dap_ask_number(Dap *dap, guint8 info_id, guint *number, GError **error);

/* The steps between these two belong to `batch`, which gets the words that they read. */
void dap_begin(Dap *dap, Batch *batch);
gboolean dap_end(Dap *dap, GError **error);

gboolean dap_wait(Dap *dap, Batch *batch, GError **error);

void dap_read(Dap *dap, guint reg, guint count);
void dap_write(Dap *dap, guint reg, guint32 value);

/* Reads a register, but keeps the word from the batch. */
void dap_touch(Dap *dap, guint reg);

/* Puts the next `count` writes into one command, which ends at the first that fails. */
void dap_keep_together(Dap *dap, guint count);

/* Counts the commands so far. */
guint dap_commands(const Dap *dap);

/* Sends up to 256 bits on SWDIO, the lowest first. */
void dap_send_bits(Dap *dap, const guint8 *bytes, guint count);

/* Writes TARGETSEL, which no target acknowledges. */
void dap_select_target(Dap *dap, guint32 id);
