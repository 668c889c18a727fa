/* OpenGL textures on headless EGL: copying for real, and sharing against a test double. */
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gl_sharing_double.h"
#include "support_images.h"
#include "voxcl/gl.h"

enum {
    WIDTH = 5,
    HEIGHT = 3,
    PIXELS = WIDTH * HEIGHT,
    SKIPPED = 77
};

static GLuint make_texture(GLint internal, GLenum layout, GLenum type, const void *pixels) {
    GLuint name;
    glGenTextures(1, &name);
    glBindTexture(GL_TEXTURE_2D, name);
    glTexImage2D(GL_TEXTURE_2D, 0, internal, WIDTH, HEIGHT, 0, layout, type, pixels);
    assert_int_equal(glGetError(), GL_NO_ERROR);
    return name;
}

static void assert_texels(GLuint name, GLenum layout, GLenum type, const void *expected,
                          size_t bytes) {
    unsigned char found[PIXELS * 16];
    glBindTexture(GL_TEXTURE_2D, name);
    glGetTexImage(GL_TEXTURE_2D, 0, layout, type, found);
    assert_int_equal(glGetError(), GL_NO_ERROR);
    assert_memory_equal(found, expected, bytes);
}

static void a_texture_gives_its_true_size_format_and_pixels(void **state) {
    const struct {
        GLint internal;
        GLenum layout, gl_type;
        voxcl_type type;
        int components;
        voxcl_colour_model colour;
    } cases[] = {{GL_RGB, GL_RGB, GL_UNSIGNED_BYTE, VOXCL_UINT8, 3, VOXCL_COLOUR_RGB},
                 {GL_SRGB8_ALPHA8, GL_RGBA, GL_UNSIGNED_BYTE, VOXCL_UINT8, 4, VOXCL_COLOUR_RGBA},
                 {GL_LUMINANCE8, GL_LUMINANCE, GL_UNSIGNED_BYTE, VOXCL_UINT8, 1, VOXCL_COLOUR_GREY},
                 {GL_R16, GL_RED, GL_UNSIGNED_SHORT, VOXCL_UINT16, 1, VOXCL_COLOUR_GREY},
                 {GL_RG16I, GL_RG_INTEGER, GL_SHORT, VOXCL_INT16, 2, VOXCL_COLOUR_NONE},
                 {GL_R32UI, GL_RED_INTEGER, GL_UNSIGNED_INT, VOXCL_UINT32, 1, VOXCL_COLOUR_GREY},
                 {GL_RGBA16F, GL_RGBA, GL_FLOAT, VOXCL_FLOAT32, 4, VOXCL_COLOUR_RGBA},
                 {GL_DEPTH_COMPONENT32F, GL_DEPTH_COMPONENT, GL_FLOAT, VOXCL_FLOAT32, 1,
                  VOXCL_COLOUR_DEPTH}};
    uint64_t seed = 1;
    float fractions[PIXELS * 4];
    for (size_t v = 0; v < COUNT(fractions); v++)
        fractions[v] = (float)v / 64;
    unsigned char *bytes = random_bytes(&seed, sizeof fractions);
    for (size_t c = 0; c < COUNT(cases); c++) {
        voxcl_error err = {0};
        const void *pixels = cases[c].gl_type == GL_FLOAT ? (void *)fractions : bytes;
        voxcl_image *image = voxcl_gl_read(
            *state, make_texture(cases[c].internal, cases[c].layout, cases[c].gl_type, pixels),
            &err);
        assert_clear(err);
        const voxcl_image_desc *desc = voxcl_image_describe(image);
        assert_true(desc->grid.size[0] == WIDTH && desc->grid.size[1] == HEIGHT);
        assert_int_equal(desc->type, cases[c].type);
        assert_int_equal(desc->components, cases[c].components);
        assert_int_equal(desc->colour, cases[c].colour);
        assert_pixels(image, pixels);
        voxcl_image_release(image);
    }
    free(bytes);
}

