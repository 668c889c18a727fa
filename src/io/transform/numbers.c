#include "io/transform/numbers.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/sizes.h"
#include "base/text.h"
#include "model/pixel.h"

enum {
    BATCH = 512,
    WIDEST_STEP = 3
};

void vx_numbers_get(const vx_numbers *numbers, size_t first, size_t count, double *values) {
    if (count)
        vx_cast(values, VOXCL_FLOAT64,
                (const char *)numbers->data + first * voxcl_type_size(numbers->type), numbers->type,
                count, VOXCL_ROUND_NEAREST);
}

bool vx_numbers_spread(const vx_numbers *numbers, size_t first, size_t step, size_t count,
                       float *vectors) {
    bool all_fit = true;
    double values[BATCH * WIDEST_STEP] = {0};
    for (size_t done = 0; done < count; done += BATCH) {
        const size_t batch = VX_MIN(count - done, (size_t)BATCH);
        vx_numbers_get(numbers, first + done * step, (batch - 1) * step + 1, values);
        for (size_t n = 0; n < batch; n++) {
            const bool fits = fabs(values[n * step]) <= FLT_MAX;
            vectors[3 * (done + n)] = fits ? (float)values[n * step] : FLT_MAX;
            all_fit &= fits;
        }
    }
    return all_fit;
}

static bool ends_word(char c) {
    return c == ' ' || c == '\t' || c == '\0';
}

/* elastix writes short decimals, by the hundred thousand. Up to 15 digits and their power of ten
 * are exact doubles, so one division rounds as strtod does. */
static double read_number(const char *text, char **end) {
    const char *next = text + (*text == '-');
    int64_t digits = 0, divisor = 0;
    int count = 0;
    for (; count < DBL_DIG; next++) {
        if (*next >= '0' && *next <= '9') {
            digits = 10 * digits + (*next - '0');
            divisor *= 10;
            count++;
        } else if (*next == '.' && !divisor) {
            divisor = 1;
        } else {
            break;
        }
    }
    if (!count || !ends_word(*next))
        return vx_strtod(text, end);
    *end = (char *)next;
    return (*text == '-' ? -1.0 : 1.0) * (double)digits / (double)VX_MAX(divisor, 1);
}

bool vx_numbers_parse(const char *text, vx_numbers *numbers, voxcl_error *err) {
    size_t words = 0;
    for (const char *c = text; *c; c++)
        words += !ends_word(c[0]) && ends_word(c[1]);
    double *values = vx_allocate((words + 1) * sizeof *values, err);
    *numbers = (vx_numbers){values, VOXCL_FLOAT64, 0};
    for (char *end; values && numbers->count < words; text = end) {
        while (ends_word(*text))
            text++;
        values[numbers->count++] = read_number(text, &end);
        if (!ends_word(*end) || (unsigned char)*text <= ' ')
            return vx_fail(err, VOXCL_ERROR_FORMAT, "\"%.*s\" is not a number%s",
                           (int)VX_MIN(strcspn(text, " \t"), (size_t)40), text,
                           *end == ',' ? ": write a decimal point, and spaces between numbers"
                                       : "");
    }
    return values != NULL;
}
