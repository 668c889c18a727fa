/* One series may hold magnitude and phase, or maps that the scanner computed. Each such part is an
 * image of its own. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "io/dicom/dicom.h"

static bool is_weighted(const vx_dicom_slice *slice) {
    return slice->keys[VX_KEY_B_VALUE] >= VX_LOWEST_WEIGHTED_B;
}

/* Beside weighted images with a direction, those without one are their mean. */
static void name_traces(const vx_dicom_series *series) {
    const vx_dicom_entry *end = series->entries + series->shown.files;
    bool directed = false;
    for (const vx_dicom_entry *entry = series->entries; entry < end; entry++)
        for (size_t s = 0; s < vx_dicom_slice_count(&entry->file); s++)
            directed |= is_weighted(&entry->slices[s]) && vx_dicom_has_gradient(&entry->slices[s]);
    for (const vx_dicom_entry *entry = series->entries; directed && entry < end; entry++)
        for (size_t s = 0; s < vx_dicom_slice_count(&entry->file); s++) {
            vx_dicom_slice *slice = &entry->slices[s];
            if (!slice->part[0] && is_weighted(slice) && !vx_dicom_has_gradient(slice))
                vx_format(slice->part, sizeof slice->part, "trace");
        }
}

static int by_part(const void *first, const void *second) {
    const vx_dicom_slice *a = first, *b = second;
    const int by_name = strcmp(a->part, b->part);
    if (by_name)
        return by_name;
    ORDER_BY(a, b, picture);
    return 0;
}

static bool begins_part(const vx_dicom_entry *entry, int32_t picture) {
    return strcmp(entry->slices[picture].part, entry->slices[picture - 1].part) != 0;
}

/* Sorts a file's pictures by part, and counts the parts after the first. */
static size_t sort_parts(const vx_dicom_entry *entry) {
    size_t further = 0;
    if (entry->file.kind == VX_DICOM_IMAGE && entry->file.pictures > 1)
        qsort(entry->slices, (size_t)entry->file.pictures, sizeof *entry->slices, by_part);
    for (int32_t p = 1; p < entry->file.pictures; p++)
        further += begins_part(entry, p);
    return further;
}

/* Moves the pictures from `first` on to a new entry. */
static bool split_off(voxcl_series_list *list, vx_dicom_entry *entry, int32_t first,
                      voxcl_error *err) {
    if (!vx_listing_add(&list->files, entry->path, err))
        return false;
    vx_dicom_entry *rest = &list->entries[list->files.count - 1];
    *rest = *entry;
    rest->file.pictures -= first;
    entry->file.pictures = first;
    rest->slices = vx_copy_bytes(&entry->slices[first],
                                 (size_t)rest->file.pictures * sizeof *rest->slices, err);
    rest->table =
        vx_copy_bytes(entry->table, (size_t)entry->file.table_size * sizeof *rest->table, err);
    return err->code == VOXCL_OK;
}

bool vx_dicom_split_parts(voxcl_series_list *list, voxcl_error *err) {
    for (size_t s = 0; s < list->series_count; s++)
        name_traces(&list->series[s]);
    const size_t files = list->files.count;
    size_t count = files;
    for (size_t e = 0; e < files; e++)
        count += sort_parts(&list->entries[e]);
    if (count > files) {
        vx_dicom_entry *entries = vx_allocate(count * sizeof *entries, err);
        free(list->series);
        list->series = vx_allocate(count * sizeof *list->series, err);
        if (!entries)
            return false;
        memcpy(entries, list->entries, files * sizeof *entries);
        free(list->entries);
        list->entries = entries;
    }
    for (size_t e = 0; e < files && err->code == VOXCL_OK; e++)
        for (int32_t p = list->entries[e].file.pictures - 1; p > 0; p--)
            if (begins_part(&list->entries[e], p) && !split_off(list, &list->entries[e], p, err))
                return false;
    for (size_t e = 0; e < list->files.count; e++)
        if (list->entries[e].file.pictures)
            list->entries[e].part = list->entries[e].slices->part;
    return err->code == VOXCL_OK;
}

static bool is_computed(const vx_dicom_series *series) {
    const char *part = series->entries->part;
    return !strcmp(part, "trace") || vx_dicom_is_diffusion_map(part);
}

/* `series` up to `end` share a UID. */
static void name_siblings(voxcl_series_list *list, const vx_dicom_series *series,
                          const vx_dicom_series *end) {
    const char *acquired = NULL;
    bool several = false;
    for (const vx_dicom_series *one = series; one < end; one++)
        if (!is_computed(one)) {
            several |= acquired && strcmp(acquired, one->entries->part) != 0;
            acquired = one->entries->part;
        }
    for (const vx_dicom_series *one = series; one < end && end - series > 1; one++) {
        vx_dicom_entry *entries = vx_dicom_entries_of(list, one);
        for (int64_t e = 0; e < one->shown.files && (several || is_computed(one)); e++) {
            char *text = entries[e].file.description;
            const char *part = entries->part;
            entries[e].by_product = acquired && is_computed(one);
            vx_format(text + strlen(text), sizeof entries->file.description - strlen(text),
                      "%s(%s)", text[0] ? " " : "", part[0] ? part : "magnitude");
        }
    }
}

void vx_dicom_name_parts(voxcl_series_list *list) {
    const vx_dicom_series *end = list->series + list->series_count;
    for (const vx_dicom_series *first = list->series, *next = first; first < end; first = next) {
        while (next < end && strcmp(next->shown.uid, first->shown.uid) == 0)
            next++;
        name_siblings(list, first, next);
    }
}
