/* Tokenise LIBSVM text, whatever the locale. */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "refsvm.h"

typedef struct {
    const char *at, *end;
} Cursor;

static char peek(const Cursor *cursor) { return cursor->at < cursor->end ? *cursor->at : '\n'; }
static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_blank(char c) { return c == ' ' || c == '\t'; }
static bool ends_line(char c) { return c == '\n' || c == '\r'; }
static bool ends_token(char c) { return is_blank(c) || ends_line(c) || c == '#'; }

static bool accept(Cursor *cursor, char c) {
    bool found = cursor->at < cursor->end && *cursor->at == c;
    cursor->at += found;
    return found;
}

static bool read_sign(Cursor *cursor) { return !accept(cursor, '+') && accept(cursor, '-'); }

/* Digits as a number that stops growing at 2^31; -1 if there are none. */
static int64_t read_digits(Cursor *cursor) {
    int64_t number = is_digit(peek(cursor)) ? 0 : -1;
    for (; is_digit(peek(cursor)); cursor->at++)
        if (number <= INT32_MAX) number = 10 * number + (*cursor->at - '0');
    return number;
}

/* strtod rounds correctly, and needs no locale once the decimal point is taken out. */
static double convert_slowly(const char *digit, const char *end, int64_t exponent) {
    enum { MOST_DIGITS = 800 }; /* more than can affect a double */
    char text[MOST_DIGITS + 32] = "0";
    int length = 1;
    for (; digit < end; digit++) {
        if (*digit == '.' || (length == 1 && *digit == '0')) continue;
        if (length < MOST_DIGITS) text[length++] = *digit;
        else exponent++, text[length - 1] |= *digit != '0'; /* an odd last digit breaks a tie */
    }
    snprintf(text + length, 32, "e%lld", (long long)exponent);
    return strtod(text, NULL);
}

static bool read_number(Cursor *cursor, double *number) {
    static const double POWERS[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    bool negative = read_sign(cursor);
    const char *first = cursor->at;
    uint64_t mantissa = 0;
    int64_t digits = 0, exponent = 0;
    for (; is_digit(peek(cursor)); digits++)
        mantissa = 10 * mantissa + (uint64_t)(*cursor->at++ - '0');
    if (accept(cursor, '.'))
        for (; is_digit(peek(cursor)); digits++, exponent--)
            mantissa = 10 * mantissa + (uint64_t)(*cursor->at++ - '0');
    const char *last = cursor->at;
    if (digits == 0) return false;
    if (accept(cursor, 'e') || accept(cursor, 'E')) {
        bool down = read_sign(cursor);
        int64_t power = read_digits(cursor);
        if (power < 0) return false;
        exponent += down ? -power : power;
    }
    /* One operation on two exact doubles is correctly rounded (Clinger, 1990). */
    if (digits > 19 || mantissa > 1ull << 53 || exponent < -22 || exponent > 22)
        *number = convert_slowly(first, last, exponent);
    else if (exponent < 0) *number = (double)mantissa / POWERS[-exponent];
    else *number = (double)mantissa * POWERS[exponent];
    if (negative) *number = -*number;
    return isfinite(*number) && ends_token(peek(cursor));
}

/* Move to the next token of this line. False if it has no more. */
static bool next_token(Cursor *cursor) {
    while (is_blank(peek(cursor))) cursor->at++;
    if (peek(cursor) == '#')
        while (!ends_line(peek(cursor))) cursor->at++;
    return !ends_line(peek(cursor));
}

/* NULL, or what is wrong with the token that starts at *token. */
static const char *read_row(Cursor *cursor, int leading, refsvm_tokens *out, const char **token) {
    int64_t entries = out->starts[out->rows], last = -1;
    *token = cursor->at;
    if (out->rows == out->max_rows) return "there are more rows than room for them";
    for (int i = 0; i < leading; i++) {
        next_token(cursor);
        *token = cursor->at;
        if (!read_number(cursor, &out->labels[out->rows * leading + i]))
            return leading == 1 ? "the label is not a finite number"
                                : "a finite number should stand here";
    }
    while (next_token(cursor)) {
        *token = cursor->at;
        bool is_query_id = cursor->end - cursor->at > 4 && !memcmp(cursor->at, "qid:", 4);
        cursor->at += is_query_id ? 4 : 0;
        int64_t index = read_digits(cursor);
        if (is_query_id && index >= 0 && ends_token(peek(cursor))) continue;
        if (is_query_id || index < 0 || !accept(cursor, ':'))
            return "it is not of the form index:value";
        if (index >= INT32_MAX) return "the index is past the limit of 2,147,483,646";
        if (entries == out->max_entries) return "there are more values than room for them";
        if (!read_number(cursor, &out->values[entries])) return "the value is not a finite number";
        out->ascending &= index > last;
        out->indices[entries++] = (int32_t)(last = index);
    }
    out->starts[++out->rows] = entries;
    return NULL;
}

refsvm_status refsvm_tokenize(const char *text, int64_t size, int leading, refsvm_tokens *out) {
    if (!text || size < 0 || leading < 0 || !out || out->max_rows < 0 || out->max_entries < 0 ||
        !out->labels || !out->starts || !out->lines || !out->indices || !out->values)
        return REFSVM_BAD_ARGUMENT;
    Cursor cursor = {text, text + size};
    out->rows = out->starts[0] = 0;
    out->ascending = true;
    for (int64_t line = 1; cursor.at < cursor.end; line++) {
        if (next_token(&cursor)) {
            const char *token;
            out->error_reason = read_row(&cursor, leading, out, &token);
            if (out->error_reason) {
                out->error_line = line;
                out->error_offset = token - text;
                return REFSVM_BAD_TOKEN;
            }
            out->lines[out->rows - 1] = line;
        }
        accept(&cursor, '\r');
        accept(&cursor, '\n');
    }
    return REFSVM_OK;
}
