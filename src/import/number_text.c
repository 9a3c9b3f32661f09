#include "number_text.h"

#include <endian.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST_NUMBER = 400, /* Any float64 in %f fits. */
    MOST_DIGITS = 19,     /* That a uint64 always holds. */
    MOST_EXACT_POWER = 22,
    HIGHEST_EXPONENT = 99999
};

static const double POWERS[MOST_EXACT_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static const uint64_t EXACT_IN_DOUBLE = (uint64_t)1 << 53;
static const uint64_t NINE_DIGITS = 1000000000; /* No float32 needs more. */

/* digits x 10^exponent, as `written` without its sign and exponent. `digits` has wrapped round if
 * there are more than MOST_DIGITS. */
typedef struct {
    span written;
    uint64_t digits;
    long exponent;
} decimal;

#define INLINE static inline __attribute__((always_inline))

INLINE const char *scan_digits(const char *text, uint64_t *digits)
{
    for (; is_digit(*text); text++)
        *digits = *digits * 10 + (uint64_t)(*text - '0');
    return text;
}

/* The same, eight characters at a time, with no branch on how many of them are digits. */
INLINE const char *scan_many_digits(const char *text, uint64_t *digits)
{
    static const uint32_t scales[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    const uint64_t each_byte = 0x0101010101010101;
    for (unsigned count = 8; count == 8; text += count) {
        uint64_t bytes = 0;
        memcpy(&bytes, text, sizeof bytes);
        bytes = le64toh(bytes) ^ (each_byte * '0');
        uint64_t others = ((bytes + each_byte * (0x80 - 10)) | bytes) & (each_byte * 0x80);
        count = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
        bytes = bytes << (32 - 4 * count) << (32 - 4 * count);
        bytes = (bytes * (1 + (10 << 8)) >> 8) & 0x00ff00ff00ff00ff;
        bytes = (bytes * (1 + (100 << 16)) >> 16) & 0x0000ffff0000ffff;
        *digits = *digits * scales[count] + (bytes * (1 + (10000ULL << 32)) >> 32);
    }
    return text;
}

/* Fortran writes D for E. */
INLINE const char *scan_exponent(const char *text, long *exponent)
{
    if ((*text | 0x21) != 'e')
        return text;
    const char *next = text + 1 + (text[1] == '-' || text[1] == '+');
    if (!is_digit(*next))
        return text;
    long size = 0;
    for (; is_digit(*next); next++)
        size = size < HIGHEST_EXPONENT ? size * 10 + (*next - '0') : size;
    *exponent += text[1] == '-' ? -size : size;
    return next;
}

static size_t significant_digits(span written)
{
    size_t count = 0;
    for (size_t i = 0; i < written.length; i++)
        count += is_digit(written.text[i]) && (count > 0 || written.text[i] != '0');
    return count;
}

/* Without its decimal mark, the text means the same in every locale. */
static double nearest_by_library(decimal parts)
{
    char plain[LONGEST_NUMBER + 32];
    size_t length = 0;
    for (size_t i = 0; i < parts.written.length; i++)
        if (is_digit(parts.written.text[i]))
            plain[length++] = parts.written.text[i];
    snprintf(plain + length, sizeof plain - length, "e%ld", parts.exponent);
    return strtod(plain, NULL);
}

/* Both factors are exact in a long double, so the result is wrong only if it falls on the boundary
 * between two doubles. */
static double nearest_double(decimal parts)
{
    if (LDBL_MANT_DIG < 64 || labs(parts.exponent) > MOST_EXACT_POWER)
        return nearest_by_library(parts);
    long double power = POWERS[labs(parts.exponent)];
    long double close = parts.exponent < 0 ? parts.digits / power : parts.digits * power;
    double below = (double)(close * (1 - 0x1p-62L));
    return below == (double)(close * (1 + 0x1p-62L)) ? below : nearest_by_library(parts);
}

/* `value` is `digits` / `scale`. Adding 2^52 rounds to a whole number, as printf would. */
INLINE double narrowed(double value, double digits, double scale)
{
    double narrow = (float)value;
    return (narrow * scale + 0x1p52) - 0x1p52 == digits ? narrow : value;
}

/* What one exact division cannot do. Infinite if the number is too large, or too long. */
static number rare_number(decimal parts, size_t count, bool negative, bool full_precision)
{
    if (parts.written.length > LONGEST_NUMBER)
        return (number){INFINITY, 0};
    if (count > MOST_DIGITS && significant_digits(parts.written) > MOST_DIGITS)
        return (number){nearest_by_library(parts), 0};
    number read = {nearest_double(parts), 0};
    if (!full_precision && parts.exponent < 0 && parts.digits < NINE_DIGITS &&
        read.value >= FLT_TRUE_MIN / 2.0)
        read.value = narrowed(read.value, (double)parts.digits, pow(10, (double)-parts.exponent));
    if (parts.exponent == 0 && parts.digits > EXACT_IN_DOUBLE && parts.digits <= INT64_MAX)
        read.long_integer = negative ? -(int64_t)parts.digits : (int64_t)parts.digits;
    return read;
}

INLINE const char *scan(const char *text, number_style style, number *read)
{
    static const double signs[] = {1, -1};
    bool negative = *text == '-';
    const char *start = text + (negative | (*text == '+'));
    decimal parts = {0};
    const char *end = scan_digits(start, &parts.digits);
    size_t count = (size_t)(end - start);
    if (*end == style.mark) {
        const char *fraction = end + 1;
        end = scan_many_digits(fraction, &parts.digits);
        parts.exponent = fraction - end;
        count += (size_t)(end - fraction);
    }
    if (count == 0)
        return NULL;
    parts.written = span_between(start, end);
    end = scan_exponent(end, &parts.exponent);
    if (count > MOST_DIGITS || parts.digits > EXACT_IN_DOUBLE ||
        (unsigned long)-parts.exponent > MOST_EXACT_POWER) {
        *read = rare_number(parts, count, negative, style.full_precision);
        read->value *= signs[negative];
        return isfinite(read->value) ? end : NULL;
    }
    double digits = (double)(int64_t)parts.digits;
    double value = digits;
    if (parts.exponent < 0) {
        value /= POWERS[-parts.exponent];
        if (!style.full_precision && parts.digits < NINE_DIGITS)
            value = narrowed(value, digits, POWERS[-parts.exponent]);
    }
    *read = (number){value * signs[negative], 0};
    return end;
}

const char *number_scan(const char *text, number_style style, number *read)
{
    return scan(text, style, read);
}

size_t number_scan_run(const char **text, char delimiter, number_style style, size_t count,
                       double *values)
{
    const char *next = *text;
    size_t done = 0;
    while (done < count) {
        while (*next == ' ')
            next++;
        number read;
        const char *end = scan(next, style, &read);
        if (!end || (*end != delimiter && *end != '\n') || read.long_integer)
            break;
        values[done++] = read.value;
        next = end + 1;
        if (*end != delimiter)
            break;
    }
    *text = next;
    return done;
}

static size_t leading_digits(span text)
{
    size_t count = 0;
    while (count < text.length && is_digit(text.text[count]))
        count++;
    return count;
}

/* Copies the whole part of a number such as 1,234,567.8 without its separators. */
static char *copy_groups(span *rest, char mark, char *to)
{
    const char *const separators[] = {mark == '.' ? "," : mark == ',' ? "." : " ",
                                      " ",
                                      "'",
                                      "\u00a0",
                                      "\u2009",
                                      "\u202f",
                                      "\u2019"};
    size_t count = leading_digits(*rest);
    bool grouped = count >= 1 && count <= 3 && *rest->text != '0';
    const char *separator = NULL;
    for (;;) {
        to = mempcpy(to, rest->text, count);
        span after = *rest = span_between(rest->text + count, span_end(*rest));
        for (size_t i = 0; i < sizeof separators / sizeof *separators && !separator; i++)
            separator = span_starts_with(after, separators[i]) ? separators[i] : NULL;
        if (!grouped || !separator || !span_skip(&after, separator) || leading_digits(after) != 3)
            return to;
        *rest = after;
        count = 3;
    }
}

bool number_parse(span cell, number_style style, number *read)
{
    static const char *const truths[] = {"true", "false", NULL};
    if (span_is_among(cell, truths)) {
        *read = (number){cell.length == strlen("true"), 0};
        return true;
    }
    if (cell.length > LONGEST_NUMBER)
        return false;
    char plain[LONGEST_NUMBER + 2 + NUMBER_PADDING];
    char *end = plain;
    if (span_skip(&cell, "-") || span_skip(&cell, "\u2212"))
        *end++ = '-';
    else if (span_skip(&cell, "+"))
        *end++ = '+';
    end = copy_groups(&cell, style.mark, end);
    end = mempcpy(end, cell.text, cell.length);
    memset(end, 0, 1 + NUMBER_PADDING);
    return number_scan(plain, style, read) == end;
}

bool is_number(span cell)
{
    number read;
    return number_parse(cell, (number_style){'.', true}, &read) ||
           number_parse(cell, (number_style){',', true}, &read);
}

bool is_missing(span cell)
{
    static const char *const words[] = {"na", "nan", "n/a", "#n/a", "<na>", "null", "?", NULL};
    return cell.length == 0 || span_is_among(cell, words);
}
