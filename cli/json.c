#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

void print_json(json_t *value) {
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(value);
}

/* Headers hold bytes in any encoding, and JSON only UTF-8. */
json_t *json_text(const char *text) {
    json_t *value = json_string(text);
    char *ascii = value ? NULL : strdup(text);
    for (char *next = ascii; next && *next; next++)
        if (*next & 0x80)
            *next = '?';
    value = value ? value : json_string(ascii);
    free(ascii);
    return value;
}

json_t *json_numbers(const double *values, int count) {
    json_t *list = json_array();
    for (int v = 0; v < count; v++)
        json_array_append_new(list, json_real(values[v] + 0.0));
    return list;
}
