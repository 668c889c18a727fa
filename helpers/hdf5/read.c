/* From an .h5 file, which may be damaged or hostile, to MATLAB variables. */
#include <hdf5.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "convert.h"
#include "io/transform/matlab.h"

#define DAMAGED "truncated or damaged, or not a transform that ITK wrote"

enum {
    BEST_COMPRESSION = 1032 /* of deflate */
};

/* Negative if it is absent. A link to another file is not followed. */
static hid_t open_member(hid_t group, const char *name) {
    H5L_info_t link;
    const bool present =
        H5Lget_info(group, name, &link, H5P_DEFAULT) >= 0 && link.type == H5L_TYPE_HARD;
    return present ? H5Oopen(group, name, H5P_DEFAULT) : -1;
}

static const char *read_type(hid_t group) {
    const hid_t set = open_member(group, "TransformType"), type = H5Dget_type(set);
    char *text = NULL;
    if (H5Tis_variable_str(type) <= 0 || H5Sget_simple_extent_npoints(H5Dget_space(set)) != 1 ||
        H5Dread(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, (void *)&text) < 0 || !text ||
        strlen(text) >= VX_MATLAB_LONGEST_NAME)
        finish(DAMAGED);
    return text;
}

/* `what` follows "Transform", or "Tranform" as ITK 4 spelt it. */
static void copy_numbers(hid_t group, const char *what, const char *name, bool required,
                         hsize_t file_bytes) {
    char member[64];
    snprintf(member, sizeof member, "Transform%s", what);
    hid_t set = open_member(group, member);
    snprintf(member, sizeof member, "Tranform%s", what);
    set = set < 0 ? open_member(group, member) : set;
    const hssize_t count =
        set < 0 && !required ? 0 : H5Sget_simple_extent_npoints(H5Dget_space(set));
    const bool is_float = H5Tget_size(H5Dget_type(set)) == sizeof(float);
    const size_t bytes = (size_t)count * (is_float ? sizeof(float) : sizeof(double));
    if (count > VX_HDF5_MOST_NUMBERS)
        finish("a transform has more than the limit of 2^30 parameters");
    if (count < 0 || bytes / BEST_COMPRESSION > file_bytes ||
        H5Pget_external_count(H5Dget_create_plist(set)) > 0)
        finish(DAMAGED);
    void *numbers = calloc(bytes + 1, 1);
    if (!numbers)
        finish("out of memory");
    if (count && H5Dread(set, is_float ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL,
                         H5P_DEFAULT, numbers) < 0)
        finish(DAMAGED);
    const vx_matlab_header header = {is_float ? VX_MATLAB_FLOAT : VX_MATLAB_DOUBLE, (uint32_t)count,
                                     1, 0, (uint32_t)strlen(name) + 1};
    fwrite(&header, sizeof header, 1, stdout);
    fwrite(name, header.name_bytes, 1, stdout);
    fwrite(numbers, 1, bytes, stdout);
    free(numbers);
}

void print_variables(const char *path) {
    const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    hsize_t file_bytes;
    if (H5Fget_filesize(file, &file_bytes) < 0)
        finish("not an HDF5 file, or truncated or damaged");
    const hid_t transforms = open_member(file, "TransformGroup");
    H5G_info_t members;
    if (H5Gget_info(transforms, &members) < 0)
        finish("this HDF5 file has no TransformGroup, so it is not a transform that ITK wrote");
    for (hsize_t t = 0; t < members.nlinks; t++) {
        char number[32];
        snprintf(number, sizeof number, "%llu", (unsigned long long)t);
        const hid_t group = open_member(transforms, number);
        const char *type = read_type(group);
        const bool has_numbers = !strstr(type, "CompositeTransform");
        copy_numbers(group, "Parameters", type, has_numbers, file_bytes);
        copy_numbers(group, "FixedParameters", "fixed", has_numbers, file_bytes);
    }
}
