/* <stdio.h> for the windowed board, under picolibc's headers. It writes to the console and to
 * strings, and has no files. Floating point is good to 15 digits, and has no %a. */
#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    bool to_left, with_zeroes, is_alternative;
    const char *prefix;   /* a sign or a base */
    int width, precision; /* the latter is negative if there is none */
    int longs;
    char kind;
} Conversion;

enum { MOST_DIGITS = 15, MOST_PRECISION = 100, TEXT_BYTES = 320 + MOST_PRECISION };

int fputc(int letter, FILE *file)
{
    return file->put((char)letter, file);
}

size_t fwrite(const void *bytes, size_t size, size_t count, FILE *file)
{
    for (size_t i = 0; i < size * count; i++)
        fputc(((const char *)bytes)[i], file);
    return count;
}

int fputs(const char *text, FILE *file)
{
    return (int)fwrite(text, 1, strlen(text), file);
}

int puts(const char *text)
{
    return fputs(text, stdout) + fputs("\n", stdout);
}

int(putchar)(int letter)
{
    return fputc(letter, stdout);
}

int fflush(FILE *file)
{
    return file && file->flush ? file->flush(file) : 0;
}

/* Under other names in C, because the header gives these other parameters. */
#define FAILS(name, result)                                                                        \
    int failing_##name(void) __asm__(#name);                                                       \
    int failing_##name(void)                                                                       \
    {                                                                                              \
        return result;                                                                             \
    }
FAILS(fopen, 0)
FAILS(freopen, 0)
FAILS(fread, 0)
FAILS(fgets, 0)
FAILS(fgetc, EOF)
FAILS(fclose, EOF)

static int take_number(const char **format, va_list *values)
{
    if (**format != '*')
        return isdigit((unsigned char)**format) ? (int)strtol(*format, (char **)format, 10) : 0;
    ++*format;
    return va_arg(*values, int);
}

static Conversion take_conversion(const char **format, va_list *values)
{
    Conversion out = {.prefix = "", .precision = -1};
    for (; **format && strchr("-+ #0", **format); ++*format) {
        out.to_left |= **format == '-';
        out.with_zeroes |= **format == '0';
        out.is_alternative |= **format == '#';
        out.prefix = **format == '+' ? "+" : **format == ' ' ? " " : out.prefix;
    }
    out.width = take_number(format, values);
    out.to_left |= out.width < 0;
    if (**format == '.') {
        ++*format;
        out.precision = take_number(format, values);
    }
    for (; **format && strchr("hljzt", **format); ++*format)
        out.longs += **format == 'j' ? 2 : **format == 'l';
    out.kind = **format ? *(*format)++ : '%';
    return out;
}

/* Writes at least `count` digits before `end`, and returns their start. */
static char *put_digits(char *end, uint64_t value, unsigned base, int count)
{
    for (; value || count > 0; count--, value /= base)
        *--end = "0123456789abcdef"[value % base];
    return end;
}

static char *put_integer(char *end, Conversion *how, va_list *values)
{
    bool is_signed = how->kind == 'd' || how->kind == 'i';
    uint64_t value = how->longs > 1 ? va_arg(*values, uint64_t)
                     : is_signed    ? (uint64_t)va_arg(*values, int)
                                    : va_arg(*values, unsigned);
    unsigned base = strchr("xXp", how->kind) ? 16 : how->kind == 'o' ? 8 : 10;
    if (is_signed && (int64_t)value < 0) {
        how->prefix = "-";
        value = 0 - value;
    } else if (!is_signed) {
        how->prefix = how->kind == 'p' || (how->is_alternative && base == 16) ? "0x" : "";
    }
    return put_digits(end, value, base, how->precision < 0 ? 1 : how->precision);
}

/* The digits of `value` down to that for 10 to the `place`. */
static char *put_rounded(char *end, double value, int exponent, int place, int count)
{
    for (; place <= exponent - MOST_DIGITS; place++, count--)
        *--end = '0';
    value = place < 0 ? value * pow(10, -place / 2) * pow(10, -place - -place / 2)
                      : value / pow(10, place);
    return put_digits(end, (uint64_t)(value + 0.5), 10, count);
}

