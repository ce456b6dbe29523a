/* <math.h> for the windowed board: plain series, good to about 14 digits for modest arguments. */
#include <math.h>
#include <stdint.h>

typedef union {
    double value;
    struct {
        uint64_t fraction : 52, exponent : 11, sign : 1;
    };
} Parts;

enum { BIAS = 1023 };

double fabs(double x)
{
    Parts parts = {x};
    parts.sign = 0;
    return parts.value;
}

double floor(double x)
{
    double whole = fabs(x) < 0x1p52 ? (double)(int64_t)x : x;
    return whole > x ? whole - 1 : whole;
}

double ceil(double x)
{
    return -floor(-x);
}

double ldexp(double x, int exponent)
{
    while (exponent) {
        int step = exponent > BIAS ? BIAS : exponent < 1 - BIAS ? 1 - BIAS : exponent;
        x *= (Parts){.exponent = BIAS + step}.value;
        exponent -= step;
    }
    return x;
}

double frexp(double x, int *exponent)
{
    *exponent = 0;
    if (x == 0 || !isfinite(x))
        return x;
    int scale = (Parts){x}.exponent ? 0 : 64;
    Parts parts = {ldexp(x, scale)};
    *exponent = (int)parts.exponent - scale - (BIAS - 1);
    parts.exponent = BIAS - 1;
    return parts.value;
}

double fmod(double x, double y)
{
    if (y == 0 || !isfinite(x) || isnan(y))
        return NAN;
    double left = fabs(x);
    double part = fabs(y);
    while (part <= left / 2)
        part *= 2;
    for (; left >= fabs(y); part /= 2)
        left -= left >= part ? part : 0;
    return x < 0 ? -left : left;
}

double sqrt(double x)
{
    if (x <= 0 || !isfinite(x))
        return x < 0 ? NAN : x;
    int exponent = 0;
    frexp(x, &exponent);
    double root = ldexp(1, exponent / 2);
    for (int i = 0; i < 6; i++)
        root = ldexp(root + x / root, -1);
    return root;
}

/* The sum of `first` * `x`^k * `start`! / (`start` + k * `step`)!, for a `step` of 1 or 2. */
static double taylor(double first, double x, int start, int step)
{
    double sum = 0;
    for (int n = start + 1; isfinite(sum) && sum + first != sum; n += step) {
        sum += first;
        first *= x / (step == 1 ? n : n * (n + 1));
    }
    return sum;
}

/* The sum of `x` * `square`^k / (2k + 1). */
static double odd_powers(double x, double square)
{
    double sum = 0;
    for (int n = 1; isfinite(sum) && sum + x != sum; n += 2, x *= square)
        sum += x / n;
    return sum;
}

double exp(double x)
{
    if (!(fabs(x) < 1000))
        return x < 0 ? 0 : x * INFINITY;
    int twos = (int)(x / M_LN2);
    return ldexp(taylor(1, x - twos * M_LN2, 0, 1), twos);
}

double log(double x)
{
    if (x <= 0 || !isfinite(x))
        return x < 0 ? NAN : x == 0 ? -INFINITY : x;
    int twos = 0;
    frexp(x * M_SQRT1_2, &twos);
    x = ldexp(x, -twos);
    x = (x - 1) / (x + 1);
    return twos * M_LN2 + 2 * odd_powers(x, x * x);
}

double(log2)(double x)
{
    return log(x) / M_LN2;
}

double log10(double x)
{
    return log(x) / M_LN10;
}

double pow(double x, double y)
{
    if (floor(y) != y || fabs(y) > INT32_MAX)
        return exp(y * log(x));
    double result = 1;
    for (int32_t left = (int32_t)fabs(y); left; left >>= 1, x *= x)
        result *= left & 1 ? x : 1;
    return y < 0 ? 1 / result : result;
}

static double within_half_a_turn(double x)
{
    return x - 2 * M_PI * floor(x / (2 * M_PI) + 0.5);
}

double sin(double x)
{
    x = within_half_a_turn(x);
    return taylor(x, -x * x, 1, 2);
}

double cos(double x)
{
    x = within_half_a_turn(x);
    return taylor(1, -x * x, 0, 2);
}

double tan(double x)
{
    return sin(x) / cos(x);
}

double atan(double x)
{
    if (fabs(x) > 1)
        return (x > 0 ? M_PI_2 : -M_PI_2) - atan(1 / x);
    x /= 1 + sqrt(1 + x * x); /* half the angle */
    return 2 * odd_powers(x, -x * x);
}

double atan2(double y, double x)
{
    return (y == 0 ? y : atan(y / x)) + (!signbit(x) ? 0 : signbit(y) ? -M_PI : M_PI);
}

double asin(double x)
{
    return atan2(x, sqrt(1 - x * x));
}

double acos(double x)
{
    return atan2(sqrt(1 - x * x), x);
}

#define FOR_FLOAT(name)                                                                            \
    float name##f(float x)                                                                         \
    {                                                                                              \
        return (float)name(x);                                                                     \
    }
FOR_FLOAT(fabs)
FOR_FLOAT(floor)
FOR_FLOAT(ceil)
FOR_FLOAT(sqrt)
FOR_FLOAT(exp)
FOR_FLOAT(log)
FOR_FLOAT(sin)
FOR_FLOAT(cos)
