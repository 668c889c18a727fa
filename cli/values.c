/* The values of the command's own flags. A flag that is not given, whose text is NULL, changes
 * nothing. */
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

static bool accepted(const command *cmd, const voxcl_error *err) {
    return err->code == VOXCL_OK || usage_error(cmd, "%s", err->message);
}

bool parse_param(const invocation *call, const voxcl_param_info *param, void *field) {
    const char *text = flag_value(call, param->name);
    voxcl_error err = {0};
    if (text)
        voxcl_parse_value(param, text, field, &call->read.listener, &err);
    return accepted(call->command, &err);
}

bool parse_choice(const invocation *call, const char *name, const char *const *choices,
                  int *index) {
    return parse_param(
        call, &(voxcl_param_info){name, .kind = VOXCL_PARAM_CHOICE, .choices = choices}, index);
}

bool parse_whole(const invocation *call, const char *name, int least, int most, int32_t *value) {
    const voxcl_param_info param = {name, .kind = VOXCL_PARAM_WHOLE, .minimum = least,
                                    .maximum = most};
    return parse_param(call, &param, value);
}

bool parse_numbers(const command *cmd, const char *name, const char *text, double *values, int most,
                   int *count) {
    voxcl_error err = {0};
    *count = text ? (int)voxcl_parse_numbers(name, text, values, (size_t)most, &err) : 0;
    return accepted(cmd, &err);
}

bool parse_bytes(const command *cmd, const char *name, const char *text, uint64_t *bytes) {
    if (!text)
        return true;
    static const char prefixes[] = "KMGT";
    char *end;
    double value = strtod(text, &end);
    const char *unit = end + strspn(end, " \t\r");
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        value = ldexp(value, 10 * (int)(prefix - prefixes + 1));
        unit++;
    }
    if (!(value >= 1 && value < 1e19) || strpbrk(text, "xX") ||
        (*unit && strcasecmp(unit, "B") != 0 && strcasecmp(unit, "iB") != 0))
        return usage_error(cmd, "--%s takes a size such as 512K, 64M or 1.5G, not \"%s\"", name,
                           text);
    *bytes = (uint64_t)value;
    return true;
}
