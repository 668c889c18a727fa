/* Text that reads and writes the same in every locale of the host program. */
#ifndef VX_TEXT_H
#define VX_TEXT_H

#include <stdarg.h>

#include "base/error.h"

/* snprintf with a decimal point. False if the text was cut. */
bool vx_format(char *out, size_t size, const char *format, ...) VX_PRINTF(3);
bool vx_vformat(char *out, size_t size, const char *format, va_list args);

/* Appends `item`, after `separator` unless `list` is empty. What does not fit is left out. */
void vx_append_item(char *list, size_t size, const char *separator, const char *item);

/* With as few digits, from 15 up, as read back exactly. */
void vx_format_exactly(char out[32], double value);

/* strtod with a decimal point. */
double vx_strtod(const char *text, char **end);

/* Cuts white space, CR included, from both ends in place. */
char *vx_trim(char *text);

/* Cuts the next line from `*text`, which is NULL after the last, and trims it. */
char *vx_cut_line(char **text);

/* The length of the UTF-8 byte order mark that begins `text`, or 0. */
size_t vx_mark_length(const char *text);

/* Drops that mark, and blanks the no-break spaces that come with text from a web page. */
void vx_clean_text(char *text);

/* ASCII letter case is ignored in these three. */
bool vx_same_text(const char *a, const char *b);
bool vx_starts_with(const char *text, const char *start);
bool vx_ends_with(const char *text, const char *ending);

#endif
