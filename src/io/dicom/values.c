/* From stored values to real ones. */
#include <math.h>

#include "base/sizes.h"
#include "io/dicom/dicom.h"
#include "model/pixel.h"

enum {
    BATCH_VALUES = 1024
};

static bool is_rescaled(const vx_dicom_slice *slice) {
    return slice->has_table || slice->scale.slope != 1 || slice->scale.intercept != 0;
}

static bool is_whole(double value) {
    return fabs(value) <= INT16_MAX && value == floor(value);
}

static bool has_whole_table(const vx_dicom_entry *entry) {
    for (int32_t v = 0; v < entry->file.table_size; v++)
        if (!(fabsf(entry->table[v]) <= UINT16_MAX) || entry->table[v] != floorf(entry->table[v]))
            return false;
    return true;
}

/* Whole numbers start as int16, which holds any real CT, and widen only if a value needs it. */
voxcl_type vx_dicom_first_type(const vx_dicom_slot *slots, size_t count) {
    bool same = true, whole = true, fits_float = true;
    for (const vx_dicom_slot *slot = slots; slot < slots + count; slot++) {
        same &= !is_rescaled(slot->slice) && slot->entry->file.type == slots->entry->file.type;
        whole &= is_whole(slot->slice->scale.slope) && is_whole(slot->slice->scale.intercept) &&
                 voxcl_type_size(slot->entry->file.type) <= 2;
        whole = whole && (!slot->slice->has_table || has_whole_table(slot->entry));
        fits_float &= vx_type_fits_float(slot->entry->file.type);
    }
    return same         ? slots->entry->file.type
           : whole      ? VOXCL_INT16
           : fits_float ? VOXCL_FLOAT32
                        : VOXCL_FLOAT64;
}

#define KEEP_BITS(width, values, count, top, sign)                            \
    for (size_t v = 0; v < count; v++) {                                      \
        uint##width##_t *value = (uint##width##_t *)values + v;               \
        *value = (uint##width##_t)(((*value & (2 * top - 1)) ^ sign) - sign); \
    }

/* The bits above a value may hold an overlay, or lack its sign. */
void vx_dicom_keep_bits(void *values, size_t count, voxcl_type type, int32_t bits) {
    const vx_type_traits *traits = vx_type(type);
    if (traits->is_float || bits < 1 || (size_t)bits >= 8 * traits->size)
        return;
    const uint32_t top = 1U << (bits - 1), sign = traits->is_signed ? top : 0;
    if (traits->size == 1) {
        KEEP_BITS(8, values, count, top, sign)
    } else if (traits->size == 2) {
        KEEP_BITS(16, values, count, top, sign)
    } else {
        KEEP_BITS(32, values, count, top, sign)
    }
}

/* The usual CT: 16 bits with an intercept, into int16. Returns whether all values fit. */
static bool shift_row(int16_t *restrict to, const uint16_t *restrict from, bool is_signed,
                      int32_t intercept, size_t count) {
    const uint32_t sign = is_signed ? 0x8000 : 0;
    uint32_t spread = 0;
    for (size_t v = 0; v < count; v++) {
        const uint32_t value = (from[v] ^ sign) - sign + (uint32_t)intercept;
        spread |= value + 0x8000;
        to[v] = (int16_t)value;
    }
    return spread <= UINT16_MAX;
}

/* Values beyond the table take its ends. */
static void look_up(double *values, size_t count, const vx_dicom_entry *entry) {
    const double first = entry->file.table_first, last = entry->file.table_size - 1;
    for (size_t v = 0; v < count; v++)
        values[v] = entry->table[(size_t)fmin(fmax(values[v] - first, 0), last)];
}

bool vx_dicom_convert_row(char *to, voxcl_type type, const char *from, const vx_dicom_slot *slot,
                          size_t count) {
    const voxcl_type stored = slot->entry->file.type;
    const double slope = slot->slice->scale.slope, intercept = slot->slice->scale.intercept;
    if (!is_rescaled(slot->slice))
        return vx_cast(to, type, from, stored, count, VOXCL_ROUND_NEAREST) == 0;
    if (type == VOXCL_INT16 && voxcl_type_size(stored) == 2 && slope == 1 &&
        !slot->slice->has_table)
        return shift_row((int16_t *)to, (const uint16_t *)from, stored == VOXCL_INT16,
                         (int32_t)intercept, count);
    size_t clamped = 0;
    for (size_t at = 0; at < count; at += BATCH_VALUES) {
        const size_t batch = VX_MIN(count - at, (size_t)BATCH_VALUES);
        double real[BATCH_VALUES];
        vx_cast(real, VOXCL_FLOAT64, from + at * voxcl_type_size(stored), stored, batch,
                VOXCL_ROUND_NEAREST);
        if (slot->slice->has_table)
            look_up(real, batch, slot->entry);
        for (size_t v = 0; v < batch; v++)
            real[v] = real[v] * slope + intercept;
        clamped += vx_cast(to + at * voxcl_type_size(type), type, real, VOXCL_FLOAT64, batch,
                           VOXCL_ROUND_NEAREST);
    }
    return clamped == 0;
}
