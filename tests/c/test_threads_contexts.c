/* Threads with a context each, and threads that share one. All of them read one image. */
#include <pthread.h>

#include "support_images.h"

static const char source[] =
    "kernel void add(global const int *in, global int *out, voxcl_geometry g, int amount) {\n"
    "    const int3 v = voxcl_voxel();\n"
    "    if (voxcl_contains(g, v)) out[voxcl_offset(g, v)] = in[voxcl_offset(g, v)] + amount;\n"
    "}\n";

enum {
    SIDE = 9,
    ROUNDS = 60
};

/* PoCL's compiler gives the thread that starts it a signal stack, which ASan then fails to unmap.
 */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
VOXCL_API const char *__asan_default_options(void);
const char *__asan_default_options(void) {
    return "use_sigaltstack=0";
}
/* NOLINTEND(bugprone-reserved-identifier) */

typedef struct worker {
    pthread_t thread;
    voxcl_context *shared; /* NULL: it opens its own */
    voxcl_image *input;
    int32_t base;
    int mistakes;
    voxcl_error err;
} worker;

static void *work(void *argument) {
    worker *w = argument;
    voxcl_context *ctx = w->shared ? w->shared : voxcl_context_open(NULL, &w->err);
    for (int32_t round = 0; round < ROUNDS; round++) {
        const int32_t amount = w->base + round;
        int32_t values[SIDE * SIDE] = {0};
        voxcl_program *program = voxcl_program_build(ctx, source, NULL, &w->err);
        voxcl_image *output = voxcl_image_create_like(w->input, &w->err);
        run_kernel(program, "add", &w->err, voxcl_arg_image(w->input, VOXCL_READ),
                   voxcl_arg_image(output, VOXCL_WRITE), voxcl_arg_geometry(output),
                   voxcl_arg_value(VOXCL_INT32, &amount, 1));
        voxcl_image_place(ctx, round % 2 ? output : w->input, VOXCL_TEXTURE, &w->err);
        voxcl_image_copy_region(output, &(voxcl_box){{0}, {SIDE, 1, 1}, 0}, w->input,
                                &(voxcl_box){{0}, {SIDE, 1, 1}, 0}, &w->err);
        voxcl_image_read_region(output, NULL, &(voxcl_pixels){.data = values}, NULL, &w->err);
        for (int32_t v = 0; v < SIDE * SIDE; v++)
            w->mistakes += values[v] != (v < SIDE ? v : v + amount);
        voxcl_image_release(output);
        voxcl_program_release(program);
    }
    if (!w->shared)
        voxcl_context_release(ctx);
    return NULL;
}

static void run_workers(voxcl_context *shared) {
    int32_t values[SIDE * SIDE];
    for (int32_t v = 0; v < SIDE * SIDE; v++)
        values[v] = v;
    const voxcl_image_desc desc = plain_desc(VOXCL_INT32, 1, SIDE, SIDE, 1);
    voxcl_image *input = image_of(&desc, values);
    worker workers[2];
    for (int32_t t = 0; t < 2; t++) {
        workers[t] = (worker){.shared = shared, .input = input, .base = 1000 * t};
        assert_int_equal(pthread_create(&workers[t].thread, NULL, work, &workers[t]), 0);
    }
    for (int t = 0; t < 2; t++)
        pthread_join(workers[t].thread, NULL);
    for (int t = 0; t < 2; t++) {
        assert_clear(workers[t].err);
        assert_int_equal(workers[t].mistakes, 0);
    }
    voxcl_image_release(input);
}

static void two_contexts_in_two_threads(void **state) {
    run_workers(NULL);
}

static void one_context_in_two_threads(void **state) {
    voxcl_context *ctx = open_context("", 0, NULL);
    run_workers(ctx);
    voxcl_context_release(ctx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_contexts_in_two_threads),
        cmocka_unit_test(one_context_in_two_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