/* Leaves the text from the result up to `*end`. */
static char *put_real(char **end, Conversion *how, double value)
{
    if (signbit(value))
        how->prefix = "-";
    value = fabs(value);
    if (!isfinite(value))
        return memcpy(*end - 3, isnan(value) ? "nan" : "inf", 3);
    int kind = tolower(how->kind);
    int decimals = how->precision < 0 ? 6 : how->precision;
    decimals -= kind == 'g' && decimals;
    int exponent = value ? (int)floor(log10(value)) : 0;
    if (value) /* rounding can give another digit */
        exponent +=
            (int)(*end - put_rounded(*end, value, exponent, exponent - decimals, 0)) - decimals - 1;
    bool is_scientific = kind == 'e' || (kind == 'g' && (exponent < -4 || exponent > decimals));
    if (kind == 'g' && !is_scientific)
        decimals -= exponent;

    char *last = *end - sizeof "e+308";
    char *start =
        put_rounded(last, value, exponent, (is_scientific ? exponent : 0) - decimals, decimals + 1);
    char *point = last - decimals - 1;
    start = memmove(start - 1, start, (size_t)(point + 1 - start));
    *point = '.';
    while (kind == 'g' && !how->is_alternative && last[-1] == '0')
        last--;
    last -= last[-1] == '.';
    *end = last + (is_scientific ? sprintf(last, "e%+03d", exponent) : 0);
    return start;
}

static int put_field(FILE *file, const Conversion *how, const char *text, size_t length)
{
    int used = (int)(strlen(how->prefix) + length);
    int padding = abs(how->width) - used;
    for (int i = 0; i < padding && !how->to_left && !how->with_zeroes; i++)
        fputc(' ', file);
    fputs(how->prefix, file);
    for (int i = 0; i < padding && !how->to_left && how->with_zeroes; i++)
        fputc('0', file);
    for (size_t i = 0; i < length; i++)
        fputc(isupper(how->kind) ? toupper(text[i]) : text[i], file);
    for (int i = 0; i < padding && how->to_left; i++)
        fputc(' ', file);
    return padding > 0 ? used + padding : used;
}

static int convert(FILE *file, Conversion how, va_list *values)
{
    if (how.kind == 's') {
        const char *text = va_arg(*values, const char *);
        return put_field(file, &how, text, strnlen(text, (size_t)how.precision));
    }
    char text[TEXT_BYTES];
    char *end = text + sizeof text;
    char *start = end - 1;
    how.precision = how.precision < MOST_PRECISION ? how.precision : MOST_PRECISION;
    if (strchr("diouxXp", how.kind))
        start = put_integer(end, &how, values);
    else if (strchr("eEfFgG", how.kind))
        start = put_real(&end, &how, va_arg(*values, double));
    else
        *start = how.kind == 'c' ? (char)va_arg(*values, int) : how.kind;
    return put_field(file, &how, start, (size_t)(end - start));
}

int vfprintf(FILE *file, const char *format, va_list values)
{
    int count = 0;
    while (*format) {
        if (*format++ == '%')
            count += convert(file, take_conversion(&format, &values), &values);
        else
            count += (int)fwrite(format - 1, 1, 1, file);
    }
    return count;
}

typedef struct {
    FILE file;
    char *next;
    size_t room;
} StringFile;

static int append(char letter, FILE *file)
{
    StringFile *string = (StringFile *)file;
    if (string->room > 1) {
        string->room--;
        *string->next++ = letter;
    }
    return (unsigned char)letter;
}

int vsnprintf(char *text, size_t size, const char *format, va_list values)
{
    StringFile string = {{.put = append}, text, size};
    int count = vfprintf(&string.file, format, values);
    if (size)
        *string.next = 0;
    return count;
}

#define WITH_VALUES(call)                                                                          \
    va_list values;                                                                                \
    va_start(values, format);                                                                      \
    int count = call;                                                                              \
    va_end(values);                                                                                \
    return count

int printf(const char *format, ...)
{
    WITH_VALUES(vfprintf(stdout, format, values));
}

int fprintf(FILE *file, const char *format, ...)
{
    WITH_VALUES(vfprintf(file, format, values));
}

int snprintf(char *text, size_t size, const char *format, ...)
{
    WITH_VALUES(vsnprintf(text, size, format, values));
}

int sprintf(char *text, const char *format, ...)
{
    WITH_VALUES(vsnprintf(text, SIZE_MAX, format, values));
}
