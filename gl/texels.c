#include "texels.h"

#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>

#include "base/text.h"

static const struct channel {
    GLenum type;
    GLint internal[4]; /* by the number of components */
} channels_of[VOXCL_FLOAT64 + 1] = {
    [VOXCL_UINT8] = {GL_UNSIGNED_BYTE, {GL_R8, GL_RG8, GL_RGB8, GL_RGBA8}},
    [VOXCL_INT8] = {GL_BYTE, {GL_R8_SNORM, GL_RG8_SNORM, GL_RGB8_SNORM, GL_RGBA8_SNORM}},
    [VOXCL_UINT16] = {GL_UNSIGNED_SHORT, {GL_R16, GL_RG16, GL_RGB16, GL_RGBA16}},
    [VOXCL_INT16] = {GL_SHORT, {GL_R16_SNORM, GL_RG16_SNORM, GL_RGB16_SNORM, GL_RGBA16_SNORM}},
    [VOXCL_UINT32] = {GL_UNSIGNED_INT, {GL_R32UI, GL_RG32UI, GL_RGB32UI, GL_RGBA32UI}},
    [VOXCL_INT32] = {GL_INT, {GL_R32I, GL_RG32I, GL_RGB32I, GL_RGBA32I}},
    [VOXCL_FLOAT32] = {GL_FLOAT, {GL_R32F, GL_RG32F, GL_RGB32F, GL_RGBA32F}},
};

static GLenum layout_of(int components, bool integer) {
    static const GLenum layouts[2][4] = {
        {GL_RED, GL_RG, GL_RGB, GL_RGBA},
        {GL_RED_INTEGER, GL_RG_INTEGER, GL_RGB_INTEGER, GL_RGBA_INTEGER}};
    return layouts[integer][components - 1];
}

bool vx_gl_is_current(voxcl_error *err) {
    const char *version = (const char *)glGetString(GL_VERSION);
    if (!version)
        return vx_fail(err, VOXCL_ERROR_STATE, "no OpenGL context is current on this thread");
    return vx_strtod(version, NULL) >= 3 ||
           vx_fail(err, VOXCL_ERROR_UNSUPPORTED, "desktop OpenGL 3.0 is needed, and this is %s",
                   version);
}

/* The caller's state that we change. */
typedef struct saved {
    GLint texture, pack_buffer, unpack_buffer, store[10];
} saved;

static const GLenum store_keys[10] = {
    GL_PACK_ALIGNMENT,  GL_UNPACK_ALIGNMENT, GL_PACK_ROW_LENGTH,  GL_UNPACK_ROW_LENGTH,
    GL_PACK_SKIP_ROWS,  GL_UNPACK_SKIP_ROWS, GL_PACK_SKIP_PIXELS, GL_UNPACK_SKIP_PIXELS,
    GL_PACK_SWAP_BYTES, GL_UNPACK_SWAP_BYTES};

static void apply(const saved *state) {
    glBindBuffer(GL_PIXEL_PACK_BUFFER, (GLuint)state->pack_buffer);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, (GLuint)state->unpack_buffer);
    for (size_t k = 0; k < VX_COUNT(store_keys); k++)
        glPixelStorei(store_keys[k], state->store[k]);
    glBindTexture(GL_TEXTURE_2D, (GLuint)state->texture);
}

static bool enter(unsigned name, saved *theirs, voxcl_error *err) {
    if (!vx_gl_is_current(err))
        return false;
    /* Bounded, because a lost context reports errors for ever. */
    for (int flags = 0; flags < 16 && glGetError() != GL_NO_ERROR; flags++)
        continue;
    glGetIntegerv(GL_TEXTURE_BINDING_2D, &theirs->texture);
    glGetIntegerv(GL_PIXEL_PACK_BUFFER_BINDING, &theirs->pack_buffer);
    glGetIntegerv(GL_PIXEL_UNPACK_BUFFER_BINDING, &theirs->unpack_buffer);
    for (size_t k = 0; k < VX_COUNT(store_keys); k++)
        glGetIntegerv(store_keys[k], &theirs->store[k]);
    apply(&(saved){.texture = (GLint)name, .store = {1, 1}});
    if (glGetError() == GL_NO_ERROR && name != 0)
        return true;
    apply(theirs);
    return vx_fail(err, VOXCL_ERROR_ARGUMENT, "%u is not the name of a 2D texture", name);
}

static bool leave(unsigned name, const saved *theirs, const char *task, voxcl_error *err) {
    const GLenum status = glGetError();
    apply(theirs);
    return status == GL_NO_ERROR ||
           vx_fail(err, status == GL_OUT_OF_MEMORY ? VOXCL_ERROR_MEMORY : VOXCL_ERROR_DEVICE,
                   "OpenGL failed to %s texture %u: error 0x%04X", task, name, status);
}

static GLint property(GLenum key) {
    GLint value = 0;
    glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, key, &value);
    return value;
}

static voxcl_type pixel_type(GLint kind, GLint bits) {
    const bool is_signed = kind == GL_INT || kind == GL_SIGNED_NORMALIZED;
    if (kind == GL_FLOAT)
        return bits == 16 || bits == 32 ? VOXCL_FLOAT32 : VOXCL_TYPE_SAME;
    for (voxcl_type type = is_signed ? VOXCL_INT8 : VOXCL_UINT8; type <= VOXCL_INT32; type += 2)
        if (8 * (GLint)voxcl_type_size(type) == bits)
            return type;
    return VOXCL_TYPE_SAME;
}

