/* The chip behind a probe: which it is, and its cores. */
#pragma once

#include "link/transcript.h"
#include "probe/probes.h"
#include "probe/swo.h"
#include "target/core.h"

typedef enum { FLASH_VOLTAGE_UNKNOWN, FLASH_AT_3V3, FLASH_AT_1V8 } FlashVoltage;

typedef struct {
    const char *source; /* NULL for the one probe that is plugged in */
    const Chip *chip;   /* as the user named it, if it has `cores`; or NULL */
    CpuFamily cpu;      /* of any chip that the user named, or CPU_UNKNOWN */
    const Images *images;
    guint32 clock_hz; /* 0 for the fastest of the usual ones that works */
    FlashVoltage flash_voltage;
    gboolean fast;          /* take OpenOCD's undocumented route */
    gboolean is_live;       /* the GDB server reads memory while the core runs */
    Transcript *transcript; /* gets all traffic with the probe or the server; or NULL */
} TargetRequest;

typedef struct {
    char *through; /* the name of the probe or the server */
    Probe *probe;  /* NULL for a server */
    gboolean is_openocd;
    DebugPort *port;
    Changes *changes;
    const Chip *chip;    /* NULL for an Arm chip that needs no entry */
    SwoReceiver *swo;    /* NULL if there is none */
    guint32 clock_hz;    /* 0 if it is not known */
    gboolean was_slowed; /* the usual clock was too fast */
    Transcript *transcript;
    const Images *images; /* those of the request */
    GArray *cores;        /* Core; none is armed yet */
    CoreKind served;      /* of a core that only a GDB server reaches */
} Target;

/* Whether `source` names a probe or a debug server. */
gboolean source_is_target(const char *source);

/* Resets nothing, and halts nothing unless a GDB server does on attaching. Returns NULL on failure.
 */
Target *target_open(const TargetRequest *request, GError **error);

/* Takes back every change. */
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

/* The chip, and the way to it. The caller frees the text. */
char *target_describe(const Target *target);

/* Gives `target->chip`, or else what the images or the memory say, which can be NULL too. */
gboolean target_recognise(const Target *target, const Chip **chip, GError **error);

/* The same as core_check_running(), for the first core, if its state can be seen. */
gboolean target_check_running(Target *target, gboolean resume, gboolean *was_halted,
                              GError **error);

/* Fails, and says what else would work, unless memory can be read while the core runs. */
gboolean target_check_live(const Target *target, GError **error);

/* Whether a request with `fast` would work. */
gboolean target_offers_fast(const Target *target);

/* Such as "rp2040" or "Cortex-M". */
const char *target_name(const Target *target);
