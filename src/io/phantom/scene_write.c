/* Writes a phantom as a JSON scene, with each shape on a line of its own. */
#include <jansson.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "io/phantom/formats.h"
#include "io/text/header.h"

static void add_text(vx_header *out, const char *key, const char *text) {
    json_t *value = json_string(text);
    if (!value) { /* A file name or a FORBILD label need not be UTF-8. */
        char plain[VX_LONGEST_NAME + 1];
        vx_format(plain, sizeof plain, "%s", text);
        for (char *c = plain; *c; c++)
            if ((unsigned char)*c > 127)
                *c = '?';
        value = json_string(plain);
    }
    char *quoted = json_dumps(value, JSON_ENCODE_ANY);
    out->failed |= !quoted;
    vx_header_add(out, ", \"%s\": %s", key, quoted ? quoted : "");
    free(quoted);
    json_decref(value);
}

/* Gives the values after those written. */
static const double *add_lists(vx_header *out, const double *values, const size_t *lengths,
                               int rank) {
    if (rank == 0) {
        vx_header_add_numbers(out, values, 1, "");
        return values + 1;
    }
    vx_header_add(out, "[");
    for (size_t n = 0; n < lengths[0]; n++) {
        if (n)
            vx_header_add(out, rank > 2 ? ",\n    " : ", ");
        values = add_lists(out, values, lengths + 1, rank - 1);
    }
    vx_header_add(out, "]");
    return values;
}

static void add_array(vx_header *out, const char *key, const void *values, const size_t *lengths,
                      int rank) {
    vx_header_add(out, ", \"%s\": ", key);
    add_lists(out, values, lengths, rank);
}

static void add_numbers(vx_header *out, const char *key, const double *values, size_t count) {
    add_array(out, key, values, &count, count > 1);
}

static void add_spline(vx_header *out, const vx_shape *shape) {
    const vx_spline *spline = &shape->spline;
    const vx_spline_axis axes[] = {spline->u, spline->v, spline->time};
    const char *const names[] = {"u", "v", "time"}, *separator = "";
    vx_header_add(out, ", \"samples\": [%d, %d], \"periodic\": [", spline->samples[0],
                  spline->samples[1]);
    for (size_t n = 0; n < VX_COUNT(axes); n++)
        if (axes[n].periodic) {
            vx_header_add(out, "%s\"%s\"", separator, names[n]);
            separator = ", ";
        }
    vx_header_add(out, "]");
    size_t lengths[4];
    int rank = 0;
    if (spline->time.count > 1)
        lengths[rank++] = (size_t)spline->time.count;
    if (shape->kind == VX_SHAPE_SURFACE)
        lengths[rank++] = (size_t)spline->v.count;
    else
        add_numbers(out, "radius", shape->radii, 1);
    lengths[rank++] = (size_t)spline->u.count;
    lengths[rank++] = 3;
    add_array(out, "points", spline->points, lengths, rank);
}

static void add_mesh(vx_header *out, const vx_mesh *mesh) {
    add_array(out, "vertices", mesh->vertices, (const size_t[]){mesh->vertex_count, 3}, 2);
    vx_header_add(out, ", \"triangles\": [");
    for (size_t n = 0; n < mesh->triangle_count; n++)
        vx_header_add(out, "%s[%u, %u, %u]", n ? ", " : "", mesh->triangles[n][0],
                      mesh->triangles[n][1], mesh->triangles[n][2]);
    vx_header_add(out, "]");
}

