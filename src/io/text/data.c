#include "io/text/data.h"

#include <inttypes.h>
#include <string.h>

#include "base/listener.h"
#include "base/sizes.h"

enum {
    MOST_SKIPPED_INFLATED = 64 << 20,
    BEST_BZIP2_RATIO = 2000000,
    MOST_BLANK_BYTES = 64
};

/* One data file, positioned at its next voxel. Errors name it. */
typedef struct piece {
    const vx_data *data;
    const char *path;
    uint64_t bytes; /* its share of the voxels */
    vx_input *input;
    FILE *stream; /* for the codings that vx_input lacks */
    vx_bzip2 *bzip2;
    bool has_final_break; /* that an editor added after the voxels */
} piece;

static void close_piece(piece *p) {
    vx_bzip2_close(p->bzip2);
    if (p->stream)
        fclose(p->stream);
    vx_input_close(p->input);
    *p = (piece){p->data, p->path, p->bytes, .input = NULL};
}

static bool read_piece(piece *p, void *to, size_t bytes, voxcl_error *err) {
    if (!p->stream)
        return vx_input_read(p->input, to, bytes, err);
    if (p->data->coding == VX_CODING_TEXT)
        vx_decode_text(p->stream, p->data->form.type, to, bytes, err);
    else if (p->data->coding == VX_CODING_HEX)
        vx_decode_hex(p->stream, to, bytes, err);
    else if (vx_bzip2_read(p->bzip2, to, bytes, err) < bytes)
        vx_fail(err, VOXCL_ERROR_FORMAT, "truncated: it has less data than its sizes call for");
    return err->code == VOXCL_OK || vx_error_prefix(err, p->path);
}

static bool skip_decoded(piece *p, uint64_t bytes, voxcl_error *err) {
    char ignored[32 << 10];
    for (uint64_t done = 0; done < bytes; done += sizeof ignored)
        if (!read_piece(p, ignored, VX_MIN(bytes - done, sizeof ignored), err))
            return false;
    return true;
}

/* Checks what the coding can check, and counts what follows the voxels. */
static bool finish_piece(piece *p, uint64_t *surplus, voxcl_error *err) {
    *surplus = 0;
    if (!p->stream) {
        if (!vx_input_finish(p->input, err))
            return false;
        *surplus = vx_input_surplus(p->input);
        return true;
    }
    char rest[32 << 10];
    if (!p->bzip2) {
        const size_t got = fread(rest, 1, sizeof rest - 1, p->stream);
        rest[got] = '\0';
        *surplus = got - strspn(rest, " \t\r\n");
    }
    for (size_t got = 1; p->bzip2 && got && *surplus <= MOST_SKIPPED_INFLATED; *surplus += got)
        got = vx_bzip2_read(p->bzip2, rest, sizeof rest, err);
    if (*surplus > MOST_SKIPPED_INFLATED)
        vx_fail(err, VOXCL_ERROR_FORMAT, "holds over %d MiB more data than its sizes call for",
                MOST_SKIPPED_INFLATED >> 20);
    return err->code == VOXCL_OK || vx_error_prefix(err, p->path);
}

static bool is_line_break(int letter) {
    return letter == '\r' || letter == '\n';
}

/* Line breaks between a header and its data. Raw voxels can look the same, so there the file must
 * be longer by just so much, and not end in a line break. */
static uint64_t count_blanks(piece *p, FILE *stream, uint64_t left) {
    const bool is_raw = p->data->coding == VX_CODING_RAW;
    const uint64_t most = is_raw ? left - VX_MIN(left, p->bytes) : MOST_BLANK_BYTES;
    uint64_t blanks = 0;
    while (blanks < most && blanks < MOST_BLANK_BYTES && is_line_break(getc(stream)))
        blanks++;
    if (!is_raw || !most)
        return blanks;
    const bool ends_in_break = fseeko(stream, -1, SEEK_END) == 0 && is_line_break(getc(stream));
    p->has_final_break = ends_in_break && blanks < most && most <= strlen("\r\n");
    return blanks == most && !ends_in_break ? blanks : 0;
}

static bool skip_lines(piece *p, voxcl_error *err) {
    const vx_data *data = p->data;
    const bool attached = data->files.count == 0;
    if (!attached && !data->line_skip)
        return true;
    FILE *stream = vx_input_stream(p->input, err);
    if (!stream)
        return false;
    uint64_t bytes = 0;
    int64_t lines = 0;
    for (int next;
         lines < data->line_skip && bytes < VX_LONGEST_HEADER && (next = getc(stream)) != EOF;
         bytes++)
        lines += next == '\n';
    if (!data->line_skip && !data->byte_skip)
        bytes = count_blanks(p, stream, vx_input_left(p->input));
    fclose(stream);
    if (lines < data->line_skip)
        return vx_fail(err, VOXCL_ERROR_FORMAT,
                       "%s: truncated: it has fewer lines than are to be skipped", p->path);
    return vx_input_skip(p->input, bytes, err);
}

/* The fewest bytes that can hold the piece in its coding; vx_input knows deflate's. */
static uint64_t least_stored(const piece *p) {
    switch (p->data->coding) {
    case VX_CODING_TEXT:
        return 2 * (p->bytes / voxcl_type_size(p->data->form.type)) - 1;
    case VX_CODING_HEX:
        return 2 * p->bytes;
    case VX_CODING_BZIP2:
        return p->bytes / BEST_BZIP2_RATIO;
    default:
        return p->bytes;
    }
}

