/* Stack evidence: finds the words that may be return addresses, and sends those that the host
 * cannot guess. The host knows each function's frame, so it can tell the live ones from the stale.
 */
#include "agent.h"

#include "port.h"

#if MCUPERF_WITH_STACKS

#define DEFAULT_SCAN_BYTES 8192U
/* A scan that is cut short starts on a multiple of this, so that its tokens repeat. */
#define CUT_ALIGNMENT 256U
/* A stack pointer further than this below the default top is taken to be in some other RAM. */
#define DEFAULT_TOP_REACH_BYTES 0x10000U

/* The return addresses in one code range. A count of 0 ends the list. */
typedef struct {
    uint32_t lowest, count, first_site;
} window_t;

static struct {
    /* For the sample in hand. */
    bool in_handler, with_pointers;
    bool every_word, every_range; /* whether candidates can be even, or outside the first range */
    const uint32_t *top;
    uint32_t bits; /* not yet in the ring */
    unsigned bit_count;
    uint32_t last_byte; /* beyond it there is only room to give up */

    unsigned site_bits;
    uint32_t scan_bytes;
    window_t windows[MCUPERF_CODE_RANGES + 1];
    wire_predictor_t predictor;
} coder;

void mcuperf_stack_init(const mcuperf_config_t *config)
{
    window_t *window = coder.windows;
    uint32_t sites = WIRE_SITE_CODE;
    for (unsigned i = 0; i < MCUPERF_CODE_RANGES; i++) {
        uint32_t halfwords = mcuperf_range_bytes(&config->code[i]) / 2;
        if (halfwords > 1) {
            window->lowest = mcuperf_range_start(&config->code[i]) + MCUPERF_PORT_CALL_DISTANCE;
            window->count = halfwords - 1; /* both halves of the call must be in the range */
            window->first_site = sites;
            window++;
        }
        sites += halfwords;
    }
    window->count = 0;
    coder.site_bits = mcuperf_port_log2(sites - 1) + 1;
    coder.scan_bytes = config->scan_limit ? config->scan_limit : DEFAULT_SCAN_BYTES;
    if (coder.scan_bytes > 4 * WIRE_MAX_SCAN_WORDS)
        coder.scan_bytes = 4 * WIRE_MAX_SCAN_WORDS;
}

void mcuperf_stack_forget(void)
{
    /* Volatile keeps the compiler from calling memset(). */
    volatile uint32_t *word = (volatile uint32_t *)&coder.predictor;
    for (size_t left = sizeof coder.predictor / sizeof *word; left; left -= 4, word += 4) {
        word[0] = 0;
        word[1] = 0;
        word[2] = 0;
        word[3] = 0;
    }
}

/* Moves the whole bytes among the waiting bits to the ring. */
static MCUPERF_NOINLINE void flush_bits(void)
{
    uint32_t head = mcuperf_agent.head;
    uint32_t end = head + coder.bit_count / 8;
    uint32_t bits = coder.bits;
    for (; head != end; bits >>= 8)
        MCUPERF_RING(head++) = (uint8_t)bits;
    mcuperf_agent.head = end;
    coder.bits = bits;
    coder.bit_count %= 8;
}

/* From 1 to 25 bits at a time, the lowest first. */
static inline void put_bits(uint32_t value, unsigned count)
{
    if (coder.bit_count + count > 32)
        flush_bits();
    coder.bits |= value << coder.bit_count;
    coder.bit_count += count;
}

/* An Exp-Golomb code of a value up to 4097, and then one more bit, `flag`. */
static MCUPERF_NOINLINE void put_number(uint32_t value, unsigned order, uint32_t flag)
{
    value += 1U << order;
    unsigned digits = mcuperf_port_log2(value);
    uint32_t code = (value - ((flag ^ 1) << digits)) << 1 | 1;
    put_bits(code << (digits - order), 2 * digits - order + 2);
}

/* Sends a token that the first guess did not give, after `run` tokens that it did. Returns false
 * when the ring is nearly full. */
