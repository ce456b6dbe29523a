/* Arm's debug interface over SWD, versions 5 and 6 (IHI 0031 and IHI 0074), as a debug port. Each
 * memory access port is a bus. */
#pragma once

#include "probe/dap.h"

typedef struct {
    guint32 target; /* its DP's TARGETSEL, where several share the wire; else 0 */
    guint32 ap;     /* the value of SELECT for its first bank */
    guint32 csw;    /* what kind of access it makes */
    gboolean is_apb;
    gboolean is_enabled; /* a locked chip turns its ports off */
    guint32 rom_table;   /* 0 if it has none */
} AdiBus;

typedef struct {
    DebugPort port;
    guint32 target_id; /* TARGETID without its revision; 0 if the DP has none */
    GArray *buses;     /* AdiBus */

    /* Private. */
    Dap *dap;
    GArray *drops;
    guint32 current; /* the target that is selected, or G_MAXUINT32 if that is not known */
    gboolean is_version_6;
} Adi;

/* Finds the debug ports on the wire, by reading only. A port that needs selecting must be among
 * `targets`, which ends with 0. Returns NULL, and sets no error, if none answers soundly. `dap`
 * must outlive the result. */
Adi *adi_find(Dap *dap, const guint32 *targets, GError **error);

/* Powers the debug logic up, and lists the buses. */
gboolean adi_attach(Adi *adi, GError **error);