/* From what the driver holds, which an unsized internal format would not tell. */
static bool read_format(vx_gl_format *format) {
    static const voxcl_colour_model colours[] = {VOXCL_COLOUR_GREY, VOXCL_COLOUR_NONE,
                                                 VOXCL_COLOUR_RGB, VOXCL_COLOUR_RGBA};
    const GLint sizes[4] = {property(GL_TEXTURE_RED_SIZE), property(GL_TEXTURE_GREEN_SIZE),
                            property(GL_TEXTURE_BLUE_SIZE), property(GL_TEXTURE_ALPHA_SIZE)};
    int count = 1;
    for (int c = 1; c < 4; c++)
        if (sizes[c] && (sizes[c] != sizes[0] || count++ != c))
            return false;
    GLint bits = sizes[0], kind = property(GL_TEXTURE_RED_TYPE);
    format->layout = layout_of(count, kind == GL_INT || kind == GL_UNSIGNED_INT);
    format->desc.components = count;
    format->desc.colour = colours[count - 1];
    if (!bits && (bits = property(GL_TEXTURE_DEPTH_SIZE))) {
        kind = property(GL_TEXTURE_DEPTH_TYPE);
        format->layout = GL_DEPTH_COMPONENT;
        format->desc.colour = VOXCL_COLOUR_DEPTH;
    } else if (!bits && (bits = property(GL_TEXTURE_LUMINANCE_SIZE))) {
        kind = property(GL_TEXTURE_LUMINANCE_TYPE);
        format->layout = GL_LUMINANCE;
    }
    format->desc.type = pixel_type(kind, bits);
    format->type = channels_of[format->desc.type].type;
    format->normalised =
        bits <= 16 && (kind == GL_UNSIGNED_NORMALIZED || kind == GL_SIGNED_NORMALIZED);
    format->shareable = sizes[0] == 8 * (GLint)voxcl_type_size(format->desc.type) && count != 3;
    return format->type && !property(GL_TEXTURE_COMPRESSED);
}

bool vx_gl_inspect(unsigned name, vx_gl_format *format, voxcl_error *err) {
    saved theirs;
    if (vx_gl_is_current(err) && !glIsTexture(name))
        return vx_fail(err, VOXCL_ERROR_ARGUMENT, "%u is not the name of a 2D texture", name);
    if (!enter(name, &theirs, err))
        return false;
    const int64_t size[3] = {property(GL_TEXTURE_WIDTH), property(GL_TEXTURE_HEIGHT), 1};
    *format = (vx_gl_format){.desc = {.grid = voxcl_grid_make(size, NULL, NULL, NULL)}};
    format->desc.grid.dimensions = 2;
    if (size[0] == 0 || size[1] == 0)
        vx_fail(err, VOXCL_ERROR_ARGUMENT, "texture %u has no pixels", name);
    else if (!read_format(format))
        vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                "texture %u has the internal format 0x%04X; voxcl takes uncompressed channels that "
                "all have 8, 16 or 32 bits",
                name, (unsigned)property(GL_TEXTURE_INTERNAL_FORMAT));
    return leave(name, &theirs, "describe", err) && err->code == VOXCL_OK;
}

static bool already_fits(const voxcl_image_desc *desc) {
    vx_gl_format has = {0};
    return property(GL_TEXTURE_WIDTH) == desc->grid.size[0] &&
           property(GL_TEXTURE_HEIGHT) == desc->grid.size[1] && read_format(&has) &&
           has.desc.type == desc->type && has.desc.components == desc->components;
}

bool vx_gl_define(unsigned name, const voxcl_image_desc *desc, voxcl_error *err) {
    const struct channel *channel = &channels_of[desc->type];
    if (desc->grid.size[2] > 1 || desc->frames > 1 || desc->components > 4 || !channel->type)
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                       "an OpenGL texture takes one 2D frame, with up to 4 components of up to 32 "
                       "bits");
    saved theirs;
    if (!enter(name, &theirs, err))
        return false;
    if (!already_fits(desc)) {
        /* The default filter wants mipmaps, and would leave a new texture incomplete. */
        if (property(GL_TEXTURE_WIDTH) == 0) {
            glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
            glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
        }
        const bool integer = desc->type == VOXCL_UINT32 || desc->type == VOXCL_INT32;
        glTexImage2D(GL_TEXTURE_2D, 0, channel->internal[desc->components - 1],
                     (GLsizei)desc->grid.size[0], (GLsizei)desc->grid.size[1], 0,
                     layout_of(desc->components, integer), channel->type, NULL);
    }
    return leave(name, &theirs, "give the image's size and format to", err);
}

bool vx_gl_copy(unsigned name, const vx_gl_format *format, void *pixels, bool to_texture,
                voxcl_error *err) {
    saved theirs;
    if (!enter(name, &theirs, err))
        return false;
    if (to_texture)
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, (GLsizei)format->desc.grid.size[0],
                        (GLsizei)format->desc.grid.size[1], format->layout, format->type, pixels);
    else
        glGetTexImage(GL_TEXTURE_2D, 0, format->layout, format->type, pixels);
    return leave(name, &theirs, to_texture ? "write" : "read", err);
}
