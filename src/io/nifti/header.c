/* The header's versions, type codes and file names. */
#include <string.h>

#include "base/text.h"
#include "io/nifti/nifti.h"

enum {
    ANALYZE_ORIGIN_AT = 253
};

#define COPY(field) to->field = (__typeof__(to->field))from->field

#define COPY_SHARED_FIELDS                                                                      \
    COPY(datatype), COPY(bitpix), COPY(intent_p1), COPY(intent_p2), COPY(intent_p3);            \
    COPY(intent_code), COPY(scl_slope), COPY(scl_inter), COPY(cal_max), COPY(cal_min);          \
    COPY(slice_duration), COPY(slice_start), COPY(slice_end), COPY(slice_code), COPY(dim_info); \
    COPY(toffset), COPY(xyzt_units), COPY(qform_code), COPY(sform_code), COPY(quatern_b);       \
    COPY(quatern_c), COPY(quatern_d), COPY(qoffset_x), COPY(qoffset_y), COPY(qoffset_z);        \
    for (int i = 0; i < 8; i++)                                                                 \
        COPY(dim[i]), COPY(pixdim[i]);                                                          \
    for (int i = 0; i < 4; i++)                                                                 \
        COPY(srow_x[i]), COPY(srow_y[i]), COPY(srow_z[i]);                                      \
    memcpy(to->descrip, from->descrip, sizeof to->descrip);                                     \
    memcpy(to->aux_file, from->aux_file, sizeof to->aux_file);                                  \
    memcpy(to->intent_name, from->intent_name, sizeof to->intent_name)

static void widen(nifti_2_header *to, const nifti_1_header *from) {
    COPY_SHARED_FIELDS;
    to->vox_offset =
        from->vox_offset >= 0 && from->vox_offset < 1e15F ? (int64_t)from->vox_offset : -1;
}

static void narrow(nifti_1_header *to, const nifti_2_header *from) {
    COPY_SHARED_FIELDS;
    COPY(vox_offset);
}

size_t vx_nifti_header_bytes(int version) {
    return version == 2 ? sizeof(nifti_2_header) : sizeof(nifti_1_header);
}

/* Analyze has other fields where NIfTI keeps units, intent and orientation. */
static void keep_analyze_fields(vx_nifti_header *header, const nifti_1_header *raw) {
    const nifti_2_header all = header->fields, *from = &all;
    nifti_2_header *to = memset(&header->fields, 0, sizeof all);
    COPY(datatype), COPY(vox_offset), COPY(scl_slope), COPY(scl_inter), COPY(cal_max),
        COPY(cal_min);
    for (int i = 0; i < 8; i++)
        COPY(dim[i]), COPY(pixdim[i]);
    memcpy(to->descrip, from->descrip, sizeof to->descrip);
    memcpy(header->analyze_origin, (const char *)raw + ANALYZE_ORIGIN_AT,
           sizeof header->analyze_origin);
    if (header->swapped)
        nifti_swap_2bytes(3, header->analyze_origin);
}

bool vx_nifti_header_read(vx_input *input, const char *path, vx_nifti_header *header,
                          voxcl_error *err) {
    union {
        uint32_t size;
        nifti_1_header one;
        nifti_2_header two;
    } raw;
    if (!vx_input_read(input, &raw, sizeof raw.size, err))
        return false;
    memset(header, 0, sizeof *header);
    header->swapped = raw.size > UINT16_MAX;
    const size_t size = header->swapped ? __builtin_bswap32(raw.size) : raw.size;
    if (size != sizeof raw.one && size != sizeof raw.two)
        return vx_fail(err, VOXCL_ERROR_FORMAT, "%s: not a NIfTI or Analyze file", path);
    if (!vx_input_read(input, (char *)&raw + sizeof raw.size, size - sizeof raw.size, err))
        return false;
    if (size == sizeof raw.two) {
        if (NIFTI_VERSION(raw.two) != 2)
            return vx_fail(err, VOXCL_ERROR_FORMAT, "%s: damaged: no NIfTI-2 signature", path);
        header->version = 2;
        header->fields = raw.two;
        if (header->swapped)
            nifti_swap_as_nifti2(&header->fields);
        return true;
    }
    nifti_1_header ordered = raw.one;
    if (header->swapped)
        nifti_swap_as_nifti1(&ordered);
    widen(&header->fields, &ordered);
    header->version = NIFTI_VERSION(ordered) == 1 ? 1 : VX_ANALYZE;
    if (header->version == VX_ANALYZE)
        keep_analyze_fields(header, &raw.one);
    return true;
}

