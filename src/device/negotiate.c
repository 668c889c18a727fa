/* Chooses a texture format for an image. Nothing here asks a driver. */
#include "base/sizes.h"
#include "device/driver.h"
#include "device/texture.h"

/* 0 where OpenCL has no such channel. */
static const struct channel {
    uint32_t plain, normalised;
    voxcl_type wider;
} channels_of[VOXCL_FLOAT64 + 1] = {
    [VOXCL_UINT8] = {CL_UNSIGNED_INT8, CL_UNORM_INT8, VOXCL_UINT16},
    [VOXCL_INT8] = {CL_SIGNED_INT8, CL_SNORM_INT8, VOXCL_INT16},
    [VOXCL_UINT16] = {CL_UNSIGNED_INT16, CL_UNORM_INT16, VOXCL_UINT32},
    [VOXCL_INT16] = {CL_SIGNED_INT16, CL_SNORM_INT16, VOXCL_INT32},
    [VOXCL_UINT32] = {CL_UNSIGNED_INT32, 0, VOXCL_TYPE_SAME},
    [VOXCL_INT32] = {CL_SIGNED_INT32, 0, VOXCL_TYPE_SAME},
    [VOXCL_FLOAT32] = {CL_FLOAT, 0, VOXCL_TYPE_SAME},
};

/* By their number of channels. In these alone, a kernel finds component c in channel c. */
static const uint32_t orders[5] = {0, CL_R, CL_RG, 0, CL_RGBA};

bool voxcl_texture_supported(const voxcl_capabilities *capabilities,
                             const voxcl_texture_format *format) {
    for (size_t f = 0; capabilities && format && f < capabilities->format_count; f++) {
        const voxcl_texture_format *offer = &capabilities->formats[f];
        if (offer->kind == format->kind && offer->access == format->access &&
            offer->order == format->order && offer->type == format->type)
            return true;
    }
    return false;
}

bool vx_texture_shape(const voxcl_image_desc *desc, voxcl_texture_kind *kind, int64_t size[3]) {
    const bool layered = desc->frames > 1;
    *kind = layered ? VOXCL_TEXTURE_2D_ARRAY : (voxcl_texture_kind)(desc->grid.dimensions - 1);
    size[0] = desc->grid.size[0];
    size[1] = desc->grid.size[1];
    size[2] = layered ? desc->frames : desc->grid.size[2];
    return !layered || desc->grid.size[2] == 1;
}

bool vx_storage_describe(voxcl_storage *storage) {
    storage->place = VOXCL_TEXTURE;
    storage->channels = 0;
    for (int count = 1; count <= 4; count++)
        if (orders[count] == storage->format.order)
            storage->channels = count;
    for (size_t type = 0; type < VX_COUNT(channels_of); type++) {
        storage->type = (voxcl_type)type;
        storage->normalised = channels_of[type].normalised == storage->format.type;
        if (storage->normalised || channels_of[type].plain == storage->format.type)
            return storage->channels > 0;
    }
    return false;
}

static bool find_format(const voxcl_capabilities *capabilities, const voxcl_image_desc *desc,
                        voxcl_storage *storage) {
    /* A wider normalised type would show kernels other values. */
    for (voxcl_type type = desc->type; type != VOXCL_TYPE_SAME;
         type = storage->normalised ? VOXCL_TYPE_SAME : channels_of[type].wider)
        for (int count = desc->components; count <= 4; count++) {
            storage->type = type;
            storage->channels = count;
            storage->format.order = orders[count];
            storage->format.type =
                storage->normalised ? channels_of[type].normalised : channels_of[type].plain;
            if (orders[count] && storage->format.type &&
                voxcl_texture_supported(capabilities, &storage->format))
                return true;
        }
    return false;
}

/* NULL if there is none, and `storage` is then complete. */
static const char *obstacle(const voxcl_capabilities *capabilities, const voxcl_image_desc *desc,
                            voxcl_storage *storage) {
    int64_t size[3];
    if (capabilities->format_count == 0)
        return "the device has no textures";
    if (!channels_of[desc->type].plain)
        return "textures have no 64-bit channels";
    if (desc->components > 4)
        return "textures have at most 4 channels";
    if (!vx_texture_shape(desc, &storage->format.kind, size))
        return "a 3D texture cannot have frames";
    const voxcl_texture_kind kind = storage->format.kind;
    for (int a = 0; a < 3; a++)
        if (size[a] > capabilities->largest[kind][a])
            return "the size is beyond the device's texture limits";
    if (kind == VOXCL_TEXTURE_3D && desc->access == VOXCL_WRITE && !capabilities->writes_3d)
        return "the device cannot write 3D textures";
    if (!find_format(capabilities, desc, storage))
        return "the device has no format that holds these pixels exactly";
    if (vx_storage_bytes(storage, size) > capabilities->largest_allocation)
        return "the texture would be beyond the device's largest allocation";
    return NULL;
}

size_t vx_storage_bytes(const voxcl_storage *storage, const int64_t size[3]) {
    return (size_t)(vx_volume(size) * storage->channels) * voxcl_type_size(storage->type);
}

voxcl_storage vx_negotiate(const voxcl_capabilities *capabilities, const voxcl_image_desc *desc,
                           bool normalised) {
    voxcl_storage texture = {
        .place = VOXCL_TEXTURE, .format.access = desc->access, .normalised = normalised};
    const char *reason = obstacle(capabilities, desc, &texture);
    if (!reason)
        return texture;
    return (voxcl_storage){
        .place = VOXCL_BUFFER, .type = desc->type, .channels = desc->components, .reason = reason};
}
