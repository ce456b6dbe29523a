/* Turns frames into lines of base64 (RFC 4648) or hex.
 *
 * The byte that completes a line is not taken until all the line has gone. So the caller sees that
 * more is waiting, and nothing is ever left here to be flushed.
 */
#include "../../core/compiler.h"
#include "../lines.h"

#define LINE_ENDING WIRE_LINE_END "\r\n"
#define LENGTH_KNOWN 3U /* after so many bytes of a frame */

static struct {
    mcuperf_write_t write;
    unsigned digit_bits;
    unsigned frame_at, frame_length; /* the former is 0 between frames */
    unsigned kind;
    unsigned bits, bit_count; /* the lowest so many have no digit yet */
    unsigned length, sent;
    bool is_complete;
    mcuperf_byte_t line[MCUPERF_TEXT_LINE];
} encoder;

void mcuperf_text_init(mcuperf_write_t write, mcuperf_encoding_t encoding)
{
    encoder.write = write;
    encoder.digit_bits = encoding == MCUPERF_HEX ? 4 : 6;
    encoder.frame_at = encoder.bit_count = encoder.length = encoder.sent = 0;
    encoder.is_complete = false;
}

static void line_append(const char *text)
{
    while (*text)
        encoder.line[encoder.length++] = MCUPERF_LOW_BYTE((unsigned)*text++);
}

static void line_append_bits(unsigned bits, unsigned count)
{
    const char *digits = encoder.digit_bits == 4
                             ? "0123456789ABCDEF"
                             : "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    encoder.bits = encoder.bits << count | bits;
    for (encoder.bit_count += count; encoder.bit_count >= encoder.digit_bits;) {
        encoder.bit_count -= encoder.digit_bits;
        unsigned value = encoder.bits >> encoder.bit_count & ((1U << encoder.digit_bits) - 1);
        encoder.line[encoder.length++] = MCUPERF_LOW_BYTE((unsigned)digits[value]);
    }
}

static void complete_line(void)
{
    if (encoder.bit_count) {
        const char *padding = encoder.bit_count == 2 ? "==" : "=";
        line_append_bits(0, encoder.digit_bits - encoder.bit_count);
        line_append(padding);
    }
    line_append(LINE_ENDING);
    encoder.is_complete = true;
}

/* Returns whether `byte` is the last of its frame, or shows that this was none. */
static bool ends_frame(unsigned byte)
{
    if (++encoder.frame_at < LENGTH_KNOWN) {
        encoder.kind = byte;
        return encoder.frame_at > 1 && !wire_is_kind(byte);
    }
    if (encoder.frame_at == LENGTH_KNOWN)
        encoder.frame_length = wire_frame_length(encoder.kind, byte);
    return encoder.frame_at >= encoder.frame_length;
}

static void encode(unsigned byte)
{
    if (!encoder.length)
        line_append(encoder.digit_bits == 4 ? WIRE_LINE_HEX : WIRE_LINE_BASE64);
    line_append_bits(byte, 8);
    if (ends_frame(byte))
        encoder.frame_at = 0;
    if (!encoder.frame_at || encoder.length == MCUPERF_TEXT_LINE - (sizeof LINE_ENDING - 1))
        complete_line();
}

static size_t pass_on(const mcuperf_byte_t *bytes, size_t count)
{
    size_t taken = encoder.write(bytes, count);
    return taken > count ? 0 : taken; /* such as the -1 of a failed write() */
}

/* Returns true once all of it has gone. */
static bool send_line(void)
{
    encoder.sent += (unsigned)pass_on(&encoder.line[encoder.sent], encoder.length - encoder.sent);
    if (encoder.sent < encoder.length)
        return false;
    encoder.length = encoder.sent = 0;
    encoder.is_complete = false;
    return true;
}

size_t mcuperf_text_write(const void *bytes, size_t count)
{
    const mcuperf_byte_t *in = (const mcuperf_byte_t *)bytes;
    size_t done = 0;
    while (done < count && encoder.write) {
        if (encoder.is_complete) {
            if (!send_line())
                break;
            done++;
        } else if (encoder.frame_at || in[done] == WIRE_SYNC) {
            encode(in[done]);
            done += !encoder.is_complete;
        } else {
            size_t end = done;
            while (end < count && in[end] != WIRE_SYNC)
                end++;
            done += pass_on(&in[done], end - done);
            if (done < end)
                break;
        }
    }
    return done;
}
