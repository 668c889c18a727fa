/* Finds the file and the page of each plane of a stack. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/listener.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "io/references.h"
#include "io/tiff/tiff.h"

enum {
    MOST_PAGES = 1000000
};

/* Where a file's directories are, with 0 for a thumbnail or a pyramid's smaller level. */
typedef struct directories {
    uint64_t *at;
    size_t count, pages;
} directories;

static bool list_directories(vx_tiff *file, vx_tiff_planes *planes, directories *list,
                             voxcl_error *err) {
    struct stat status = {0};
    fstat(TIFFFileno(file->handle), &status);
    planes->file_bytes += (uint64_t)status.st_size;
    const size_t most = VX_MIN((size_t)status.st_size / 8 + 1, (size_t)MOST_PAGES);
    *list = (directories){vx_allocate(most * sizeof *list->at, err), 0, 0};
    for (uint32_t first_width = 0; list->at && list->count < most;) {
        uint32_t kind = 0, width = 0;
        TIFFGetField(file->handle, TIFFTAG_SUBFILETYPE, &kind);
        TIFFGetField(file->handle, TIFFTAG_IMAGEWIDTH, &width);
        first_width = list->count ? first_width : width;
        const bool is_page = !(kind & FILETYPE_REDUCEDIMAGE) || width >= first_width;
        list->at[list->count++] = is_page ? TIFFCurrentDirOffset(file->handle) : 0;
        list->pages += is_page;
        if (TIFFLastDirectory(file->handle))
            return true;
        if (!TIFFReadDirectory(file->handle))
            return vx_tiff_fail(file, err);
    }
    return vx_fail(err, VOXCL_ERROR_UNSUPPORTED, "%s: has more than the limit of %d pages",
                   file->path, MOST_PAGES);
}

uint64_t vx_tiff_stack_planes(const vx_tiff_stack *stack) {
    return vx_product(vx_product((uint64_t)stack->count[0], (uint64_t)stack->count[1]),
                      (uint64_t)stack->count[2]);
}

/* False if a page is missing or used up, or a plane has one already. */
static bool follow_span(const vx_tiff_stack *stack, const vx_tiff_span *span, const char *path,
                        directories *list, vx_tiff_planes *planes) {
    const int64_t total = (int64_t)vx_tiff_stack_planes(stack);
    int64_t plane = 0;
    for (int a = 2; a >= 0; a--) {
        const int axis = stack->order[a];
        if (span->first[axis] >= stack->count[axis])
            return false;
        plane = plane * stack->count[axis] + span->first[axis];
    }
    const int64_t length = span->length < 0 ? (int64_t)list->count : span->length;
    for (int64_t n = 0; n < VX_MIN(length, total - plane); n++, planes->count++) {
        const size_t directory = (size_t)(span->directory + n);
        if (directory >= list->count || !list->at[directory] || planes->each[plane + n].path)
            return false;
        planes->each[plane + n] = (vx_tiff_plane){path, list->at[directory]};
        list->at[directory] = 0;
    }
    return true;
}

/* The named file's spans come first. */
static int by_file(const void *a, const void *b) {
    const char *one = ((const vx_tiff_span *)a)->file, *other = ((const vx_tiff_span *)b)->file;
    return one && other ? strcmp(one, other) : (one != NULL) - (other != NULL);
}

static bool begins_other_file(const vx_tiff_stack *stack, size_t s) {
    return stack->spans[s].file && (s == 0 || by_file(&stack->spans[s - 1], &stack->spans[s]) != 0);
}

/* Returns the path, which `planes` keeps. */
static const char *list_other_file(const char *from, const char *name, bool allow_outside,
                                   vx_tiff_planes *planes, directories *list, voxcl_error *err) {
    char path[PATH_MAX];
    vx_tiff file = {0};
    if (vx_find_reference(from, name, allow_outside, path, err) &&
        vx_listing_add(&planes->files, path, err) &&
        vx_tiff_open(&file, path, path, VX_TIFF_READING, err))
        list_directories(&file, planes, list, err);
    vx_tiff_close(&file);
    if (err->code == VOXCL_OK)
        return planes->files.paths[planes->files.count - 1];
    vx_error_prefix(err, "a file of its OME image");
    vx_error_prefix(err, from);
    return NULL;
}