static void every_image_goes_to_a_texture_and_back_whatever_the_gl_state(void **state) {
    uint64_t seed = 2;
    GLuint name, buffer;
    const GLuint bound = make_texture(GL_R8, GL_RED, GL_UNSIGNED_BYTE, NULL);
    glGenTextures(1, &name);
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 99);
    for (voxcl_type type = VOXCL_UINT8; type <= VOXCL_FLOAT32; type++)
        for (int components = 1; components <= 4 && voxcl_type_size(type) < 8; components++) {
            voxcl_error err = {0};
            const voxcl_image_desc desc = plain_desc(type, components, WIDTH, components, 1);
            voxcl_image *image = random_image(&seed, &desc, -127, 127);
            keep_only(*state, image, VOXCL_BUFFER);
            voxcl_gl_write(*state, image, name, &err);
            voxcl_image *back = voxcl_gl_read(*state, name, &err);
            assert_clear(err);
            assert_same_pixels(image, back);
            voxcl_image_release(image);
            voxcl_image_release(back);
        }
    GLint kept[3];
    glGetIntegerv(GL_TEXTURE_BINDING_2D, &kept[0]);
    glGetIntegerv(GL_PIXEL_PACK_BUFFER_BINDING, &kept[1]);
    glGetIntegerv(GL_UNPACK_ROW_LENGTH, &kept[2]);
    assert_memory_equal(kept, ((GLuint[]){bound, buffer, 99}), sizeof kept);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 0);

    voxcl_image_desc desc = plain_desc(VOXCL_UINT8, 3, 1, 1, 1);
    desc.colour = VOXCL_COLOUR_BGR;
    voxcl_image *bgr = image_of(&desc, (const uint8_t[]){1, 2, 3});
    assert_true(voxcl_gl_write(*state, bgr, name, NULL));
    assert_texels(name, GL_RGB, GL_UNSIGNED_BYTE, (const uint8_t[]){3, 2, 1}, 3);
    voxcl_image_release(bgr);
}

/* The same calls must give the same pixels, shared or not. */
static void edit_frames(bool shared, const char *calls) {
    voxcl_error err = {0};
    uint64_t seed = 3;
    voxcl_context *ctx = voxcl_gl_context_open(NULL, &err);
    voxcl_context *other = open_context("", 0, NULL);
    const GLuint name = make_texture(GL_RGBA8, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
    voxcl_gl_texture *texture = voxcl_gl_open(ctx, name, &err);
    assert_int_equal(voxcl_gl_is_shared(texture), shared);
    for (voxcl_place place = VOXCL_HOST; place <= VOXCL_TEXTURE; place++) {
        unsigned char *frame = random_bytes(&seed, (size_t)PIXELS * 4);
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, frame);
        voxcl_image *image = voxcl_gl_acquire(texture, VOXCL_READ_WRITE, &err);
        voxcl_storage storage;
        assert_true(voxcl_image_storage(ctx, image, &storage, &err) && storage.normalised);
        assert_int_equal(voxcl_image_is_valid_in(image, VOXCL_HOST), !shared);
        keep_only(place == VOXCL_BUFFER ? other : ctx, image, place);
        memcpy(frame + (size_t)4 * (WIDTH + 1), (const uint8_t[]){9, 8, 7, 6}, 4);
        voxcl_image_fill_region(image, &(voxcl_box){{1, 1, 0}, {1, 1, 1}, 0},
                                (uint8_t[]){9, 8, 7, 6}, &err);
        voxcl_gl_release(texture, &err);
        assert_clear(err);
        assert_texels(name, GL_RGBA, GL_UNSIGNED_BYTE, frame, (size_t)PIXELS * 4);
        free(frame);
    }
    voxcl_context_release(ctx);
    voxcl_image_fill_region(voxcl_gl_acquire(texture, VOXCL_READ, &err), NULL, &seed, &err);
    assert_error(&err, VOXCL_ERROR_ARGUMENT, "read-only");
    voxcl_gl_acquire(texture, VOXCL_READ, &err);
    assert_error(&err, VOXCL_ERROR_STATE, "already acquired");
    voxcl_gl_close(texture);
    voxcl_context_release(other);
    assert_string_equal(sharing.calls, calls);
    sharing = (sharing_double){0};
}

