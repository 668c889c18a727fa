#include "base/text.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The C library hands out its built-in "C" locale without allocating. */
static locale_t c_locale(void) {
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

bool vx_vformat(char *out, size_t size, const char *format, va_list args) {
    locale_t plain = c_locale();
    locale_t previous = uselocale(plain);
    const int length = vsnprintf(out, size, format, args);
    uselocale(previous);
    freelocale(plain);
    return length >= 0 && (size_t)length < size;
}

bool vx_format(char *out, size_t size, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const bool whole = vx_vformat(out, size, format, args);
    va_end(args);
    return whole;
}

void vx_append_item(char *list, size_t size, const char *separator, const char *item) {
    const size_t used = strlen(list);
    snprintf(list + used, size - used, "%s%s", used ? separator : "", item);
}

double vx_strtod(const char *text, char **end) {
    locale_t plain = c_locale();
    const double value = strtod_l(text, end, plain);
    freelocale(plain);
    return value;
}

void vx_format_exactly(char out[32], double value) {
    int digits = 15;
    /* Adding 0 drops the sign of -0. */
    do
        vx_format(out, 32, "%.*g", digits++, value + 0.0);
    while (digits <= 17 && vx_strtod(out, NULL) != value);
}

char *vx_trim(char *text) {
    static const char blanks[] = " \t\r\n\v\f";
    text += strspn(text, blanks);
    size_t length = strlen(text);
    while (length > 0 && strchr(blanks, text[length - 1]))
        text[--length] = '\0';
    return text;
}

char *vx_cut_line(char **text) {
    char *line = *text, *end = line + strcspn(line, "\r\n");
    *text = *end ? end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1) : NULL;
    *end = '\0';
    return vx_trim(line);
}

size_t vx_mark_length(const char *text) {
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

void vx_clean_text(char *text) {
    const size_t mark = vx_mark_length(text);
    if (mark)
        memmove(text, text + mark, strlen(text + mark) + 1);
    for (char *space = text; (space = strstr(space, "\xc2\xa0"));)
        space[0] = space[1] = ' ';
}

bool vx_starts_with(const char *text, const char *start) {
    locale_t plain = c_locale();
    const bool same = strncasecmp_l(text, start, strlen(start), plain) == 0;
    freelocale(plain);
    return same;
}

bool vx_same_text(const char *a, const char *b) {
    return strlen(a) == strlen(b) && vx_starts_with(a, b);
}

bool vx_ends_with(const char *text, const char *ending) {
    const size_t length = strlen(text), tail = strlen(ending);
    return length >= tail && vx_starts_with(text + length - tail, ending);
}
