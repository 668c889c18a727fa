#include <inttypes.h>
#include <jansson.h>
#include <string.h>
#include <sys/stat.h>

#include "cli.h"

enum {
    LONGEST_SHOWN_VALUE = 70
};

typedef struct geometry {
    double spacing[3], origin[3], direction[9];
    char orientation[4];
} geometry;

static json_t *describe(const voxcl_image *image, const geometry *g) {
    const voxcl_image_desc *desc = voxcl_image_describe(image);
    const voxcl_grid *grid = &desc->grid;
    json_t *meta = json_object(), *matrix = json_array(), *direction = json_array();
    const char *key;
    for (size_t k = 0; (key = voxcl_image_meta_key(image, k)); k++)
        json_object_set_new(meta, key, json_text(voxcl_image_meta(image, key)));
    for (size_t r = 0; r < 3; r++) {
        json_array_append_new(matrix, json_numbers(grid->index_to_world[r], 4));
        json_array_append_new(direction, json_numbers(g->direction + 3 * r, 3));
    }
    return json_pack("{s:[I,I,I], s:i, s:I, s:i, s:s, s:s, s:o, s:o, s:o, s:o, s:s, s:s, s:o}",
                     "size", (json_int_t)grid->size[0], (json_int_t)grid->size[1],
                     (json_int_t)grid->size[2], "dimensions", grid->dimensions, "frames",
                     (json_int_t)desc->frames, "components", desc->components, "type",
                     voxcl_type_name(desc->type), "colour", voxcl_colour_name(desc->colour),
                     "spacing", json_numbers(g->spacing, 3), "origin", json_numbers(g->origin, 3),
                     "direction", direction, "index_to_world", matrix, "orientation",
                     g->orientation, "space", voxcl_space_name(grid->space), "meta", meta);
}

/* A file's text must not drive the terminal. */
static int print_plain(const char *text, int most) {
    int shown = 0;
    for (; text[shown] && shown < most; shown++)
        putchar((unsigned char)text[shown] < ' ' ? ' ' : text[shown]);
    return shown + printf("%s", text[shown] ? "..." : "");
}

static void print_text(const voxcl_image *image, const geometry *g) {
    const voxcl_image_desc *desc = voxcl_image_describe(image);
    const int dimensions = desc->grid.dimensions;
    printf("size         ");
    for (int a = 0; a < dimensions; a++)
        printf("%s%" PRId64, a ? " x " : "", desc->grid.size[a]);
    printf("\ntype         %s\n", voxcl_type_name(desc->type));
    if (desc->components > 1)
        printf("components   %d\n", desc->components);
    if (desc->colour != VOXCL_COLOUR_NONE)
        printf("colour       %s\n", voxcl_colour_name(desc->colour));
    if (desc->frames > 1)
        printf("frames       %" PRId64 "\n", desc->frames);
    printf("spacing      ");
    for (int a = 0; a < dimensions; a++)
        printf("%s%.6g", a ? " x " : "", g->spacing[a]);
    printf(" mm\norigin       %.7g, %.7g, %.7g mm (LPS, %s space)\n", g->origin[0], g->origin[1],
           g->origin[2], voxcl_space_name(desc->grid.space));
    printf("orientation  %s\n", g->orientation);
    for (size_t r = 0; r < 3; r++)
        printf("%-12s%9.6f %9.6f %9.6f\n", r ? "" : "direction", g->direction[3 * r],
               g->direction[3 * r + 1], g->direction[3 * r + 2]);
    const char *key;
    for (size_t k = 0; (key = voxcl_image_meta_key(image, k)); k++) {
        const int used = print_plain(key, LONGEST_SHOWN_VALUE);
        printf("%*s", used < 12 ? 13 - used : 2, "");
        print_plain(voxcl_image_meta(image, key), LONGEST_SHOWN_VALUE);
        putchar('\n');
    }
}

static json_t *describe_series(const voxcl_series_list *list) {
    json_t *all = json_array();
    const voxcl_series *series;
    for (size_t s = 0; (series = voxcl_series_at(list, s)); s++)
        json_array_append_new(
            all, json_pack("{s:s, s:o, s:o, s:o, s:[I,I], s:I, s:I}", "id", series->id, "uid",
                           json_text(series->uid), "modality", json_text(series->modality),
                           "description", json_text(series->description), "size",
                           (json_int_t)series->size[0], (json_int_t)series->size[1], "slices",
                           (json_int_t)series->slices, "files", (json_int_t)series->files));
    return all;
}

static void print_series(const voxcl_series_list *list) {
    puts("series   modality  columns   rows  slices   files  description");
    const voxcl_series *series;
    for (size_t s = 0; (series = voxcl_series_at(list, s)); s++) {
        printf("%-9s", series->id);
        printf("%*" PRId64, 17 - print_plain(series->modality, 8), series->size[0]);
        printf(" %6" PRId64 " %7" PRId64 " %7" PRId64 "  ", series->size[1], series->slices,
               series->files);
        print_plain(series->description, LONGEST_SHOWN_VALUE);
        putchar('\n');
    }
}

/* Returns whether there is one image to describe. */
static bool list_series(const invocation *call, json_t *result, voxcl_error *err) {
    struct stat status;
    if (call->read.series || stat(call->operands[0], &status) != 0 || !S_ISDIR(status.st_mode))
        return true;
    voxcl_series_list *list = voxcl_series_list_read(call->operands[0], &call->read, err);
    const bool any = voxcl_series_at(list, 0), several = voxcl_series_at(list, 1);
    if (any && result)
        json_object_set_new(result, "series", describe_series(list));
    else if (any)
        print_series(list);
    if (any && !result)
        puts(several ? "\nChoose one with --series." : "");
    voxcl_series_list_release(list);
    return !several;
}

static int run(const invocation *call) {
    voxcl_error err = {0};
    json_t *result = flag_value(call, "json") ? json_object() : NULL;
    voxcl_image *image = list_series(call, result, &err)
                             ? voxcl_image_read(call->operands[0], &call->read, &err)
                             : NULL;
    if (image) {
        geometry g;
        voxcl_grid_split(&voxcl_image_describe(image)->grid, g.spacing, g.origin, g.direction);
        voxcl_grid_orientation(&voxcl_image_describe(image)->grid, g.orientation);
        if (result)
            json_object_update_new(result, describe(image, &g));
        else
            print_text(image, &g);
    }
    if (result && err.code == VOXCL_OK)
        print_json(json_incref(result));
    json_decref(result);
    voxcl_image_release(image);
    return report_end(&err);
}

const command info_command = {
    .name = "info",
    .operands = "FILE",
    .operand_count = 1,
    .summary = "Print an image's grid and metadata, or a folder's DICOM series",
    .flags = (const flag[]){{"json", NULL, "print JSON", NULL}, {0}},
    .reads_images = true,
    .run = run,
};
