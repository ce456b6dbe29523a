/* Keeps the stream in the firmware's memory, to be dumped later.
 *
 * The memory is a ring of pieces, each a frame or a line of text. Only whole pieces are overwritten
 * or dumped, so the host finds no damage at either end.
 */
#include "../../core/compiler.h"
#include "../lines.h"

/* A dump offers about so much at a time: few halts for semihosting, and a bounded search. */
#define DUMP_STEP_BYTES 4096U
#define MOST_DIGITS 10U

static volatile struct {
    mcuperf_byte_t *bytes;
    size_t size, oldest, used;
    mcuperf_keep_t keep;
    uint32_t missed;
    bool is_dumping;
    size_t notice_sent;
    size_t whole; /* so many of the oldest bytes are known to end with a piece */
} buffer;

void mcuperf_buffer_init(void *memory, size_t size, mcuperf_keep_t keep)
{
    buffer.bytes = (mcuperf_byte_t *)memory;
    buffer.size = memory ? size / sizeof(mcuperf_byte_t) : 0;
    buffer.keep = keep;
    buffer.oldest = buffer.used = buffer.missed = 0;
    buffer.is_dumping = false;
}

size_t mcuperf_buffer_used(void)
{
    return buffer.used * sizeof(mcuperf_byte_t);
}

uint32_t mcuperf_buffer_missed(void)
{
    return buffer.missed;
}

/* Where the byte is that has `age` older ones before it. */
static size_t buffer_index(size_t age)
{
    size_t before_wrap = buffer.size - buffer.oldest;
    return age < before_wrap ? buffer.oldest + age : age - before_wrap;
}

static unsigned buffer_peek(size_t age)
{
    return age < buffer.used ? buffer.bytes[buffer_index(age)] : 0U;
}

/* The length of the piece that starts there. A frame's may go beyond what the buffer has. */
static size_t piece_length(size_t age)
{
    if (buffer_peek(age) == WIRE_SYNC) {
        if (buffer.used - age < WIRE_HEADER_BYTES)
            return WIRE_HEADER_BYTES;
        unsigned kind = buffer_peek(age + 1);
        size_t length = wire_frame_length(kind, buffer_peek(age + 2));
        if (wire_is_kind(kind) && length)
            return length;
    }
    size_t length = 1;
    while (length < WIRE_MAX_FRAME_BYTES && age + length < buffer.used &&
           buffer_peek(age + length - 1) != '\n' && buffer_peek(age + length) != WIRE_SYNC)
        length++;
    return length;
}

static void drop_oldest(size_t count)
{
    buffer.oldest = buffer_index(count);
    buffer.used -= count;
}

static void count_missed(size_t count)
{
    uint32_t total = buffer.missed + (uint32_t)(count * sizeof(mcuperf_byte_t));
    buffer.missed = total < buffer.missed ? UINT32_MAX : total;
}

size_t mcuperf_buffer_write(const void *bytes, size_t count)
{
    if (buffer.is_dumping)
        return 0;
    while (buffer.keep == MCUPERF_KEEP_LATEST && buffer.used && buffer.size - buffer.used < count) {
        size_t length = piece_length(0);
        length = length < buffer.used ? length : buffer.used;
        drop_oldest(length);
        count_missed(length);
    }
    mcuperf_byte_t *ring = buffer.bytes;
    size_t size = buffer.size;
    size_t kept = count < size - buffer.used ? count : size - buffer.used;
    size_t at = buffer_index(buffer.used);
    for (size_t i = 0; i < kept; i++) {
        ring[at] = ((const mcuperf_byte_t *)bytes)[i];
        at = at + 1 == size ? 0 : at + 1;
    }
    buffer.used += kept;
    count_missed(count - kept);
    return count;
}

static size_t offer(mcuperf_write_t write, const mcuperf_byte_t *bytes, size_t count)
{
    size_t taken = write(bytes, count);
    return taken > count ? 0 : taken; /* such as the -1 of a failed write() */
}

static mcuperf_byte_t *notice_append(mcuperf_byte_t *at, const char *text)
{
    while (*text)
        *at++ = MCUPERF_LOW_BYTE((unsigned)*text++);
    return at;
}

/* Tells the host that this is not the whole run. Returns false once that has been said. */
static bool dump_notice(mcuperf_write_t write)
{
    mcuperf_byte_t line[sizeof WIRE_LINE_KEPT_FIRST + MOST_DIGITS + sizeof WIRE_LINE_KEPT_END];
    mcuperf_byte_t *end = notice_append(
        line, buffer.keep == MCUPERF_KEEP_FIRST ? WIRE_LINE_KEPT_FIRST : WIRE_LINE_KEPT_LATEST);
    for (uint32_t rest = buffer.missed; rest; rest /= 10)
        end++;
    mcuperf_byte_t *digit = end;
    for (uint32_t rest = buffer.missed; rest; rest /= 10)
        *--digit = MCUPERF_LOW_BYTE('0' + rest % 10);
    end = notice_append(end, WIRE_LINE_KEPT_END "\r\n");

    size_t left = (size_t)(end - line) - buffer.notice_sent;
    if (left)
        buffer.notice_sent += offer(write, end - left, left);
    return left != 0;
}

static void dump_pieces(mcuperf_write_t write)
{
    while (buffer.whole < DUMP_STEP_BYTES && buffer.whole < buffer.used) {
        size_t length = piece_length(buffer.whole);
        if (length <= buffer.used - buffer.whole)
            buffer.whole += length;
        else
            buffer.used = buffer.whole; /* the frame that filled the buffer */
    }
    size_t before_wrap = buffer.size - buffer.oldest;
    size_t count = buffer.whole < before_wrap ? buffer.whole : before_wrap;
    size_t taken = count ? offer(write, &buffer.bytes[buffer.oldest], count) : 0;
    drop_oldest(taken);
    buffer.whole -= taken;
}

bool mcuperf_buffer_dump(mcuperf_write_t write)
{
    if (!buffer.is_dumping) {
        /* The agent's last frame may have to wait for the room that the first poll makes. */
        if (mcuperf_poll())
            mcuperf_poll();
        buffer.is_dumping = true;
        buffer.notice_sent = buffer.whole = 0;
    }
    if (buffer.missed && dump_notice(write))
        return true;
    dump_pieces(write);
    if (buffer.used)
        return true;
    buffer.missed = 0;
    buffer.is_dumping = false;
    mcuperf_poll(); /* an agent whose ring has filled meanwhile calls `wake` no more */
    return false;
}