static bool skips_decoded(const vx_data *data) {
    return data->skips_inflated &&
           (data->coding == VX_CODING_DEFLATE || data->coding == VX_CODING_BZIP2);
}

/* Up to the start of the coded stream, which must be long enough. */
static bool open_piece(piece *p, const voxcl_listener *listener, voxcl_error *err) {
    const vx_data *data = p->data;
    p->input = vx_input_open(p->path, false, listener, err);
    if (!p->input || !vx_input_skip(p->input, data->files.count ? 0 : data->header_bytes, err) ||
        !skip_lines(p, err))
        return false;
    const uint64_t left = vx_input_left(p->input);
    const uint64_t to_the_end = data->coding == VX_CODING_RAW ? left - VX_MIN(left, p->bytes) : 0;
    if (!skips_decoded(data) &&
        !vx_input_skip(p->input, data->byte_skip < 0 ? to_the_end : (uint64_t)data->byte_skip, err))
        return false;
    if (data->coding == VX_CODING_DEFLATE)
        vx_input_start_inflating(p->input);
    if (!vx_input_expect(p->input, least_stored(p), err))
        return false;
    if (data->coding != VX_CODING_RAW && data->coding != VX_CODING_DEFLATE)
        p->stream = vx_input_stream(p->input, err);
    if (p->stream && data->coding == VX_CODING_BZIP2)
        p->bzip2 = vx_bzip2_open(p->stream, err);
    return err->code == VOXCL_OK;
}

/* Where the voxels end a compressed stream, a first pass finds its length. */
static bool start_piece(piece *p, const voxcl_listener *listener, voxcl_error *err) {
    uint64_t skip = skips_decoded(p->data) ? (uint64_t)p->data->byte_skip : 0;
    if (skips_decoded(p->data) && p->data->byte_skip < 0) {
        if (!open_piece(p, NULL, err) || !skip_decoded(p, p->bytes, err) ||
            !finish_piece(p, &skip, err))
            return false;
        close_piece(p);
    }
    if (skip > MOST_SKIPPED_INFLATED)
        return vx_fail(err, VOXCL_ERROR_FORMAT,
                       "%s: the limit for skipping compressed data is %d MiB", p->path,
                       MOST_SKIPPED_INFLATED >> 20);
    return open_piece(p, listener, err) && skip_decoded(p, skip, err);
}

typedef struct reader {
    piece current;
    size_t next_file;
    uint64_t left; /* in the current piece */
    size_t row_bytes;
    const voxcl_listener *listener;
    bool warned;
} reader;

/* Real raw files have a few bytes too many. A coded stream never has, unless its header is wrong.
 */
static bool end_piece(reader *r, voxcl_error *err) {
    piece *p = &r->current;
    uint64_t surplus;
    if (!finish_piece(p, &surplus, err))
        return false;
    if (surplus && p->data->coding != VX_CODING_RAW)
        return vx_fail(err, VOXCL_ERROR_FORMAT,
                       "%s: holds more data than the header's sizes call for", p->path);
    if (surplus >= (p->data->files.count ? r->row_bytes : 1) && !p->has_final_break && !r->warned) {
        vx_warn(r->listener,
                "%s: the last %" PRIu64
                " bytes are not used; the header's sizes or type may be wrong",
                p->path, surplus);
        r->warned = true;
    }
    close_piece(p);
    return true;
}

static bool read_pieces(void *state, void *to, size_t bytes, voxcl_error *err) {
    reader *r = state;
    piece *p = &r->current;
    const vx_listing *files = &p->data->files;
    for (size_t done = 0, step; done < bytes; done += step) {
        if (!r->left) {
            if (files->count)
                p->path = files->paths[r->next_file++];
            if (!start_piece(p, files->count > 1 ? NULL : r->listener, err))
                return false;
            r->left = p->bytes;
        }
        step = VX_MIN(bytes - done, r->left);
        r->left -= step;
        if (!read_piece(p, (char *)to + done, step, err) || (!r->left && !end_piece(r, err)) ||
            (files->count > 1 &&
             !vx_progress(r->listener, "read", (double)r->next_file / (double)files->count, err)))
            return false;
    }
    return true;
}

bool vx_data_read(const vx_data *data, const char *path, const voxcl_listener *listener,
                  voxcl_image *image, voxcl_error *err) {
    const voxcl_image_desc *desc = voxcl_image_describe(image);
    const size_t files = VX_MAX(data->files.count, 1), size = voxcl_type_size(data->form.type);
    const size_t row_values = (size_t)desc->grid.size[0];
    const uint64_t bytes = vx_stored_bytes(desc, &data->form);
    if (bytes / size % files)
        return vx_fail(err, VOXCL_ERROR_FORMAT,
                       "%s: its sizes do not divide among its %zu data files", path, files);
    reader r = {{data, path, bytes / files, .input = NULL},
                .row_bytes = row_values * size,
                .listener = listener};
    for (size_t f = 0; f < files && err->code == VOXCL_OK; f++) {
        r.current.path = data->files.count ? data->files.paths[f] : path;
        open_piece(&r.current, NULL, err);
        close_piece(&r.current);
    }
    if (err->code == VOXCL_OK)
        vx_voxels_fill(read_pieces, &r, &data->form, image, err);
    close_piece(&r.current);
    return err->code == VOXCL_OK || (data->files.count && vx_error_prefix(err, path));
}