/* True if the form's own keys hold the scale. */
static bool add_form(vx_header *out, const vx_shape *shape, const double scale[3]) {
    const double size[3] = {2 * scale[0], 2 * scale[1], 2 * scale[2]};
    switch (shape->kind) {
    case VX_SHAPE_BALL:
        add_numbers(out, "radii", scale, 3);
        return true;
    case VX_SHAPE_BOX:
    case VX_SHAPE_PYRAMID:
        add_numbers(out, "size", size, 3);
        return true;
    case VX_SHAPE_FRUSTUM: {
        const bool is_cylinder = shape->radii[0] == shape->radii[1];
        add_numbers(out, is_cylinder ? "radius" : "radii", is_cylinder ? scale : shape->radii, 2);
        add_numbers(out, "length", is_cylinder ? &size[2] : (const double[]){2}, 1);
        return is_cylinder;
    }
    case VX_SHAPE_TETRAHEDRON:
        vx_header_add(out, ", \"vertices\": [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]");
        return false;
    case VX_SHAPE_MESH:
        add_mesh(out, &shape->mesh);
        return false;
    default:
        add_spline(out, shape);
        return false;
    }
}

/* A shape along the axes gets its sizes and centre, which are easier to edit than a matrix. */
static void add_placed_form(vx_header *out, const vx_shape *shape) {
    const vx_affine *placement = &shape->placement;
    double scale[3], centre[3];
    bool is_upright = true;
    for (int axis = 0; axis < 3; axis++) {
        const double *row = placement->m[axis];
        scale[axis] = row[axis];
        centre[axis] = row[3];
        is_upright &= row[axis] > 0 && row[(axis + 1) % 3] == 0 && row[(axis + 2) % 3] == 0;
    }
    if (!is_upright) {
        add_array(out, "matrix", placement, (const size_t[]){3, 4}, 2);
        add_form(out, shape, (const double[]){1, 1, 1});
        return;
    }
    if (centre[0] != 0 || centre[1] != 0 || centre[2] != 0)
        add_numbers(out, "center", centre, 3);
    if (!add_form(out, shape, scale) && (scale[0] != 1 || scale[1] != 1 || scale[2] != 1))
        add_numbers(out, "scale", scale, 3);
}

/* free() the text, after a failure too. */
static bool make_scene(const voxcl_phantom *phantom, vx_header *out, voxcl_error *err) {
    if (!vx_phantom_check_labels(phantom, err))
        return false;
    vx_header_add(out, "{\"voxcl_scene\": 1, \"shapes\": [");
    for (size_t n = 0; n < phantom->shape_count; n++) {
        const vx_shape *shape = &phantom->shapes[n];
        vx_header_add(out, "%s\n  {\"shape\": \"%s\"", n ? "," : "",
                      voxcl_phantom_shape_kind(phantom, n));
        add_text(out, "name", shape->name);
        add_text(out, "material", phantom->materials[shape->material]);
        add_numbers(out, "density", &shape->density, 1);
        vx_header_add(out, ", \"label\": %d", shape->label);
        if (shape->clip_count)
            add_array(out, "clips", shape->clips, (const size_t[]){shape->clip_count, 4}, 2);
        add_placed_form(out, shape);
        vx_header_add(out, "}");
    }
    vx_header_add(out, "\n]}\n");
    return !out->failed || vx_fail(err, VOXCL_ERROR_MEMORY, "out of memory for the scene's text");
}

bool voxcl_phantom_write(const voxcl_phantom *phantom, const char *path, voxcl_error *err) {
    VX_ENTER(err, false);
    if (!vx_given(phantom, err) || !vx_given(path, err))
        return false;
    if (vx_ends_with(path, ".stl"))
        return vx_fail(err, VOXCL_ERROR_ARGUMENT,
                       "%s: a scene is JSON; `voxcl mesh` makes an STL file", path);
    vx_header out = {0};
    const bool saved =
        make_scene(phantom, &out, err) && vx_file_save(path, out.text, out.length, err);
    free(out.text);
    return saved;
}

size_t voxcl_phantom_json(const voxcl_phantom *phantom, char *json, size_t room, voxcl_error *err) {
    VX_ENTER(err, 0);
    vx_header out = {0};
    const bool made = vx_given(phantom, err) && make_scene(phantom, &out, err);
    if (made && json && out.length < room) {
        memcpy(json, out.text, out.length);
        json[out.length] = '\0';
    }
    free(out.text);
    return made ? out.length + 1 : 0;
}