static MCUPERF_NOINLINE bool put_surprise(uint32_t *guess, uint32_t run, uint32_t token)
{
    bool missed = token != guess[1];
    guess[1] = guess[0];
    guess[0] = token;
    put_number(run, WIRE_RUN_ORDER, missed);
    if (missed) {
        uint32_t site = token >> WIRE_TOKEN_SITE_SHIFT;
        uint32_t slot = wire_hash(site, WIRE_CACHE_BITS);
        put_number(token & WIRE_TOKEN_MAX_GAP, WIRE_GAP_ORDER, (token & WIRE_TOKEN_END) != 0);
        bool recent = coder.predictor.recent_site[slot] == site;
        coder.predictor.recent_site[slot] = site;
        put_bits(recent ? slot << 1 : site << 1 | 1,
                 1 + (recent ? WIRE_CACHE_BITS : coder.site_bits));
    }
    return (int32_t)(coder.last_byte - mcuperf_agent.head) >= 0;
}

/* Counts halfwords from an odd address. The rotation makes the result huge if `word` is even. */
static inline uint32_t halfwords_from(uint32_t lowest, uint32_t word)
{
    return (word - lowest) >> 1 | (word - lowest) << 31;
}

/* The site of `word` if it can be a return address, else WIRE_SITE_NONE. */
static MCUPERF_NOINLINE uint32_t return_site(uint32_t word)
{
    for (const window_t *window = coder.windows; window->count; window++) {
        uint32_t index = halfwords_from(window->lowest, word);
        if (index < window->count)
            return mcuperf_port_follows_call(word) ? window->first_site + index : WIRE_SITE_NONE;
    }
    return coder.in_handler && mcuperf_port_is_exception_return(word) ? WIRE_SITE_EXCEPTION_RETURN
                                                                      : WIRE_SITE_NONE;
}

/* The site of `word` if it points at a word from `from` up to the top, else WIRE_SITE_NONE. */
static uint32_t pointer_site(uint32_t word, const uint32_t *from)
{
    uint32_t distance = word - (uintptr_t)from;
    if (distance % 4 || distance >= (uintptr_t)coder.top - (uintptr_t)from)
        return WIRE_SITE_NONE;
    return WIRE_SITE_POINTER + distance / 4;
}

/* Where the walk down the stack has got to. */
typedef struct {
    const uint32_t *slot; /* the word in hand */
    const uint32_t *last; /* the word of the last token */
    uint32_t *guess;
    uint32_t run; /* first guesses that were right, and are not yet sent */
} walk_t;

static inline uint32_t gap_before(const walk_t *walk)
{
    return ((uintptr_t)walk->last - (uintptr_t)walk->slot) / 4 - 1;
}

static inline uint32_t *guesses_after(uint32_t token, const uint32_t *slot)
{
    return coder.predictor.guess[wire_next_set(token, (uintptr_t)coder.top - (uintptr_t)slot)];
}

/* The usual case: passes over return addresses in the first code range for as long as the first
 * guess is right. Returns the site at which it stops, if it knows that already. */
static inline uint32_t skip_guessed(walk_t *walk, const uint32_t *sp)
{
    for (;;) {
        uint32_t distance = mcuperf_port_next_return(&walk->slot, sp, coder.windows[0].lowest,
                                                     coder.windows[0].count, coder.every_range);
        uint32_t gap = gap_before(walk);
        /* UINT32_MAX makes an end token with a pointer's site, which is never guessed. */
        uint32_t token = ((2 * WIRE_SITE_CODE + distance) << (WIRE_TOKEN_SITE_SHIFT - 1)) + gap;
        if (token != walk->guess[0] || gap > WIRE_TOKEN_MAX_GAP)
            return distance == UINT32_MAX ? WIRE_SITE_NONE : WIRE_SITE_CODE + distance / 2;
        walk->run++;
        walk->last = walk->slot;
        walk->guess = guesses_after(token, walk->slot);
    }
}

/* Sends a token for each candidate from the top down to `sp`, and then `end`. Returns false if it
 * had to give up for lack of room. */
