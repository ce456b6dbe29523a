/* The USB side: the probes, the bus with its timing, and the requests that travel on it. */
#ifndef USB_H
#define USB_H

#include <libusb.h>

#include "sim.h"

enum { MAX_PACKET = 512 };

typedef struct Probe Probe;

/* What runs in a probe. It works ahead: on receiving a packet it does all that it can, and notes
 * when each result would have been ready. */
typedef struct {
    void (*init)(Probe *probe);

    /* When it can take an OUT packet, or give an IN packet. NEVER if that waits on the host. */
    Time (*can_receive)(Probe *probe);
    Time (*can_send)(Probe *probe);

    void (*receive)(Probe *probe, const uint8_t *packet, size_t size, Time at);
    size_t (*send)(Probe *probe, uint8_t *packet, Time at);

    /* Returns the size of the reply in `data`, which holds MAX_PACKET, or -1 to stall. Optional. */
    int (*control)(Probe *probe, const struct libusb_control_setup *setup, uint8_t *data, Time at);
} Firmware;

extern const Firmware cmsis_dap_firmware, esp_usb_jtag_firmware, ftdi_firmware;

enum { MAX_INTERFACES = 3 };

typedef struct {
    uint8_t class, subclass, protocol;
    uint8_t type;         /* of its endpoints' transfers */
    uint8_t endpoints[2]; /* 0 where there is none */
    bool kernel_driver;   /* whether one binds to it */
    const char *name;
} Interface;

typedef struct {
    const char *name; /* in SIM_PROBE */
    const char *manufacturer, *product, *serial;
    const Firmware *firmware;
    uint16_t vendor_id, product_id, release;
    uint8_t debug_interface; /* the one that the firmware serves */
    uint8_t interface_count;
    Interface interfaces[MAX_INTERFACES];
} Product;

/* A preset of the timing model. */
typedef struct {
    const char *name;
    size_t packet, overhead; /* bytes */
    int64_t bits_per_second;
    Time quantum, host_delay;
    Time frame; /* an interrupt endpoint carries one packet in each */
} Speed;

typedef enum { PIPE_CONTROL, PIPE_OUT, PIPE_IN, PIPE_UNSERVED, PIPES } Pipe;

struct Probe {
    const Product *product;
    const Speed *speed;
    char *serial;
    void *state; /* the firmware's */

    GQueue pending[PIPES];
    Time last_packet[PIPES];

    const void *claimed_by[MAX_INTERFACES];
    bool detached[MAX_INTERFACES];
    uint8_t address;
};

enum { MAX_PROBES = 8 };

extern Probe probes[MAX_PROBES];
extern size_t probe_count;

/* Reads the settings and builds everything, the first time that it is called. */
void probes_start(void);

bool probe_is_hid(const Probe *probe);

/* The text of a string descriptor, or NULL. An interface's is STRING_INTERFACE plus its number. */
enum { STRING_MANUFACTURER = 1, STRING_PRODUCT, STRING_SERIAL, STRING_INTERFACE };
const char *probe_string(const Probe *probe, unsigned index);

typedef struct Request Request;

struct Request {
    Probe *probe;
    Pipe pipe;
    uint8_t *buffer; /* a control transfer's starts with its set-up packet */
    size_t length;
    bool add_empty_packet;
    void (*on_report)(Request *request); /* optional */

    /* Set by the bus. */
    size_t actual;
    enum libusb_transfer_status status;
    bool in_flight; /* from submission until it is reported */
    Time submitted, deadline, report_at;
};

bool bus_unplugged(void);

/* A timeout of 0 is none. Returns false if the probe has been unplugged. */
bool bus_submit(Request *request, unsigned timeout_ms);

/* Returns false if the request had finished already. */
bool bus_cancel(Request *request);

/* Takes a request off the bus without a report. */
void bus_forget(Request *request);

/* Waits until some requests have been reported, or until `deadline`. Returns false if a signal
 * came first. */
bool bus_handle_events(Time deadline);

/* Submits a request and waits for its report. */
void bus_transfer(Request *request, unsigned timeout_ms);

/* Carries all the packets that are due by the host's present time. */
void bus_catch_up(void);

#endif
