/* Objects released in any order, events, and fork(). */
#include <CL/cl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support_images.h"
#include "voxcl/opencl.h"

static const char source[] = "kernel void twice(global int *v, voxcl_geometry g) {\n"
                             "    if (voxcl_contains(g, voxcl_voxel())) v[get_global_id(0)] *= 2;\n"
                             "}\n";

static bool run_twice(voxcl_program *program, voxcl_image *image, voxcl_error *err) {
    return run_kernel(program, "twice", err, voxcl_arg_image(image, VOXCL_READ_WRITE),
                      voxcl_arg_geometry(image));
}

static void count_release(void *count) {
    ++*(int *)count;
}

static void an_evicted_image_keeps_its_pixels_and_frees_its_memory(void **state) {
    const voxcl_image_desc desc = plain_desc(VOXCL_INT32, 1, 3, 1, 1);
    voxcl_context *ctx = open_context("zero-copy", 0, NULL);
    voxcl_image *first = image_of(&desc, (const int32_t[]){1, 2, 3});
    voxcl_image *second = image_of(&desc, (const int32_t[]){4, 5, 6});
    assert_true(voxcl_image_place(ctx, first, VOXCL_BUFFER, NULL));
    assert_true(voxcl_image_evict(first, NULL));
    assert_false(voxcl_image_is_valid_in(first, VOXCL_BUFFER));
    const uint64_t allocations = voxcl_context_count(ctx, VOXCL_COUNT_ALLOCATIONS);
    assert_true(voxcl_image_place(ctx, second, VOXCL_BUFFER, NULL));
    assert_int_equal(voxcl_context_count(ctx, VOXCL_COUNT_ALLOCATIONS), allocations);
    assert_pixels(first, (const int32_t[]){1, 2, 3});
    voxcl_image_release(first);
    voxcl_image_release(second);
    voxcl_context_release(ctx);
}

static void a_context_may_go_before_what_uses_it(void **state) {
    for (voxcl_place place = VOXCL_BUFFER; place <= VOXCL_TEXTURE; place++) {
        voxcl_error err = {0};
        _Alignas(128) int32_t values[] = {1, 2, 3};
        int32_t read[3] = {0};
        int releases = 0;
        const voxcl_image_desc desc = plain_desc(VOXCL_INT32, 1, 3, 1, 1);
        voxcl_context *ctx = open_context("", 0, NULL);
        voxcl_program *program = must_build(ctx, source);
        voxcl_image *image = voxcl_image_wrap(&desc, &(voxcl_pixels){.data = values}, count_release,
                                              &releases, &err);
        keep_only(ctx, image, place);
        voxcl_context_release(ctx);
        run_twice(program, image, &err);
        voxcl_program_release(program);
        voxcl_image *copy = voxcl_image_copy(image, &err);
        assert_int_equal(releases, 0);
        voxcl_image_release(image);
        assert_int_equal(releases, 1);
        voxcl_event *event;
        voxcl_image_read_region(copy, NULL, &(voxcl_pixels){.data = read}, &event, &err);
        voxcl_image_release(copy);
        voxcl_event_release(event);
        assert_clear(err);
        assert_memory_equal(read, ((const int32_t[]){2, 4, 6}), sizeof read);
    }
}

static void a_transfer_with_an_event_returns_before_it_is_done(void **state) {
    voxcl_error err = {0};
    const voxcl_image_desc desc = plain_desc(VOXCL_INT32, 1, 3, 1, 1);
    voxcl_image *image = voxcl_image_create(&desc, &err);
    keep_only(*state, image, VOXCL_BUFFER);
    voxcl_context_finish(*state, &err);
    /* A GPU's driver may block on memory that is not pinned, and would then never get past the
     * gate. */
    const bool gated = voxcl_context_device(*state)->kind == VOXCL_DEVICE_CPU;
    cl_event gate = clCreateUserEvent(voxcl_context_cl(*state), NULL);
    if (gated)
        clEnqueueBarrierWithWaitList(voxcl_context_cl_queue(*state), 1, &gate, NULL);
    int32_t sent[] = {4, 5, 6}, read[3] = {0};
    voxcl_event *written, *arrived;
    voxcl_image_write_region(image, NULL, &(voxcl_pixels){.data = sent}, &written, &err);
    voxcl_image_read_region(image, NULL, &(voxcl_pixels){.data = read}, &arrived, &err);
    assert_true(!gated || (!voxcl_event_is_done(written) && !voxcl_event_is_done(arrived)));
    clSetUserEventStatus(gate, CL_COMPLETE);
    assert_true(voxcl_event_wait(arrived, &err) && voxcl_event_is_done(written));
    assert_memory_equal(read, sent, sizeof sent);
    clReleaseEvent(gate);
    voxcl_event_release(written);
    voxcl_event_release(arrived);
    voxcl_image_release(image);
}

static void use_after_fork_is_an_error(void **state) {
    const voxcl_image_desc desc = plain_desc(VOXCL_INT32, 1, 3, 1, 1);
    int32_t values[] = {1, 2, 3};
    voxcl_pixels pixels = {.data = values};
    voxcl_program *program = must_build(*state, source);
    voxcl_image *image = image_of(&desc, values), *on_host = image_of(&desc, values);
    voxcl_event *event;
    assert_true(run_twice(program, image, NULL));
    assert_true(voxcl_image_read_region(image, NULL, &pixels, &event, NULL));
    assert_true(voxcl_event_wait(event, NULL));
    const pid_t child = fork();
    if (child == 0) {
        alarm(20);
        voxcl_error errors[10] = {0};
        voxcl_context_open(NULL, &errors[0]);
        run_twice(program, image, &errors[1]);
        voxcl_image_read_region(image, NULL, &pixels, NULL, &errors[2]);
        voxcl_image_fill_region(image, NULL, values, &errors[3]);
        voxcl_image_place(*state, on_host, VOXCL_TEXTURE, &errors[4]);
        voxcl_program_build(*state, source, NULL, &errors[5]);
        voxcl_event_wait(event, &errors[6]);
        voxcl_image_map(image, NULL, VOXCL_READ, &pixels, &errors[7]);
        voxcl_colour(*state, on_host, NULL, &errors[8]);
        voxcl_image_copy(image, &errors[9]);
        int wrong = !voxcl_image_fill_region(on_host, NULL, values, NULL);
        for (size_t e = 0; e < COUNT(errors); e++)
            wrong += errors[e].code != VOXCL_ERROR_STATE;
        voxcl_event_release(event);
        voxcl_image_release(image);
        voxcl_program_release(program);
        voxcl_context_release(*state);
        _exit(wrong);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_true(run_twice(program, image, NULL));
    assert_pixels(image, (const int32_t[]){4, 8, 12});
    voxcl_event_release(event);
    voxcl_image_release(image);
    voxcl_image_release(on_host);
    voxcl_program_release(program);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_evicted_image_keeps_its_pixels_and_frees_its_memory),
        cmocka_unit_test(a_context_may_go_before_what_uses_it),
        cmocka_unit_test(a_transfer_with_an_event_returns_before_it_is_done),
        cmocka_unit_test(use_after_fork_is_an_error),
    };
    return cmocka_run_group_tests(tests, with_context, without_context);
}