void vx_nifti_header_encode(const vx_nifti_header *header, bool single_file, void *out) {
    if (header->version == 2) {
        nifti_2_header two = header->fields;
        two.sizeof_hdr = sizeof two;
        memcpy(two.magic, single_file ? "n+2\0\r\n\032\n" : "ni2\0\r\n\032\n", sizeof two.magic);
        memcpy(out, &two, sizeof two);
        return;
    }
    nifti_1_header one = {.sizeof_hdr = sizeof one, .regular = 'r'};
    narrow(&one, &header->fields);
    memcpy(one.magic, single_file ? "n+1" : "ni1", sizeof one.magic);
    memcpy(out, &one, sizeof one);
}

static const struct {
    int datatype;
    voxcl_type type;
    voxcl_colour_model colour;
} datatypes[] = {
    {DT_RGB24, VOXCL_UINT8, VOXCL_COLOUR_RGB},      {DT_RGBA32, VOXCL_UINT8, VOXCL_COLOUR_RGBA},
    {DT_UINT8, VOXCL_UINT8, VOXCL_COLOUR_NONE},     {DT_INT8, VOXCL_INT8, VOXCL_COLOUR_NONE},
    {DT_UINT16, VOXCL_UINT16, VOXCL_COLOUR_NONE},   {DT_INT16, VOXCL_INT16, VOXCL_COLOUR_NONE},
    {DT_UINT32, VOXCL_UINT32, VOXCL_COLOUR_NONE},   {DT_INT32, VOXCL_INT32, VOXCL_COLOUR_NONE},
    {DT_UINT64, VOXCL_UINT64, VOXCL_COLOUR_NONE},   {DT_INT64, VOXCL_INT64, VOXCL_COLOUR_NONE},
    {DT_FLOAT32, VOXCL_FLOAT32, VOXCL_COLOUR_NONE}, {DT_FLOAT64, VOXCL_FLOAT64, VOXCL_COLOUR_NONE},
};

bool vx_nifti_pixel_of(int datatype, voxcl_image_desc *desc) {
    for (size_t d = 0; d < VX_COUNT(datatypes); d++)
        if (datatypes[d].datatype == datatype) {
            desc->type = datatypes[d].type;
            desc->colour = datatypes[d].colour;
            return true;
        }
    return false;
}

int vx_nifti_datatype_of(voxcl_type type, voxcl_colour_model colour) {
    for (size_t d = 0; d < VX_COUNT(datatypes); d++)
        if (datatypes[d].type == type && datatypes[d].colour == colour)
            return datatypes[d].datatype;
    return 0;
}

bool vx_nifti_pair_names(const char *path, char header_path[PATH_MAX], char data_path[PATH_MAX]) {
    const int ending_at = (int)strlen(path) - (vx_ends_with(path, ".gz") ? 6 : 3);
    const char *ending = path + ending_at;
    const bool upper = ending[0] == 'H' || ending[0] == 'I';
    vx_format(header_path, PATH_MAX, "%.*s%s%s", ending_at, path, upper ? "HDR" : "hdr",
              ending + 3);
    vx_format(data_path, PATH_MAX, "%.*s%s%s", ending_at, path, upper ? "IMG" : "img", ending + 3);
    if (vx_starts_with(ending, "nii"))
        return false;
    vx_format(vx_starts_with(ending, "hdr") ? header_path : data_path, PATH_MAX, "%s", path);
    return true;
}
