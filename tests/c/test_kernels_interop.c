/* Contexts, queues and memory that pass between voxcl and other OpenCL code. */
#include <CL/cl.h>

#include "support_images.h"
#include "voxcl/opencl.h"

typedef struct theirs {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
} theirs;

static theirs open_theirs(const voxcl_context *model) {
    theirs t = {.device = voxcl_context_cl_device(model)};
    t.context = clCreateContext(NULL, 1, &t.device, NULL, NULL, NULL);
    t.queue = clCreateCommandQueue(t.context, t.device, 0, NULL);
    assert_non_null(t.queue);
    return t;
}

static void close_theirs(const theirs *t) {
    clReleaseCommandQueue(t->queue);
    clReleaseContext(t->context);
}

static void their_buffer_is_worked_on_in_place(void **state) {
    voxcl_error err = {0};
    const theirs t = open_theirs(*state);
    int32_t values[] = {1, 2, 3, 4, 5, 6, 77};
    cl_mem mem = clCreateBuffer(t.context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    voxcl_context *ctx = voxcl_context_adopt(t.context, t.queue, NULL, &err);
    assert_true(voxcl_context_cl(ctx) == t.context && voxcl_context_cl_queue(ctx) == t.queue);
    const voxcl_image_desc desc = plain_desc(VOXCL_INT32, 1, 3, 2, 1);
    voxcl_image *image = voxcl_image_wrap_cl_mem(ctx, &desc, mem, &err);
    voxcl_program *program = must_build(
        ctx, "kernel void negate(global int *v) {\n"
             "    if (get_global_id(0) < 6 && !get_global_id(1)) v[get_global_id(0)] *= -1;\n"
             "}\n");
    run_kernel(program, "negate", &err, voxcl_arg_image(image, VOXCL_READ_WRITE));
    assert_int_equal(voxcl_context_count(ctx, VOXCL_COUNT_UPLOADS), 0);

    voxcl_pixels pixels;
    assert_true(voxcl_image_map(image, NULL, VOXCL_READ_WRITE, &pixels, &err));
    *(int32_t *)pixels.data = 100;
    voxcl_image_unmap(image, VOXCL_READ_WRITE, &err);
    assert_ptr_equal(voxcl_image_cl_mem(ctx, image, VOXCL_BUFFER, VOXCL_READ, &err), mem);
    voxcl_program_release(program);
    voxcl_context_release(ctx);
    voxcl_image_release(image);

    clEnqueueReadBuffer(t.queue, mem, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
    assert_memory_equal(values, ((const int32_t[]){100, -2, -3, -4, -5, -6, 77}), sizeof values);
    assert_int_equal(clReleaseMemObject(mem), CL_SUCCESS);
    close_theirs(&t);
}

static void our_memory_is_theirs_to_write_and_is_not_reused(void **state) {
    voxcl_error err = {0};
    const voxcl_image_desc desc = plain_desc(VOXCL_INT16, 1, 3, 1, 1);
    voxcl_context *ctx = open_context("zero-copy", 0, NULL);
    voxcl_image *image = image_of(&desc, (const int16_t[]){1, 2, 3});
    cl_mem mem = voxcl_image_cl_mem(ctx, image, VOXCL_BUFFER, VOXCL_READ_WRITE, &err);
    clEnqueueWriteBuffer(voxcl_context_cl_queue(ctx), mem, CL_TRUE, 2, 2, &(int16_t){-9}, 0, NULL,
                         NULL);
    assert_pixels(image, (const int16_t[]){1, -9, 3});
    clRetainMemObject(mem);
    voxcl_image_release(image);
    image = voxcl_image_create(&desc, &err);
    assert_ptr_not_equal(voxcl_image_cl_mem(ctx, image, VOXCL_BUFFER, VOXCL_WRITE, &err), mem);
    assert_clear(err);
    clReleaseMemObject(mem);
    voxcl_image_release(image);
    voxcl_context_release(ctx);
}

static void their_texture_is_checked_against_the_description(void **state) {
    voxcl_error err = {0};
    int16_t texels[] = {1, -2, 3, 0, 5, -6, 7, 0};
    cl_mem mem = clCreateImage(
        voxcl_context_cl(*state), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
        &(cl_image_format){CL_RGBA, CL_SIGNED_INT16},
        &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, .image_width = 1, .image_height = 2}, texels, NULL);
    struct {
        voxcl_image_desc desc;
        const char *message;
    } cases[] = {{plain_desc(VOXCL_INT16, 3, 1, 2, 1), "read-only"},
                 {plain_desc(VOXCL_UINT16, 3, 1, 2, 1), "4 x int16, not 3 x uint16"},
                 {plain_desc(VOXCL_INT16, 3, 1, 3, 1), "along y is 2"},
                 {plain_desc(VOXCL_INT16, 3, 2, 1, 1), "kind of texture"}};
    for (size_t c = 0; c < COUNT(cases); c++) {
        assert_null(voxcl_image_wrap_cl_mem(*state, &cases[c].desc, mem, &err));
        assert_error(&err, VOXCL_ERROR_ARGUMENT, cases[c].message);
        cases[(c + 1) % COUNT(cases)].desc.access = VOXCL_READ;
    }
    voxcl_image *image = voxcl_image_wrap_cl_mem(*state, &cases[0].desc, mem, &err);
    clReleaseMemObject(mem);
    assert_pixels(image, (const int16_t[]){1, -2, 3, 5, -6, 7});
    voxcl_image_release(image);
}

static void foreign_and_short_objects_are_refused(void **state) {
    voxcl_error err = {0};
    const theirs t = open_theirs(*state);
    voxcl_context_adopt(t.context, voxcl_context_cl_queue(*state), NULL, &err);
    assert_error(&err, VOXCL_ERROR_ARGUMENT, "another cl_context");
    cl_command_queue unordered =
        clCreateCommandQueue(t.context, t.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    if (unordered) {
        voxcl_context_adopt(t.context, unordered, NULL, &err);
        assert_error(&err, VOXCL_ERROR_ARGUMENT, "out of order");
        clReleaseCommandQueue(unordered);
    }
    const voxcl_image_desc desc = plain_desc(VOXCL_INT32, 1, 3, 1, 1);
    cl_mem mem = clCreateBuffer(t.context, 0, 8, NULL, NULL);
    voxcl_image_wrap_cl_mem(*state, &desc, mem, &err);
    assert_error(&err, VOXCL_ERROR_ARGUMENT, "another cl_context");
    voxcl_context *ctx = voxcl_context_adopt(t.context, NULL, NULL, &err);
    voxcl_image_wrap_cl_mem(ctx, &desc, mem, &err);
    assert_error(&err, VOXCL_ERROR_ARGUMENT, "has 8 bytes");
    voxcl_context_release(ctx);
    clReleaseMemObject(mem);
    close_theirs(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(their_buffer_is_worked_on_in_place),
        cmocka_unit_test(our_memory_is_theirs_to_write_and_is_not_reused),
        cmocka_unit_test(their_texture_is_checked_against_the_description),
        cmocka_unit_test(foreign_and_short_objects_are_refused),
    };
    return cmocka_run_group_tests(tests, with_context, without_context);
}
