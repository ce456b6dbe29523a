/* JTAG through the MPSSE of FTDI's high-speed chips. */
#pragma once

#include "probe/cable.h"

typedef struct {
    guint16 vendor, product;
    guint channel;
    guint16 levels, outputs; /* of the 16 pins */
    char *serial;            /* or NULL */
} FtdiBoard;

/* Reads ftdi:BOARD[,KEY=VALUE]..., as docs/probes.md defines it. */
gboolean ftdi_board_parse(const char *source, FtdiBoard *board, GError **error);
void ftdi_board_clear(FtdiBoard *board);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FtdiBoard, ftdi_board_clear)

/* Takes over `pipe`. No pin is driven until a clock is set. Returns NULL on failure. */
Cable *ftdi_open(Pipe *pipe, const FtdiBoard *board, GError **error);