static void frames_are_edited_by_copying(void **state) {
    edit_frames(false, "");
}

static void frames_are_edited_by_sharing(void **state) {
    sharing.enabled = true;
    edit_frames(true, "CTARARARAR");
}

static void a_texture_that_the_driver_will_not_share_is_copied(void **state) {
    sharing.enabled = sharing.refuses_textures = true;
    edit_frames(false, "CT");
}

static void mistakes_are_named(void **state) {
    voxcl_error err = {0};
    GLuint volume;
    glGenTextures(1, &volume);
    glBindTexture(GL_TEXTURE_3D, volume);
    const GLuint absent[] = {0, 9999, volume};
    for (size_t a = 0; a < COUNT(absent); a++) {
        voxcl_gl_read(*state, absent[a], &err);
        assert_error(&err, VOXCL_ERROR_ARGUMENT, "not the name of a 2D texture");
    }
    voxcl_gl_read(*state, make_texture(GL_RGB10_A2, GL_RGBA, GL_UNSIGNED_BYTE, NULL), &err);
    assert_error(&err, VOXCL_ERROR_UNSUPPORTED, "0x8059");

    const uint8_t grey[PIXELS] = {1, 2, 3};
    const GLuint name = make_texture(GL_R8, GL_RED, GL_UNSIGNED_BYTE, grey);
    const voxcl_image_desc desc = plain_desc(VOXCL_UINT8, 1, WIDTH, HEIGHT, 1);
    voxcl_image *mapped = voxcl_image_create(&desc, &err);
    voxcl_image_map(mapped, NULL, VOXCL_WRITE, &(voxcl_pixels){0}, &err);
    voxcl_gl_write(*state, mapped, name, &err);
    assert_error(&err, VOXCL_ERROR_STATE, "mapped");
    assert_texels(name, GL_RED, GL_UNSIGNED_BYTE, grey, sizeof grey);
    voxcl_image_release(mapped);

    voxcl_gl_texture *texture = voxcl_gl_open(*state, name, &err);
    voxcl_gl_release(texture, &err);
    assert_error(&err, VOXCL_ERROR_STATE, "not acquired");
    glTexImage2D(GL_TEXTURE_2D, 0, GL_R8, 64, 64, 0, GL_RED, GL_UNSIGNED_BYTE, NULL);
    voxcl_gl_acquire(texture, VOXCL_READ, &err);
    assert_error(&err, VOXCL_ERROR_STATE, "new size");
    voxcl_gl_close(texture);

    EGLDisplay display = eglGetCurrentDisplay();
    EGLContext context = eglGetCurrentContext();
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    voxcl_gl_read(*state, name, &err);
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context);
    assert_error(&err, VOXCL_ERROR_STATE, "no OpenGL context");
}

int main(void) {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    EGLContext context = eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API)
                             ? eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL)
                             : EGL_NO_CONTEXT;
    if (!context || !eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context)) {
        puts("no headless OpenGL: install libegl-mesa0 and libgl1-mesa-dri");
        return SKIPPED;
    }
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_texture_gives_its_true_size_format_and_pixels),
        cmocka_unit_test(every_image_goes_to_a_texture_and_back_whatever_the_gl_state),
        cmocka_unit_test(frames_are_edited_by_copying),
        cmocka_unit_test(frames_are_edited_by_sharing),
        cmocka_unit_test(a_texture_that_the_driver_will_not_share_is_copied),
        cmocka_unit_test(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, with_context, without_context);
}
