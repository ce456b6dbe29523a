#include "capture/itm.h"

enum { SIZE_BITS = 3, FROM_HARDWARE = 4, GOES_ON = 0x80, SYNC_ZEROS = 5, SYNC_END = 0x80 };
enum { HEADER_OVERFLOW = 0x70, HEADER_GLOBAL_LOW = 0x94, HEADER_GLOBAL_HIGH = 0xB4 };
enum { HEADER_WRAP = 0x05, HEADER_EXCEPTION = 0x0E, HEADER_NO_PC = 0x15, HEADER_PC = 0x17 };
enum { HEADER_PMU_WRAP = 0x1D, FIRST_DATA_SOURCE = 8, LAST_DATA_SOURCE = 23 };
enum { FORM_BITS = 0x8F, FORM_SHORT_TIME = 0x00, FORM_PAGE = 0x08, SHORT_VALUE_SHIFT = 4 };
enum { LONG_TIME_BITS = 0xCF, LONG_TIME = 0xC0, MOST_TIME_BYTES = 4, MOST_HIGH_BYTES = 6 };
enum { NO_PC_ASLEEP = 0, NO_PC_FORBIDDEN = 0xFF, EXCEPTION_RESERVED_BITS = 0xCE00 };

static ItmKind kind_from_hardware(guint8 header, guint64 value)
{
    guint source = header >> ITM_PORT_SHIFT;
    switch (header) {
    case HEADER_PC:
        return value & 1 ? ITM_MALFORMED : ITM_SAMPLE;
    case HEADER_NO_PC:
        if (value == NO_PC_ASLEEP)
            return ITM_SLEEP;
        return value == NO_PC_FORBIDDEN ? ITM_FORBIDDEN : ITM_MALFORMED;
    case HEADER_EXCEPTION:
        return value >> ITM_STEP_SHIFT && !(value & EXCEPTION_RESERVED_BITS) ? ITM_EXCEPTION
                                                                             : ITM_MALFORMED;
    case HEADER_WRAP:
        return value && !(value >> DWT_COUNTERS) ? ITM_WRAP : ITM_MALFORMED;
    case HEADER_PMU_WRAP:
        return ITM_OTHER;
    default:
        return source >= FIRST_DATA_SOURCE && source <= LAST_DATA_SOURCE ? ITM_OTHER
                                                                         : ITM_MALFORMED;
    }
}

static ItmKind read_source(Cursor *in, ItmPacket *packet)
{
    guint code = packet->header & SIZE_BITS;
    packet->payload_bytes = (guint8)(1 << (code - 1));
    packet->value = code == SIZE_BITS ? cursor_fixed(in, 4) : cursor_fixed(in, code);
    return packet->header & FROM_HARDWARE ? kind_from_hardware(packet->header, packet->value)
                                          : ITM_SOFTWARE;
}

static ItmKind read_stamp(Cursor *in, ItmPacket *packet, ItmKind kind, guint most_bytes)
{
    while (packet->payload_bytes < most_bytes) {
        guint64 byte = cursor_fixed(in, 1);
        packet->value |= (byte & ~(guint64)GOES_ON) << 7 * packet->payload_bytes++;
        if (!(byte & GOES_ON))
            return kind;
    }
    return ITM_MALFORMED;
}

static ItmKind read_sync(Cursor *in)
{
    for (guint zeros = 1; zeros < ITM_LONGEST_PACKET; zeros++) {
        guint64 byte = cursor_fixed(in, 1);
        if (byte)
            return byte == SYNC_END && zeros >= SYNC_ZEROS ? ITM_SYNC : ITM_MALFORMED;
    }
    return ITM_MALFORMED;
}

static ItmKind read_protocol(Cursor *in, ItmPacket *packet)
{
    guint8 header = packet->header;
    if (header == 0)
        return read_sync(in);
    if (header == HEADER_OVERFLOW)
        return ITM_OVERFLOW;
    if (header == HEADER_GLOBAL_LOW)
        return read_stamp(in, packet, ITM_GLOBAL_LOW, MOST_TIME_BYTES);
    if (header == HEADER_GLOBAL_HIGH)
        return read_stamp(in, packet, ITM_GLOBAL_HIGH, MOST_HIGH_BYTES);
    if ((header & LONG_TIME_BITS) == LONG_TIME)
        return read_stamp(in, packet, ITM_LOCAL_TIME, MOST_TIME_BYTES);
    packet->value = header >> SHORT_VALUE_SHIFT;
    if ((header & FORM_BITS) == FORM_SHORT_TIME)
        return ITM_LOCAL_TIME;
    return (header & FORM_BITS) == FORM_PAGE ? ITM_PAGE : ITM_MALFORMED;
}

ItmPacket itm_read(Cursor *bytes)
{
    Cursor in = {bytes->at, bytes->end};
    ItmPacket packet = {.header = (guint8)cursor_fixed(&in, 1)};
    packet.kind =
        packet.header & SIZE_BITS ? read_source(&in, &packet) : read_protocol(&in, &packet);
    if (in.overrun)
        packet.kind = ITM_SHORT;
    else
        bytes->at = packet.kind == ITM_MALFORMED ? bytes->at + 1 : in.at;
    return packet;
}
