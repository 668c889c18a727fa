/* Draws a ball in world millimetres, on an oblique grid, with a kernel of its own.
 * Usage: world_kernel OUT */
#include <stdio.h>
#include <voxcl/voxcl.h>

static const char source[] =
    "kernel void ball(global float *out, voxcl_geometry g, float3 centre, float radius) {\n"
    "    const int3 voxel = voxcl_voxel();\n"
    "    if (voxcl_contains(g, voxel))\n"
    "        out[voxcl_offset(g, voxel)] = distance(voxcl_to_world(g, voxel), centre) < radius;\n"
    "}\n";

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s OUT\n", argv[0]);
        return 2;
    }
    voxcl_error err = {0};
    voxcl_context *ctx = voxcl_context_open(NULL, &err);
    const int64_t size[3] = {61, 51, 25};
    const double spacing[3] = {0.8, 1, 2}, origin[3] = {-4, -34, -24};
    const double direction[9] = {0.8, -0.6, 0, 0.6, 0.8, 0, 0, 0, 1};
    const voxcl_image_desc desc = {.grid = voxcl_grid_make(size, spacing, origin, direction),
                                   .type = VOXCL_FLOAT32};
    voxcl_image *image = voxcl_image_create(&desc, &err);

    voxcl_program *program = voxcl_program_build(ctx, source, NULL, &err);
    const float centre[3] = {2, -3, 1}, radius = 15;
    const voxcl_arg args[] = {voxcl_arg_image(image, VOXCL_WRITE), voxcl_arg_geometry(image),
                              voxcl_arg_value(VOXCL_FLOAT32, centre, 3),
                              voxcl_arg_value(VOXCL_FLOAT32, &radius, 1)};
    voxcl_kernel_run(voxcl_program_kernel(program, "ball", &err), args, 4, NULL, &err);

    if (!voxcl_image_write(image, argv[1], NULL, &err))
        fprintf(stderr, "%s\n", err.message);
    voxcl_program_release(program);
    voxcl_image_release(image);
    voxcl_context_release(ctx);
    return err.code != VOXCL_OK;
}
