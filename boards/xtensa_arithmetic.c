/* The compiler's arithmetic routines. Debian's libgcc leaves out those that the ESP8266 has in ROM,
 * and is of no use to the windowed ABI. Floating point rounds to nearest, as IEEE 754 says. A float
 * goes by way of a double, which gives the same results. */
#include <stdbool.h>
#include <stdint.h>

/* The compiler calls these by their reserved names. */
#define ROUTINE(type, name, ...)                                                                   \
    type name(__VA_ARGS__) __asm__("__" #name);                                                    \
    __attribute__((weak)) type name(__VA_ARGS__)

#define HIGH(value) ((uint32_t)((value) >> 32))
#define JOIN(high, low) ((uint64_t)(high) << 32 | (uint32_t)(low))
#define MAGNITUDE(type, value) ((value) < 0 ? 0 - (type)(value) : (type)(value))

ROUTINE(uint64_t, ashldi3, uint64_t value, int by)
{
    uint32_t low = (uint32_t)value;
    return by >= 32 ? JOIN(low << (by - 32), 0)
                    : JOIN(HIGH(value) << by | low >> 1 >> (31 - by), low << by);
}

ROUTINE(uint64_t, lshrdi3, uint64_t value, int by)
{
    uint32_t high = HIGH(value);
    return by >= 32 ? high >> (by - 32)
                    : JOIN(high >> by, (uint32_t)value >> by | high << 1 << (31 - by));
}

ROUTINE(int64_t, ashrdi3, int64_t value, int by)
{
    return (int64_t)(value < 0 ? ~lshrdi3(~(uint64_t)value, by) : lshrdi3((uint64_t)value, by));
}

ROUTINE(uint64_t, umulsidi3, uint32_t a, uint32_t b)
{
    uint32_t middle = (a >> 16) * (b & 0xFFFF) + ((a & 0xFFFF) * (b & 0xFFFF) >> 16);
    uint32_t other = (a & 0xFFFF) * (b >> 16) + (middle & 0xFFFF);
    return JOIN((a >> 16) * (b >> 16) + (middle >> 16) + (other >> 16), a * b);
}

ROUTINE(uint64_t, muldi3, uint64_t a, uint64_t b)
{
    return umulsidi3((uint32_t)a, (uint32_t)b) +
           JOIN(HIGH(a) * (uint32_t)b + (uint32_t)a * HIGH(b), 0);
}

ROUTINE(int, popcountsi2, uint32_t value)
{
    int count = 0;
    for (; value; value >>= 1)
        count += (int)(value & 1);
    return count;
}

ROUTINE(int, popcountdi2, uint64_t value)
{
    return popcountsi2(HIGH(value)) + popcountsi2((uint32_t)value);
}

ROUTINE(uint32_t, bswapsi2, uint32_t value)
{
    volatile uint32_t outer = value << 24 | value >> 24; /* or this would become a call of itself */
    return outer | (value & 0xFF00) << 8 | (value >> 8 & 0xFF00);
}

#define DIVISION(mode, Unsigned, Signed, leading_zeroes)                                           \
    ROUTINE(Unsigned, udiv##mode##3, Unsigned value, Unsigned divisor)                             \
    {                                                                                              \
        if (value < divisor || !divisor)                                                           \
            return 0;                                                                              \
        int steps = leading_zeroes(divisor) - leading_zeroes(value);                               \
        Unsigned quotient = 0;                                                                     \
        for (divisor <<= steps; steps-- >= 0; divisor >>= 1) {                                     \
            quotient <<= 1;                                                                        \
            if (value >= divisor) {                                                                \
                value -= divisor;                                                                  \
                quotient++;                                                                        \
            }                                                                                      \
        }                                                                                          \
        return quotient;                                                                           \
    }                                                                                              \
    ROUTINE(Unsigned, umod##mode##3, Unsigned value, Unsigned divisor)                             \
    {                                                                                              \
        return value - udiv##mode##3(value, divisor) * divisor;                                    \
    }                                                                                              \
    ROUTINE(Signed, div##mode##3, Signed value, Signed divisor)                                    \
    {                                                                                              \
        Unsigned size = udiv##mode##3(MAGNITUDE(Unsigned, value), MAGNITUDE(Unsigned, divisor));   \
        return (Signed)((value ^ divisor) < 0 ? 0 - size : size);                                  \
    }                                                                                              \
    ROUTINE(Signed, mod##mode##3, Signed value, Signed divisor)                                    \
    {                                                                                              \
        return value - div##mode##3(value, divisor) * divisor;                                     \
    }
DIVISION(si, uint32_t, int32_t, __builtin_clz)
DIVISION(di, uint64_t, int64_t, __builtin_clzll)

/* Floating-point values travel as their bits, in the same registers. */
typedef uint64_t Double;
typedef uint32_t Float;

#define SIGN (1ULL << 63)
#define INFINITE 0x7FF0000000000000ULL
#define NOT_A_NUMBER 0x7FF8000000000000ULL

typedef struct {
    int fraction_bits, bias;
} Format;
static const Format doubles = {52, 1023}, floats = {23, 127};

/* `digits` times 2 to the `exponent`. Once unpacked, bit 61 is the highest that is set. */
typedef struct {
    uint64_t digits;
    int exponent;
} Number;

#define INLINE __attribute__((always_inline)) static inline

/* The lowest bit of the result says whether any were lost. */
static uint64_t shift_out(uint64_t digits, int by)
{
    return by > 63 ? digits != 0 : digits >> by | (digits >> by << by != digits);
}

INLINE Number unpack(Format format, uint64_t magnitude)
{
    uint64_t one = 1ULL << format.fraction_bits;
    int field = (int)(magnitude >> format.fraction_bits);
    uint64_t digits = field ? magnitude % one + one : magnitude;
    int shift = field || !digits ? 61 - format.fraction_bits : __builtin_clzll(digits) - 2;
    return (Number){digits << shift,
                    (field ? field : 1) - format.bias - format.fraction_bits - shift};
}

INLINE uint64_t pack(Format format, uint64_t digits, int exponent)
{
    if (!digits)
        return 0;
    int shift = __builtin_clzll(digits);
    int field = exponent - shift + 63 + format.bias;
    if (field > 2 * format.bias)
        return (2ULL * format.bias + 1) << format.fraction_bits;
    /* Two bits are kept for rounding. A carry out of the fraction raises the exponent. */
    digits = shift_out(digits << shift, 61 - format.fraction_bits + (field < 1 ? 1 - field : 0));
    digits = (digits + 1 + (digits >> 2 & 1)) >> 2;
    return digits + ((uint64_t)(field < 1 ? 0 : field - 1) << format.fraction_bits);
}

ROUTINE(Double, adddf3, Double a, Double b)
{
    Double larger = (a & ~SIGN) < (b & ~SIGN) ? b : a;
    Double smaller = a ^ b ^ larger;
    if ((larger & ~SIGN) >= INFINITE)
        return (a ^ b) == SIGN ? NOT_A_NUMBER : larger;
    Number x = unpack(doubles, larger & ~SIGN);
    Number y = unpack(doubles, smaller & ~SIGN);
    y.digits = y.digits ? shift_out(y.digits, x.exponent - y.exponent) : 0;
    x.digits = (a ^ b) & SIGN ? x.digits - y.digits : x.digits + y.digits;
    return ((x.digits ? larger : a & b) & SIGN) | pack(doubles, x.digits, x.exponent);
}

ROUTINE(Double, subdf3, Double a, Double b)
{
    return adddf3(a, b ^ SIGN);
}

ROUTINE(Double, muldf3, Double a, Double b)
{
    uint64_t sign = (a ^ b) & SIGN;
    a &= ~SIGN;
    b &= ~SIGN;
    if (a >= INFINITE || b >= INFINITE)
        return a > INFINITE || b > INFINITE || !a || !b ? NOT_A_NUMBER : sign | INFINITE;
    Number x = unpack(doubles, a);
    Number y = unpack(doubles, b);
    uint64_t low = umulsidi3((uint32_t)x.digits, (uint32_t)y.digits);
    uint64_t middle = umulsidi3(HIGH(x.digits), (uint32_t)y.digits) +
                      umulsidi3((uint32_t)x.digits, HIGH(y.digits)) + HIGH(low);
    uint64_t high = umulsidi3(HIGH(x.digits), HIGH(y.digits)) + HIGH(middle);
    return sign |
           pack(doubles, high | ((uint32_t)(middle | low) != 0), x.exponent + y.exponent + 64);
}

ROUTINE(Double, divdf3, Double a, Double b)
{
    enum { QUOTIENT_BITS = 57 };
    uint64_t sign = (a ^ b) & SIGN;
    a &= ~SIGN;
    b &= ~SIGN;
    if (a > INFINITE || b > INFINITE || (a == b && (a == INFINITE || !a)))
        return NOT_A_NUMBER;
    if (a == INFINITE || !b || b == INFINITE)
        return b == INFINITE ? sign : sign | INFINITE;
    Number x = unpack(doubles, a);
    Number y = unpack(doubles, b);
    uint64_t quotient = 0;
    for (int i = 0; i < QUOTIENT_BITS; i++, x.digits <<= 1) {
        bool fits = x.digits >= y.digits;
        quotient = quotient << 1 | fits;
        x.digits -= fits ? y.digits : 0;
    }
    return sign |
           pack(doubles, quotient | (x.digits != 0), x.exponent - y.exponent - QUOTIENT_BITS + 1);
}

ROUTINE(Double, extendsfdf2, Float value)
{
    uint64_t sign = JOIN(value, 0) & SIGN;
    if (value << 1 >= 0xFF000000U)
        return sign | (value << 9 ? NOT_A_NUMBER : INFINITE);
    Number x = unpack(floats, value << 1 >> 1);
    return sign | pack(doubles, x.digits, x.exponent);
}

ROUTINE(Float, truncdfsf2, Double value)
{
    Number x = unpack(doubles, value & ~SIGN);
    return HIGH((value & ~SIGN) > INFINITE ? ~SIGN : value & SIGN) |
           (Float)pack(floats, x.digits, x.exponent);
}

#define BY_WAY_OF_DOUBLE(name)                                                                     \
    ROUTINE(Float, name##sf3, Float a, Float b)                                                    \
    {                                                                                              \
        return truncdfsf2(name##df3(extendsfdf2(a), extendsfdf2(b)));                              \
    }
BY_WAY_OF_DOUBLE(add)
BY_WAY_OF_DOUBLE(sub)
BY_WAY_OF_DOUBLE(mul)
BY_WAY_OF_DOUBLE(div)

static int compare(Double a, Double b, int unordered)
{
    if ((a & ~SIGN) > INFINITE || (b & ~SIGN) > INFINITE)
        return unordered;
    int64_t x = (int64_t)(a & SIGN ? SIGN - a : a);
    int64_t y = (int64_t)(b & SIGN ? SIGN - b : b);
    return (x > y) - (x < y);
}

#define COMPARISON(name, result)                                                                   \
    ROUTINE(int, name##df2, Double a, Double b)                                                    \
    {                                                                                              \
        return result;                                                                             \
    }                                                                                              \
    ROUTINE(int, name##sf2, Float a, Float b)                                                      \
    {                                                                                              \
        return name##df2(extendsfdf2(a), extendsfdf2(b));                                          \
    }

/* Rounds toward zero. The result is the same for signed and unsigned types, where it fits. */
static uint64_t whole_part(Double value)
{
    Number x = unpack(doubles, value & ~SIGN);
    uint64_t size = x.exponent < -63 || x.exponent > 2 ? 0
                    : x.exponent < 0                   ? x.digits >> -x.exponent
                                                       : x.digits << x.exponent;
    return value & SIGN ? 0 - size : size;
}

#define CONVERSIONS(Integer, from, to_double, to_float)                                            \
    ROUTINE(Double, from##df, Integer value)                                                       \
    {                                                                                              \
        return (value < 0 ? SIGN : 0) | pack(doubles, MAGNITUDE(uint64_t, value), 0);              \
    }                                                                                              \
    ROUTINE(Float, from##sf, Integer value)                                                        \
    {                                                                                              \
        return (value < 0 ? HIGH(SIGN) : 0) | (Float)pack(floats, MAGNITUDE(uint64_t, value), 0);  \
    }                                                                                              \
    ROUTINE(Integer, to_double, Double value)                                                      \
    {                                                                                              \
        return (Integer)whole_part(value);                                                         \
    }                                                                                              \
    ROUTINE(Integer, to_float, Float value)                                                        \
    {                                                                                              \
        return (Integer)whole_part(extendsfdf2(value));                                            \
    }
CONVERSIONS(int32_t, floatsi, fixdfsi, fixsfsi)
CONVERSIONS(uint32_t, floatunsi, fixunsdfsi, fixunssfsi)

/* In the call0 ABI, libgcc's own assembly is there to be profiled. */
#ifdef __XTENSA_WINDOWED_ABI__
CONVERSIONS(int64_t, floatdi, fixdfdi, fixsfdi)
CONVERSIONS(uint64_t, floatundi, fixunsdfdi, fixunssfdi)
COMPARISON(eq, compare(a, b, 1))
COMPARISON(ne, compare(a, b, 1))
COMPARISON(lt, compare(a, b, 1))
COMPARISON(le, compare(a, b, 1))
COMPARISON(gt, compare(a, b, -1))
COMPARISON(ge, compare(a, b, -1))
COMPARISON(unord, compare(a, b, 2) == 2)
#endif
