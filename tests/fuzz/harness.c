#include "harness.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "device/recording.h"
#include "io/format.h"

/* A small file can rightly inflate to more, which only slows the search. Far larger sizes must be
 * refused, so they are tried. */
#define SLOW_BYTES (UINT64_C(1) << 20)
#define ABSURD_BYTES (UINT64_C(1) << 36)

/* The device layer is not linked, and this is all of it that an image on the host calls. */
void vx_buffer_release(vx_buffer *buffer) {
    REQUIRE(!buffer);
}

void vx_recording_spoil(void) {
}

static char folder[PATH_MAX];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

const char *fuzz_folder(void) {
    if (!folder[0]) {
        vx_format(folder, sizeof folder, "%s/voxcl-fuzz-XXXXXX",
                  getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
        REQUIRE(mkdtemp(folder));
        atexit(remove_folder);
    }
    return folder;
}

const char *fuzz_save(const char *name, const void *data, size_t size) {
    static char path[PATH_MAX];
    vx_format(path, sizeof path, "%s/%s", fuzz_folder(), name);
    remove(path); /* replacing a file makes ext4 write it out */
    REQUIRE(vx_file_save(path, data, size, &(voxcl_error){0}));
    return path;
}

static void check_copy(voxcl_image *image, const char *name) {
    char path[PATH_MAX];
    vx_format(path, sizeof path, "%s/%s", fuzz_folder(), name);
    voxcl_error err = {0};
    voxcl_image_write(image, path, NULL, &err);
    voxcl_image *copy = voxcl_image_read(path, NULL, &err);
    remove(path);
    voxcl_pixels ours, theirs;
    if (!copy || !vx_image_host(image, VOXCL_READ, &ours, &err) ||
        !vx_image_host(copy, VOXCL_READ, &theirs, &err)) {
        fprintf(stderr, "%s\n", err.message);
        abort();
    }
    const voxcl_image_desc *desc = voxcl_image_describe(image), *other = voxcl_image_describe(copy);
    REQUIRE(memcmp(desc->grid.size, other->grid.size, sizeof desc->grid.size) == 0 &&
            desc->type == other->type && desc->frames == other->frames &&
            desc->components == other->components);
    REQUIRE(memcmp(ours.data, theirs.data, vx_image_bytes(desc)) == 0);
    voxcl_image_release(copy);
}

void fuzz_image(const char *name, const uint8_t *data, size_t size, const char *copy_name) {
    const char *path = fuzz_save(name, data, size);
    const voxcl_read_options options = voxcl_read_defaults();
    voxcl_error err = {0};
    vx_reader *read = vx_reader_by_name(path, &err);
    voxcl_image *image = read(path, &options, true, &err);
    const size_t bytes = image ? vx_image_bytes(voxcl_image_describe(image)) : 0;
    voxcl_image_release(image);
    if (bytes > SLOW_BYTES && bytes < ABSURD_BYTES)
        return;
    image = voxcl_image_read(path, NULL, &err);
    REQUIRE(image ? err.code == VOXCL_OK
                  : err.code == VOXCL_ERROR_MEMORY || strstr(err.message, name));
    if (image && copy_name)
        check_copy(image, copy_name);
    voxcl_image_release(image);
}

bool fuzz_may_leave_folder(const uint8_t *data, size_t size) {
    return memchr(data, '/', strnlen((const char *)data, size));
}

int fuzz_text_header(const char *name, const uint8_t *data, size_t size, const char *copy_name) {
    if (fuzz_may_leave_folder(data, size))
        return -1;
    static bool saved;
    if (!saved) {
        fuzz_save("data1.raw", "0123456789ab", 12);
        fuzz_save("data2.raw", "1 2 3 4 5 6\n", 12);
        saved = true;
    }
    fuzz_image(name, data, size, copy_name);
    return 0;
}
