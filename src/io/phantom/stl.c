/* Reads STL files, ASCII or binary. */
#include "io/phantom/stl.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/sizes.h"
#include "base/text.h"
#include "io/phantom/formats.h"

static size_t stated_triangles(const char *bytes) {
    uint32_t count;
    memcpy(&count, bytes + VX_STL_TITLE_BYTES, sizeof count);
    return count;
}

static const char *skip_blanks(const char *text) {
    while (*text == ' ' || (*text >= '\t' && *text <= '\r'))
        text++;
    return text;
}

/* A binary file too may begin with "solid", but its count of triangles holds a control byte. */
static bool is_text(const char *bytes, size_t size) {
    return vx_starts_with(skip_blanks(vx_after_mark(bytes)), "solid") &&
           (size < VX_STL_HEADER_BYTES || (unsigned char)bytes[VX_STL_HEADER_BYTES - 1] >= '\t');
}

bool vx_stl_recognises(const char *bytes, size_t size) {
    return is_text(bytes, size) ||
           (size >= VX_STL_HEADER_BYTES &&
            size - VX_STL_HEADER_BYTES == stated_triangles(bytes) * VX_STL_FACET_BYTES);
}

/* Each triangle gets three vertices of its own. */
static bool allocate_triangles(vx_mesh *mesh, size_t count, voxcl_error *err) {
    if (count > VX_MOST_TRIANGLES)
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED, "more than the limit of %d triangles",
                       VX_MOST_TRIANGLES);
    mesh->vertices = vx_allocate(3 * count * sizeof *mesh->vertices, err);
    mesh->triangles = vx_allocate(count * sizeof *mesh->triangles, err);
    return mesh->vertices && mesh->triangles;
}

static bool add_corner(vx_mesh *mesh, const double corner[3]) {
    const size_t n = mesh->vertex_count++;
    memcpy(mesh->vertices[n], corner, sizeof *mesh->vertices);
    mesh->triangles[n / 3][n % 3] = (uint32_t)n;
    mesh->triangle_count = mesh->vertex_count / 3;
    return isfinite(corner[0]) && isfinite(corner[1]) && isfinite(corner[2]);
}

static bool parse_binary(const char *bytes, size_t size, vx_mesh *mesh, voxcl_error *err) {
    if (size < VX_STL_HEADER_BYTES)
        return vx_fail(err, VOXCL_ERROR_FORMAT, "truncated, or not an STL file: it has %zu bytes",
                       size);
    const size_t count = stated_triangles(bytes),
                 held = (size - VX_STL_HEADER_BYTES) / VX_STL_FACET_BYTES;
    if (count != held)
        return vx_fail(err, VOXCL_ERROR_FORMAT,
                       "truncated, or not an STL file: it states %zu triangles, and holds %zu",
                       count, held);
    if (!allocate_triangles(mesh, count, err))
        return false;
    for (size_t n = 0; n < count; n++) {
        float facet[4][3];
        memcpy(facet, bytes + VX_STL_HEADER_BYTES + n * VX_STL_FACET_BYTES, sizeof facet);
        for (int c = 1; c <= 3; c++)
            if (!add_corner(mesh, (const double[]){facet[c][0], facet[c][1], facet[c][2]}))
                return vx_fail(err, VOXCL_ERROR_FORMAT, "triangle %zu is not finite", n + 1);
    }
    return true;
}

typedef struct cursor {
    const char *start, *at;
} cursor;

static bool take_word(cursor *text, const char *word) {
    text->at = skip_blanks(text->at);
    if (!vx_starts_with(text->at, word))
        return false;
    text->at += strlen(word);
    return true;
}

static bool take_line(cursor *text, const char *word) {
    if (!take_word(text, word))
        return false;
    text->at += strcspn(text->at, "\r\n");
    return true;
}

static bool fail_at(const cursor *text, const char *wanted, voxcl_error *err) {
    size_t line = 1;
    for (const char *c = text->start; c < text->at; c++)
        line += c[0] == '\n' || (c[0] == '\r' && c[1] != '\n');
    if (!*text->at)
        return vx_fail(err, VOXCL_ERROR_FORMAT, "line %zu: truncated: expected %s", line, wanted);
    /* What stands there is not shown, since a scene can name any file as its mesh. */
    return vx_fail(err, VOXCL_ERROR_FORMAT, "line %zu: expected %s", line, wanted);
}

static bool expect(cursor *text, const char *word, voxcl_error *err) {
    return take_word(text, word) || fail_at(text, word, err);
}

static bool parse_corner(cursor *text, vx_mesh *mesh, voxcl_error *err) {
    double corner[3];
    if (!expect(text, "vertex", err))
        return false;
    for (int axis = 0; axis < 3; axis++) {
        char *end;
        text->at = skip_blanks(text->at);
        corner[axis] = vx_strtod(text->at, &end);
        if (end == text->at || (unsigned char)*end > ' ' || !isfinite(corner[axis]))
            return fail_at(text, *end == ',' ? "a number with a decimal point" : "a finite number",
                           err);
        text->at = end;
    }
    return add_corner(mesh, corner);
}

static bool parse_facet(cursor *text, vx_mesh *mesh, voxcl_error *err) {
    /* The normal is not needed, and is often not a number. */
    for (int word = 0; word < 5 && !take_word(text, "outer"); word++) {
        if (word == 4)
            return fail_at(text, "outer loop", err);
        text->at += strcspn(text->at, " \t\r\n");
    }
    return expect(text, "loop", err) && parse_corner(text, mesh, err) &&
           parse_corner(text, mesh, err) && parse_corner(text, mesh, err) &&
           expect(text, "endloop", err) && expect(text, "endfacet", err);
}

static bool parse_text(const char *bytes, vx_mesh *mesh, voxcl_error *err) {
    size_t most = 0; /* each facet has the word "loop" */
    for (const char *c = bytes; *c; c++)
        most += (*c | ' ') == 'l' && vx_starts_with(c, "loop");
    if (!allocate_triangles(mesh, most / 2 + 1, err))
        return false;
    cursor text = {bytes, vx_after_mark(bytes)};
    do {
        if (!take_line(&text, "solid"))
            return fail_at(&text, "solid", err);
        while (take_word(&text, "facet"))
            if (!parse_facet(&text, mesh, err))
                return false;
        if (!take_line(&text, "endsolid") && !take_line(&text, "end solid"))
            return fail_at(&text, "facet or endsolid", err);
    } while (*skip_blanks(text.at));
    return true;
}

/* 3D Slicer names the space in the title. */
static void turn_to_lps(const char *bytes, size_t size, vx_mesh *mesh) {
    static const char ras[] = "SPACE=RAS";
    if (!memmem(bytes, VX_MIN(size, (size_t)VX_STL_TITLE_BYTES), ras, strlen(ras)))
        return;
    for (size_t n = 0; n < mesh->vertex_count; n++)
        for (int axis = 0; axis < 2; axis++)
            mesh->vertices[n][axis] = 0 - mesh->vertices[n][axis];
}

bool vx_stl_parse(const char *bytes, size_t size, vx_mesh *mesh, voxcl_error *err) {
    *mesh = (vx_mesh){0};
    if (!(is_text(bytes, size) ? parse_text(bytes, mesh, err)
                               : parse_binary(bytes, size, mesh, err)))
        return false;
    turn_to_lps(bytes, size, mesh);
    return vx_mesh_weld(mesh, VX_FACING_ALIKE, err);
}
