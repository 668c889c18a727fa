/* Flags' values. A NULL text is a flag that was not given, and changes nothing. The command never
 * calls setlocale, so numbers have a decimal point everywhere. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"

bool has_ending(const char *text, const char *ending) {
    const size_t length = strlen(text), tail = strlen(ending);
    return length >= tail && strcasecmp(text + length - tail, ending) == 0;
}

bool parse_choice(const command *cmd, const char *name, const char *text,
                  const char *const *choices, int *index) {
    if (!text)
        return true;
    char all[512] = "";
    for (int c = 0; choices[c]; c++) {
        if (strcasecmp(text, choices[c]) == 0) {
            *index = c;
            return true;
        }
        snprintf(all + strlen(all), sizeof all - strlen(all), "%s%s", c ? ", " : "", choices[c]);
    }
    return usage_error(cmd, "--%s cannot be \"%s\"; choose from %s", name, text, all);
}

static const char *skip_blanks(const char *text) {
    return text + strspn(text, " \t\r");
}

/* Two whole numbers may be one with a decimal comma. */
static bool check_pair(const command *cmd, const char *name, const char *text, const double *pair) {
    if (strchr(text, '.'))
        return true;
    /* Any axis may go without a sigma, so nothing later would notice. */
    if (strcmp(name, "sigma") == 0)
        return usage_error(
            cmd, "--sigma %s is ambiguous: write a decimal point, or all three axes as %s,0", text,
            text);
    const bool is_length =
        !strcmp(name, "pixel") || !strcmp(name, "offset") || !strcmp(name, "spacing");
    if (is_length && pair[1] > 0 && pair[0] != pair[1]) {
        char *message = formatted("--%s %s is read as two lengths, %g and %g mm; for one, or to be "
                                  "rid of this warning, write a decimal point",
                                  name, text, pair[0], pair[1]);
        report_warning(message);
        free(message);
    }
    return true;
}

bool parse_numbers(const command *cmd, const char *name, const char *text, double *values, int most,
                   int *count) {
    *count = 0;
    for (const char *next = text; next && *count < most; next++) {
        char *end;
        values[(*count)++] = strtod(next, &end);
        if (end == next)
            break;
        next = skip_blanks(end);
        if (!*next)
            return *count != 2 || check_pair(cmd, name, text, values);
        if (*next != ',')
            break;
    }
    if (most == 1)
        return !text ||
               usage_error(cmd, "--%s takes a number with a decimal point, not \"%s\"", name, text);
    return !text ||
           usage_error(
               cmd,
               "--%s takes up to %d numbers with decimal points, separated by commas, not \"%s\"",
               name, most, text);
}

bool parse_bytes(const command *cmd, const char *name, const char *text, uint64_t *bytes) {
    if (!text)
        return true;
    static const char prefixes[] = "KMGT";
    char *end;
    double value = strtod(text, &end);
    const char *unit = skip_blanks(end);
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        value = ldexp(value, 10 * (int)(prefix - prefixes + 1));
        unit++;
    }
    if (!(value >= 1 && value < 1e19) ||
        (*unit && strcasecmp(unit, "B") != 0 && strcasecmp(unit, "iB") != 0))
        return usage_error(cmd, "--%s takes a size such as 512K, 64M or 1.5G, not \"%s\"", name,
                           text);
    *bytes = (uint64_t)value;
    return true;
}