static inline bool put_tokens(const uint32_t *sp, uint32_t end)
{
    walk_t walk = {coder.top, coder.top, coder.predictor.guess[0], 0};
    bool whole = true;
    for (;;) {
        uint32_t site = WIRE_SITE_NONE;
        if (coder.every_word)
            walk.slot--;
        else
            site = skip_guessed(&walk, sp);

        uint32_t token = end;
        if (walk.slot < sp) {
            walk.slot = sp - 1;
        } else {
            if (!site)
                site = return_site(*walk.slot);
            if (!site && coder.with_pointers)
                site = pointer_site(*walk.slot, walk.slot);
            if (!site)
                continue;
            token = site << WIRE_TOKEN_SITE_SHIFT;
        }

        uint32_t gap = gap_before(&walk);
        if (gap <= WIRE_TOKEN_MAX_GAP) {
            token |= gap;
            walk.last = walk.slot;
        } else {
            /* Bridge the gap with an empty token, and come to this word again. */
            token = WIRE_TOKEN_MAX_GAP;
            walk.last -= WIRE_TOKEN_MAX_GAP + 1;
            walk.slot++;
        }

        /* An empty table holds 0, which no token is. */
        bool room = true;
        if (token == walk.guess[0]) {
            walk.run++;
        } else {
            room = put_surprise(walk.guess, walk.run, token);
            walk.run = 0;
        }
        if (token & WIRE_TOKEN_END)
            break;
        walk.guess = guesses_after(token, walk.last);
        if (!room) {
            walk.slot = walk.last = sp;
            whole = false;
        }
    }
    if (walk.run)
        put_number(walk.run, WIRE_RUN_ORDER, 0);
    return whole;
}

/* Returns the end of the stack in use, or NULL if none is certain. */
static const uint32_t *find_top(const mcuperf_registers_t *registers)
{
    const mcuperf_config_t *config = mcuperf_agent.config;
    uintptr_t sp = (uintptr_t)registers->sp;
    uintptr_t top = config->stack_top ? (uintptr_t)config->stack_top(registers->sp) : 0;
    if (!top && (uintptr_t)registers->default_top - sp <= DEFAULT_TOP_REACH_BYTES)
        top = (uintptr_t)registers->default_top;
    return top >= sp ? (const uint32_t *)(top & ~(uintptr_t)3) : NULL;
}

void mcuperf_stack_put(const mcuperf_registers_t *registers)
{
    const mcuperf_agent_t *agent = &mcuperf_agent;
    const uint32_t *sp = registers->sp;
    const uint32_t *top = NULL;
    uint32_t end = WIRE_TOKEN_END;
    coder.in_handler = registers->in_handler;
    coder.with_pointers = mcuperf_detail(agent->settings) == MCUPERF_STACKS_AND_FRAME_POINTERS;
    coder.every_word =
        coder.with_pointers || (MCUPERF_PORT_EVEN_EXCEPTION_RETURN && coder.in_handler);
    coder.every_range = coder.in_handler || coder.windows[1].count;
    if (!agent->flash_busy) {
        top = find_top(registers);
        end |= return_site(registers->return_address) << WIRE_TOKEN_SITE_SHIFT;
    }

    unsigned extent = WIRE_STACK_WHOLE;
    if (!top) {
        top = sp;
        extent = WIRE_STACK_ABANDONED;
    } else if ((uintptr_t)top - (uintptr_t)sp > coder.scan_bytes) {
        uintptr_t cut = ((uintptr_t)sp + coder.scan_bytes) & ~(uintptr_t)(CUT_ALIGNMENT - 1);
        top = cut > (uintptr_t)sp ? (const uint32_t *)cut : sp;
        extent = WIRE_STACK_CUT;
    }
    coder.top = top;

    uint32_t limit = agent->tail + MCUPERF_RING_BYTES;
    if (MCUPERF_RING_BYTES > WIRE_MAX_FRAME_BYTES &&
        limit - agent->committed > WIRE_MAX_FRAME_BYTES)
        limit = agent->committed + WIRE_MAX_FRAME_BYTES;
    coder.last_byte = limit - MCUPERF_STACK_END_BYTES - WIRE_TRAILER_BYTES;
    coder.bits = coder.bit_count = 0;
    if (!put_tokens(sp, end))
        extent = WIRE_STACK_ABANDONED;

    if (coder.with_pointers)
        put_number(pointer_site(registers->frame_pointer, sp), WIRE_GAP_ORDER, 0);
    /* The extent takes one bit if whole, else two. Seven more push the last byte out. */
    put_bits(extent == WIRE_STACK_ABANDONED ? 3 : extent, extent == WIRE_STACK_WHOLE ? 8 : 9);
    flush_bits();
}

#endif
