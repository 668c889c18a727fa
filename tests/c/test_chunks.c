/* Compressed files are inflated on all cores where they allow it, and are read right where not. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "io/gzip/chunks.h"
#include "io/gzip/payload.h"
#include "support.h"

enum {
    NIFTI_HEADER = 352,
    BYTES = 1001 * 999 * 5
};

static char path[] = "/tmp/voxcl-chunks-XXXXXX.nii.gz";
static uint8_t written[BYTES], inflated[BYTES];

/* Noise is stored as it is, so what looks like a flush in the voxels does in the file too. */
static void write_noise(int false_flushes) {
    uint64_t seed = 5;
    for (size_t b = 0; b < BYTES; b++)
        written[b] = b / VX_CHUNK_BYTES == 2 ? 7 : (uint8_t)random_below(&seed, 256);
    for (int f = 1; f <= false_flushes; f++)
        memcpy(written + BYTES / (false_flushes + 1) * f, (const uint8_t[]){0, 0, 0xff, 0xff}, 4);
    voxcl_error err = {0};
    const voxcl_image_desc desc = {
        .grid = voxcl_grid_make((int64_t[]){1001, 999, 5}, NULL, NULL, NULL), .type = VOXCL_UINT8};
    voxcl_image *image = voxcl_image_from_pixels(&desc, &(voxcl_pixels){.data = written}, &err);
    voxcl_image_write(image, path, NULL, &err);
    voxcl_image_release(image);
    assert_clear(err);
}

static bool inflates_in_chunks(vx_encoding encoding) {
    voxcl_error err = {0};
    const vx_chunked stream = {vx_input_open(path, false, NULL, &err), NULL, encoding, 0,
                               encoding == VX_GZIP ? NIFTI_HEADER : 0};
    memset(inflated, 0, BYTES);
    const bool whole = vx_chunks_inflate(&stream, inflated, BYTES, &err);
    vx_input_close(stream.input);
    assert_clear(err);
    if (whole)
        assert_memory_equal(inflated, written, BYTES);
    return whole;
}

static void assert_reads_back(void) {
    voxcl_error err = {0};
    voxcl_image *image = voxcl_image_read(path, NULL, &err);
    voxcl_image_read_region(image, NULL, &(voxcl_pixels){.data = inflated}, NULL, &err);
    voxcl_image_release(image);
    assert_clear(err);
    assert_memory_equal(inflated, written, BYTES);
}

static void false_flushes_are_passed_or_given_up_on(void **state) {
    static const int counts[] = {0, 1, 12, 100};
    for (size_t c = 0; c < COUNT(counts); c++) {
        write_noise(counts[c]);
        assert_int_equal(inflates_in_chunks(VX_GZIP), counts[c] < 100);
        assert_reads_back();
    }
}

static void zlib_streams_with_no_header_are_chunked_too(void **state) {
    write_noise(1);
    voxcl_error err = {0};
    voxcl_image *image = voxcl_image_read(path, NULL, &err);
    const vx_voxels voxels = {.desc = voxcl_image_describe(image),
                              .pixels = {written, 1001, 1001 * 999, BYTES}};
    vx_output output;
    assert_true(vx_output_open(&output, path, &err));
    vx_payload_write(&output, &(vx_payload){.voxels = &voxels, .encoding = VX_ZLIB}, NULL, &err);
    assert_true(vx_output_close(&output, &err));
    voxcl_image_release(image);
    assert_true(inflates_in_chunks(VX_ZLIB));
}

static void other_flushes_are_left_to_one_core(void **state) {
    write_noise(0);
    uint8_t header[NIFTI_HEADER];
    gzFile file = gzopen(path, "rb");
    gzread(file, header, sizeof header);
    gzclose(file);
    file = gzopen(path, "wb1");
    gzwrite(file, header, sizeof header);
    for (size_t at = 0; at < BYTES; at += BYTES / 3) {
        gzflush(file, Z_SYNC_FLUSH);
        gzwrite(file, written + at, BYTES / 3);
    }
    gzclose(file);
    assert_false(inflates_in_chunks(VX_GZIP));
    assert_reads_back();
}

static void damage_is_found(void **state) {
    write_noise(0);
    size_t size;
    char *content = vx_file_load(path, 2 * (size_t)BYTES, &size, &(voxcl_error){0});
    const size_t places[] = {size / 3, size - 20, size - 6, size - 1};
    for (size_t p = 0; p < 2 * COUNT(places); p++) {
        const bool cut = p % 2;
        voxcl_error err = {0};
        content[places[p / 2]] ^= 1;
        assert_true(vx_file_save(path, content, cut ? places[p / 2] : size, &err));
        content[places[p / 2]] ^= 1;
        assert_false(inflates_in_chunks(VX_GZIP));
        assert_null(voxcl_image_read(path, NULL, &err));
        assert_int_equal(err.code, VOXCL_ERROR_FORMAT);
    }
    free(content);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(false_flushes_are_passed_or_given_up_on),
        cmocka_unit_test(zlib_streams_with_no_header_are_chunked_too),
        cmocka_unit_test(other_flushes_are_left_to_one_core),
        cmocka_unit_test(damage_is_found),
    };
    close(mkstemps(path, strlen(".nii.gz")));
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    return failures;
}
