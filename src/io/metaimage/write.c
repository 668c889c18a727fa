
#include "base/text.h"
#include "io/metaimage/metaimage.h"
#include "io/text/header.h"

enum {
    LONGEST_VALUE = 499 /* older MetaIO loses its place in the header after more */
};

static const char *key_in_file(const char *key) {
    return vx_metaimage_reserves(key) ? NULL : key;
}

static void add_field(vx_header *header, const char *name, const double *values, int count) {
    vx_header_add(header, "%s = ", name);
    vx_header_add_numbers(header, values, count, " ");
    vx_header_add(header, "\n");
}

static void add_grid(vx_header *header, const voxcl_image *image, int rank) {
    const voxcl_image_desc *desc = voxcl_image_describe(image);
    const double step = vx_meta_number(image, VX_META_FRAME_STEP, 1);
    double size[4] = {[3] = (double)desc->frames}, spacing[4] = {[3] = step > 0 ? step : 1};
    double origin[4] = {[3] = vx_meta_number(image, VX_META_FRAME_START, 0)}, direction[9],
           axes[16];
    voxcl_grid_split(&desc->grid, spacing, origin, direction);
    for (int a = 0; a < 3; a++)
        size[a] = (double)desc->grid.size[a];
    for (int c = 0; c < rank; c++)
        for (int r = 0; r < rank; r++)
            axes[c * rank + r] = r < 3 && c < 3 ? direction[3 * r + c] : r == c;
    add_field(header, "TransformMatrix", axes, rank * rank);
    add_field(header, "Offset", origin, rank);
    add_field(header, "ElementSpacing", spacing, rank);
    add_field(header, "DimSize", size, rank);
}

bool vx_metaimage_write(voxcl_image *image, const voxcl_pixels *pixels, const char *path,
                        const voxcl_write_options *options, voxcl_error *err) {
    static const vx_pair_rules rules = {" = ", false, LONGEST_VALUE, key_in_file, NULL};
    const voxcl_image_desc *desc = voxcl_image_describe(image);
    const bool detached = vx_ends_with(path, ".mhd"),
               compressed = vx_compresses(options, !detached);
    char data_path[PATH_MAX];
    if (detached && !vx_data_path(data_path, path, compressed ? ".zraw" : ".raw", err))
        return false;
    const int rank = desc->frames > 1 ? 4 : vx_header_rank(desc);
    vx_header header = {0};
    vx_header_add(&header,
                  "ObjectType = Image\nNDims = %d\nBinaryData = True\n"
                  "BinaryDataByteOrderMSB = %s\nCompressedData = %s",
                  rank, vx_is_swapped(true) ? "False" : "True",
                  compressed ? "True\nCompressedDataSize = " : "False");
    if (compressed)
        vx_header_add_count(&header);
    vx_header_add(&header, "\n");
    add_grid(&header, image, rank);
    vx_header_add_pairs(&header, image, &rules, path, &options->listener);
    if (desc->components > 1)
        vx_header_add(&header, "ElementNumberOfChannels = %d\n", desc->components);
    vx_header_add(&header, "ElementType = %s\nElementDataFile = %s",
                  vx_metaimage_type_name(desc->type), detached ? "" : "LOCAL\n");
    if (detached)
        vx_header_add_data_name(&header, data_path);
    const vx_voxels voxels = {desc, *pixels, false};
    const vx_payload payload = {.voxels = &voxels, .encoding = compressed ? VX_ZLIB : VX_PLAIN};
    return vx_header_save(&header, path, detached ? data_path : NULL, &payload, &options->listener,
                          err);
}
