/* Slices at one position are frames. They are told apart by their keys, since neither instance
 * numbers nor the order of storage need follow what they show. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/listener.h"
#include "base/sizes.h"
#include "io/dicom/dicom.h"

enum {
    FARTHEST_MATCH = 4096 /* frames, which bounds the search */
};

/* When a key must be the same in all slices of a frame. */
typedef enum agreement {
    NEVER, /* it may go with the slice, as a time of acquisition does */
    ALWAYS,
    IF_USED, /* where it tells frames apart */
    /* Beds and slabs have their own, so only where some frame has the same one in both planes, and
     * no earlier key decides. */
    IF_SHARED
} agreement;

static const struct {
    const char *name;
    agreement rule;
    double absolute, relative; /* tolerances */
} properties[VX_KEY_COUNT] = {
    [VX_KEY_TIME_INDEX] = {"temporal position", IF_USED, 0, 0},
    [VX_KEY_DIFFUSION_ORDER] = {"diffusion volume", IF_USED, 0, 0},
    [VX_KEY_B_INDEX] = {"b-value number", IF_USED, 0, 0},
    [VX_KEY_GRADIENT_INDEX] = {"gradient number", IF_USED, 0, 0},
    [VX_KEY_SPIN_LABEL] = {"spin label", IF_USED, 0, 0},
    [VX_KEY_PHASE_INDEX] = {"cardiac phase", IF_USED, 0.5, 0},
    [VX_KEY_ECHO] = {"echo number", ALWAYS, 0, 0},
    [VX_KEY_ECHO_TIME] = {"echo time", IF_USED, 0, 0.02},
    [VX_KEY_ELAPSED] = {"frame reference time", IF_SHARED, 0.05, 0.01},
    [VX_KEY_ACQUISITION] = {"acquisition number", IF_SHARED, 0, 0},
    [VX_KEY_FLIP_ANGLE] = {"flip angle", IF_USED, 0, 0.1},
    [VX_KEY_TYPE] = {"image type", IF_USED, 0, 0},
    [VX_KEY_COIL] = {"coil", IF_USED, 0, 0},
    [VX_KEY_B_VALUE] = {"b-value", ALWAYS, 0.5, 0.01},
    [VX_KEY_GRADIENT] = {"diffusion gradient", ALWAYS, 0.02, 0},
    [VX_KEY_GRADIENT + 1] = {"diffusion gradient", ALWAYS, 0.02, 0},
    [VX_KEY_GRADIENT + 2] = {"diffusion gradient", ALWAYS, 0.02, 0},
};

static bool agree(const vx_dicom_slot *a, const vx_dicom_slot *b, int key) {
    const double first = a->slice->keys[key], second = b->slice->keys[key];
    return fabs(first - second) <=
           properties[key].absolute + properties[key].relative * fabs(first);
}

/* The name of a checked key in which two slices differ, or NULL. */
static const char *difference(const vx_dicom_slot *a, const vx_dicom_slot *b, const bool *checked) {
    for (int key = 0; key < VX_KEY_COUNT; key++)
        if (checked[key] && !agree(a, b, key))
            return properties[key].name;
    return NULL;
}

/* Entries are in the order of their instance numbers. */
static int by_plane_and_keys(const void *first, const void *second) {
    const vx_dicom_slot *a = first, *b = second;
    ORDER_BY(a, b, plane);
    for (int key = 0; key < VX_SORTING_KEYS; key++)
        ORDER_BY(a, b, slice->keys[key]);
    ORDER_BY(a, b, entry);
    ORDER_BY(a, b, slice);
    return 0;
}

/* With no date, or an anonymiser's one date, times after midnight seem to come first. */
static void pass_midnight(const vx_dicom_slot *slots, size_t count) {
    double earliest = INFINITY, latest = 0;
    for (size_t s = 0; s < count; s++) {
        earliest = fmin(earliest, slots[s].slice->keys[VX_KEY_CLOCK]);
        latest = fmax(latest, slots[s].slice->keys[VX_KEY_CLOCK]);
    }
    const double half_a_day = VX_SECONDS_A_DAY / 2.0;
    if (floor(earliest / VX_SECONDS_A_DAY) == floor(latest / VX_SECONDS_A_DAY))
        for (size_t s = 0; s < count; s++)
            if (slots[s].slice->keys[VX_KEY_CLOCK] < latest - half_a_day)
                slots[s].slice->keys[VX_KEY_CLOCK] += VX_SECONDS_A_DAY;
}

static double acquisition_of(const vx_dicom_slot *slot) {
    return slot->slice->keys[VX_KEY_ACQUISITION];
}

/* Whether the planes with two slices are a few where one acquisition ends and the next begins. */
static bool are_seams(const vx_dicom_slot *slots, size_t count, size_t planes) {
    if (count - planes > VX_MAX(planes / 4, (size_t)1))
        return false;
    for (size_t s = 0, end; s + 1 < count; s = end + 1) {
        for (end = s; end + 1 < count && slots[end].plane == slots[end + 1].plane;)
            end += 2;
        if (end == s)
            continue;
        if (s == 0 || end == count || slots[end].plane == slots[end - 1].plane)
            return false;
        const double before = acquisition_of(&slots[s - 1]), after = acquisition_of(&slots[end]);
        for (size_t pair = s; pair < end; pair += 2)
            if (before == after || acquisition_of(&slots[pair]) != fmin(before, after) ||
                acquisition_of(&slots[pair + 1]) != fmax(before, after))
                return false;
    }
    return true;
}

