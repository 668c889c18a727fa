/* The texture formats of a device, and how an image is stored among them.
 * These functions are thread-safe, except that voxcl_image_normalise_textures changes its image.
 * Their strings are static. */
#ifndef VOXCL_STORAGE_H
#define VOXCL_STORAGE_H

#include "voxcl/image.h"

VOXCL_BEGIN

typedef enum voxcl_texture_kind {
    VOXCL_TEXTURE_1D = 0,
    VOXCL_TEXTURE_2D,
    VOXCL_TEXTURE_3D,
    VOXCL_TEXTURE_2D_ARRAY, /* a layer for each frame of a 1D or 2D image */
} voxcl_texture_kind;

/* The codes are OpenCL's, and may be ones that only the driver knows. */
typedef struct voxcl_texture_format {
    voxcl_texture_kind kind;
    voxcl_access access;
    uint32_t order; /* a cl_channel_order */
    uint32_t type;  /* a cl_channel_type */
} voxcl_texture_format;

typedef struct voxcl_capabilities {
    const voxcl_texture_format *formats;
    size_t format_count;
    int64_t largest[4][3]; /* texels along each axis, for each kind */
    uint64_t largest_allocation;
    bool writes_3d;      /* whether kernels can write 3D textures */
    int64_t reserved[4]; /* 0 */
} voxcl_capabilities;

/* The context owns them. */
VOXCL_API const voxcl_capabilities *voxcl_context_capabilities(voxcl_context *ctx,
                                                               voxcl_error *err);

VOXCL_API bool voxcl_texture_supported(const voxcl_capabilities *capabilities,
                                       const voxcl_texture_format *format);

/* "CL_RGBA", "CL_FLOAT" and so on; NULL for an unknown code. */
VOXCL_API const char *voxcl_channel_order_name(uint32_t order);
VOXCL_API const char *voxcl_channel_type_name(uint32_t type);

/* "1d", "2d", "3d", "2d_array"; NULL past the last. */
VOXCL_API const char *voxcl_texture_kind_name(voxcl_texture_kind kind);

typedef struct voxcl_storage {
    voxcl_place place;           /* VOXCL_TEXTURE, or VOXCL_BUFFER where no texture will do */
    voxcl_type type;             /* of a channel: the image's, or a wider one of its kind */
    int32_t channels;            /* those past the image's components hold 0, or 1 for alpha */
    voxcl_texture_format format; /* of a texture */
    bool normalised;             /* kernels see integers as floats in [0, 1] or [-1, 1] */
    const char *reason;          /* static text: why it is a buffer; NULL for a texture */
    int64_t reserved[2];
} voxcl_storage;

/* Chooses the exact format, else more channels, else a wider type, else a buffer. It needs no
 * device, and fails only for a wrong argument. */
VOXCL_API bool voxcl_storage_negotiate(const voxcl_capabilities *capabilities,
                                       const voxcl_image_desc *desc, bool normalised,
                                       voxcl_storage *storage, voxcl_error *err);

/* What the image's texture is, or would be, in this context. */
VOXCL_API bool voxcl_image_storage(voxcl_context *ctx, voxcl_image *image, voxcl_storage *storage,
                                   voxcl_error *err);

/* Asks for normalised textures, which can be filtered, for an image of 8-bit or 16-bit integers.
 * Call it before the image has a texture. */
VOXCL_API bool voxcl_image_normalise_textures(voxcl_image *image, voxcl_error *err);

VOXCL_END
#endif