/* True if each plane gets a page of its own. */
static bool follow_spans(const vx_tiff_stack *stack, const char *named, const directories *own,
                         bool allow_outside, vx_tiff_planes *planes, voxcl_error *err) {
    const uint64_t total = vx_tiff_stack_planes(stack);
    directories list = {vx_allocate(own->count * sizeof *own->at, err), own->count, 0};
    bool holds = list.at && total <= MOST_PAGES &&
                 (planes->each = vx_allocate(total * sizeof *planes->each, err));
    if (holds)
        memcpy(list.at, own->at, own->count * sizeof *own->at);
    const char *path = named;
    for (size_t s = 0; holds && s < stack->span_count; s++) {
        const vx_tiff_span *span = &stack->spans[s];
        if (begins_other_file(stack, s)) {
            free(list.at);
            list.at = NULL;
            path = list_other_file(named, span->file, allow_outside, planes, &list, err);
        }
        holds = path && follow_span(stack, span, path, &list, planes);
    }
    free(list.at);
    return holds && planes->count == total;
}

static bool take_in_order(const char *path, const directories *own, vx_tiff_planes *planes,
                          voxcl_error *err) {
    free(planes->each);
    planes->count = 0;
    planes->each = vx_allocate(own->pages * sizeof *planes->each, err);
    for (size_t d = 0; planes->each && d < own->count; d++)
        if (own->at[d])
            planes->each[planes->count++] = (vx_tiff_plane){path, own->at[d]};
    return planes->each != NULL;
}

size_t vx_tiff_stack_sort_files(vx_tiff_stack *stack) {
    size_t others = 0;
    if (stack->span_count)
        qsort(stack->spans, stack->span_count, sizeof *stack->spans, by_file);
    for (size_t s = 0; s < stack->span_count; s++)
        others += begins_other_file(stack, s);
    return others;
}

/* False with no error where the pages are to be taken in their order. */
static bool follow_ome(vx_tiff_stack *stack, const char *path, const directories *own,
                       const voxcl_read_options *options, vx_tiff_planes *planes,
                       voxcl_error *err) {
    const uint64_t described = vx_tiff_stack_planes(stack);
    const bool has_others = vx_tiff_stack_sort_files(stack) > 0,
               is_chosen = options->series && stack->images > 1;
    /* A stack that was saved a slice at a time is many images of one plane. */
    if (!stack->span_count || (has_others && options->reading == VOXCL_READING_STORED) ||
        (!has_others && !is_chosen && (described == 1 || described > own->pages)))
        return false;
    if (follow_spans(stack, path, own, options->allow_outside, planes, err)) {
        if (stack->images > 1 && !is_chosen)
            vx_warn(&options->listener,
                    "%s: describes %d OME images, of which number %d is read; choose with --series",
                    path, stack->images, stack->image);
        else if (!has_others && !is_chosen && described < own->pages)
            vx_warn(&options->listener,
                    "%s: %zu page(s) are not of its first OME image, and are left out", path,
                    own->pages - planes->count);
        return true;
    }
    if (has_others || is_chosen)
        return vx_fail(err, VOXCL_ERROR_FORMAT,
                       "%s: its OME TiffData do not give each of the %" PRIu64
                       " planes a page; --reading stored reads this file alone",
                       path, described);
    vx_warn(&options->listener,
            "%s: its OME TiffData do not give each plane a page of this file, so the pages are "
            "read in their order",
            path);
    return false;
}

bool vx_tiff_planes_find(vx_tiff *file, vx_tiff_stack *stack, const voxcl_read_options *options,
                         vx_tiff_planes *planes, voxcl_error *err) {
    directories own = {0};
    if (list_directories(file, planes, &own, err) &&
        !follow_ome(stack, file->path, &own, options, planes, err) && err->code == VOXCL_OK)
        take_in_order(file->path, &own, planes, err);
    free(own.at);
    return err->code == VOXCL_OK;
}

bool vx_tiff_turn_to(vx_tiff *file, const vx_tiff_plane *plane, voxcl_error *err) {
    if (file->path != plane->path)
        vx_tiff_close(file);
    if (!file->handle && !vx_tiff_open(file, plane->path, plane->path, VX_TIFF_READING, err))
        return false;
    return TIFFCurrentDirOffset(file->handle) == plane->directory ||
           TIFFSetSubDirectory(file->handle, plane->directory) || vx_tiff_fail(file, err);
}