static void close_seams(vx_dicom_layout *layout, size_t *count, const char *path,
                        const voxcl_listener *listener) {
    vx_dicom_slot *slots = layout->slots;
    const size_t planes = (size_t)layout->positions;
    if (*count == planes || !are_seams(slots, *count, planes))
        return;
    vx_warn(listener, "%s: acquisitions overlap at %zu position(s), where the earlier one is kept",
            path, *count - planes);
    for (size_t s = 0, kept = 0; s < *count; s++)
        if (slots[s].plane == (int64_t)kept)
            slots[kept++] = slots[s];
    *count = planes;
}

static bool count_frames(vx_dicom_layout *layout, size_t count, voxcl_error *err) {
    const vx_dicom_slot *slots = layout->slots;
    for (size_t s = 0, first = 0; s < count; s++) {
        if (s + 1 < count && slots[s + 1].plane == slots[s].plane)
            continue;
        const int64_t frames = (int64_t)(s + 1 - first);
        if (first == 0)
            layout->frames = frames;
        if (frames != layout->frames)
            return vx_fail(err, VOXCL_ERROR_FORMAT,
                           "the slices form no volume: %" PRId64 " are at the position of %s, but "
                           "%" PRId64 " at that of %s; files may be missing",
                           layout->frames, vx_file_name(slots[0].entry->path), frames,
                           vx_file_name(slots[s].entry->path));
        first = s + 1;
    }
    return true;
}

static void choose_checks(const vx_dicom_slot *first, const vx_dicom_slot *plane, size_t frames,
                          bool checked[VX_KEY_COUNT]) {
    bool decided = false;
    for (int key = 0; key < VX_KEY_COUNT; key++) {
        const agreement rule = properties[key].rule;
        bool used = false, shared = false;
        for (size_t f = 0; f < frames; f++) {
            used |= !agree(first, &first[f], key) || !agree(plane, &plane[f], key);
            shared |= first[f].slice->keys[key] == plane[f].slice->keys[key];
        }
        checked[key] = rule == ALWAYS ||
                       (used && (rule == IF_USED || (rule == IF_SHARED && shared && !decided)));
        decided |= used && checked[key];
    }
}

/* Gives each frame of the first plane the earliest slice of this one that agrees with it. */
static bool match_plane(const vx_dicom_slot *first, vx_dicom_slot *plane, size_t frames,
                        voxcl_error *err) {
    bool checked[VX_KEY_COUNT];
    choose_checks(first, plane, frames, checked);
    for (size_t f = 0; f < frames; f++) {
        const size_t end = VX_MIN(frames, f + FARTHEST_MATCH);
        size_t found = f;
        while (found < end && difference(&first[f], &plane[found], checked))
            found++;
        if (found == end)
            return vx_fail(err, VOXCL_ERROR_FORMAT,
                           "the slices form no volume: %s and %s would share frame %zu, but differ "
                           "in %s; files may be missing",
                           vx_file_name(first[f].entry->path), vx_file_name(plane[f].entry->path),
                           f, difference(&first[f], &plane[f], checked));
        const vx_dicom_slot match = plane[found];
        memmove(&plane[f + 1], &plane[f], (found - f) * sizeof *plane);
        plane[f] = match;
        plane[f].frame = (int64_t)f;
    }
    return true;
}

static bool has_same_keys(const vx_dicom_slot *a, const vx_dicom_slot *b) {
    for (int key = 0; key < VX_KEY_COUNT; key++)
        if (a->slice->keys[key] != b->slice->keys[key])
            return false;
    return true;
}

static int64_t number_of(const vx_dicom_slot *slot) {
    return (int64_t)slot->entry->file.instance_number * VX_DICOM_MOST_SLICES + slot->slice->picture;
}

/* Some scanners give a time course nothing but instance numbers. These are trusted if one frame's
 * all come before the next one's, or lie the same step before them in every plane. */
static bool check_numbering(const vx_dicom_layout *layout, int64_t frame, voxcl_error *err) {
    const vx_dicom_slot *first = &layout->slots[frame], *alike = NULL;
    const int64_t step = number_of(first) - number_of(first - 1);
    int64_t last_before = INT64_MIN, first_after = INT64_MAX;
    bool regular = step != 0;
    for (int64_t p = 0; p < layout->positions; p++) {
        const vx_dicom_slot *slot = first + p * layout->frames;
        alike = has_same_keys(slot - 1, slot) ? slot : alike;
        regular &= number_of(slot) - number_of(slot - 1) == step;
        last_before = VX_MAX(last_before, number_of(slot - 1));
        first_after = VX_MIN(first_after, number_of(slot));
    }
    return !alike || regular || last_before < first_after || layout->positions == 1 ||
           vx_fail(
               err, VOXCL_ERROR_FORMAT,
               "the slices form no volume: %s and %s are at one position, and neither their tags "
               "nor a pattern in the instance numbers says which frame each is of",
               vx_file_name(alike[-1].entry->path), vx_file_name(alike->entry->path));
}

bool vx_dicom_sort_frames(vx_dicom_layout *layout, size_t *count, const char *path,
                          const voxcl_listener *listener, voxcl_error *err) {
    vx_dicom_slot *slots = layout->slots;
    pass_midnight(slots, *count);
    qsort(slots, *count, sizeof *slots, by_plane_and_keys);
    close_seams(layout, count, path, listener);
    bool sound = count_frames(layout, *count, err);
    for (int64_t p = 0; sound && p < layout->positions; p++)
        sound = match_plane(slots, &slots[p * layout->frames], (size_t)layout->frames, err);
    for (int64_t f = 1; sound && f < layout->frames; f++)
        sound = check_numbering(layout, f, err);
    return sound;
}
