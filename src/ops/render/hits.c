/* The launches that turn splines and meshes into lists of hits. */
#include "base/sizes.h"
#include "ops/render/tracer.h"

static bool provide(vx_tracer *tracer, vx_buffer **buffer, int64_t count, size_t each,
                    voxcl_error *err) {
    if (*buffer && (*buffer)->bytes >= (size_t)count * each)
        return true;
    vx_buffer_release(*buffer);
    *buffer = vx_buffer_create(tracer->ctx, (size_t)count * each, err);
    return *buffer != NULL;
}

static bool launch_line(vx_tracer *tracer, const char *name, int64_t items, const vx_arg *list,
                        size_t count, voxcl_error *err) {
    const vx_range range = {.items = {items, 1, 1}, .group = {128, 1, 1}};
    return vx_launch(vx_tracer_kernel(tracer, name, err), &range, list, count, err);
}

bool vx_place_vertices(vx_tracer *tracer, const vx_window *window, voxcl_error *err) {
    if (!provide(tracer, &tracer->vertices, window->vertex_count, sizeof(float[4]), err))
        return false;
    const vx_bodies *scene = &tracer->scene;
    const vx_arg nets[] = {VX_MEMORY(scene->body_table), VX_MEMORY(scene->points),
                           VX_MEMORY(tracer->sights),    VX_MEMORY(tracer->fans),
                           VX_MEMORY(tracer->vertices),  VX_VALUE(*window)};
    const vx_arg caps[] = {VX_MEMORY(scene->body_table), VX_MEMORY(tracer->vertices),
                           VX_VALUE(*window)};
    const double started = vx_stage_begin(tracer->ctx);
    const bool done =
        launch_line(tracer, "place_vertices", window->vertex_count, nets, VX_COUNT(nets), err) &&
        launch_line(tracer, "place_caps", 2 * window->body_count, caps, VX_COUNT(caps), err);
    vx_stage_end(tracer->ctx, "vertices", started);
    return done;
}

static bool rasterise(vx_tracer *tracer, const vx_window *window, voxcl_error *err) {
    const vx_bodies *scene = &tracer->scene;
    int32_t queue = 0;
    const vx_arg list[] = {
        VX_MEMORY(scene->body_table), VX_MEMORY(scene->planes),    VX_MEMORY(tracer->sights),
        VX_MEMORY(scene->faces),      VX_MEMORY(tracer->vertices), VX_MEMORY(tracer->counts),
        VX_MEMORY(tracer->firsts),    VX_MEMORY(tracer->hits),     VX_MEMORY(tracer->tallies),
        VX_MEMORY(tracer->queues),    VX_VALUE(*window),           VX_VALUE(queue)};
    /* For the medium triangles and the large ones. */
    static const vx_range on_gpu[] = {{.items = {8, 4, 8192}, .group = {8, 4, 2}},
                                      {.items = {8, 256, 128}, .group = {8, 4, 2}}};
    static const vx_range on_cpu[] = {{.items = {1, 1, 64}, .group = {1, 1, 1}},
                                      {.items = {1, 1, 64}, .group = {1, 1, 1}}};
    const double started = vx_stage_begin(tracer->ctx);
    bool done = launch_line(tracer, "raster_triangles", window->triangle_count, list,
                            VX_COUNT(list) - 1, err);
    for (; done && queue < 2; queue++) {
        vx_range range = (vx_traits(tracer->ctx)->cpu_shape ? on_cpu : on_gpu)[queue];
        range.items[1] = VX_MIN(range.items[1], window->size[1]);
        range.items[2] = VX_MIN(range.items[2], window->queue_length);
        const int64_t box = (int64_t)window->size[0] * window->size[1];
        done = box <= (queue ? VX_MEDIUM_AREA : VX_SMALL_AREA) ||
               vx_launch(vx_tracer_kernel(tracer, "raster_queue", err), &range, list,
                         VX_COUNT(list), err);
    }
    vx_stage_end(tracer->ctx, window->writing ? "write hits" : "count hits", started);
    return done;
}

bool vx_list_hits(vx_tracer *tracer, vx_window window, bool *fits, voxcl_error *err) {
    const size_t word = sizeof(uint32_t), hit = 2 * word;
    if (!provide(tracer, &tracer->counts, tracer->most_pixels, word, err) ||
        !provide(tracer, &tracer->firsts, tracer->most_pixels / VX_RUN, word, err) ||
        !provide(tracer, &tracer->queues, 2 * window.queue_length, word, err) ||
        !provide(tracer, &tracer->tallies, VX_TALLIES, word, err) ||
        !provide(tracer, &tracer->hits, 1, hit, err))
        return false;
    const int64_t runs = vx_divide_up(window.size[0], VX_RUN) * window.size[1];
    const vx_arg list[] = {VX_MEMORY(tracer->counts), VX_MEMORY(tracer->firsts),
                           VX_MEMORY(tracer->tallies), VX_VALUE(window)};
    uint32_t tallies[VX_TALLIES] = {0};
    if (!vx_buffer_fill(tracer->counts, 0, (size_t)runs * VX_RUN * word, tallies, word, err) ||
        !vx_buffer_zero(tracer->tallies, err) || !rasterise(tracer, &window, err) ||
        !launch_line(tracer, "reserve_hits", runs, list, VX_COUNT(list), err) ||
        !vx_buffer_to_table(tracer->tallies, tallies, err))
        return false;
    *fits = !tallies[VX_TALLY_OVERFLOW];
    if (!*fits || tallies[VX_TALLY_HITS] == 0)
        return true;
    /* Powers of two, so that the next view, or job, can reuse the buffer. */
    int64_t room = 1024;
    while (room < tallies[VX_TALLY_HITS])
        room *= 2;
    window.writing = 1;
    return provide(tracer, &tracer->hits, VX_MIN(room, tracer->most_hits), hit, err) &&
           rasterise(tracer, &window, err);
}
