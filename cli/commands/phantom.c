#include <jansson.h>
#include <string.h>

#include "cli.h"

static json_t *shapes_of(const voxcl_phantom *phantom) {
    json_t *shapes = json_array();
    for (size_t n = 0; voxcl_phantom_shape_name(phantom, n); n++)
        json_array_append_new(shapes,
                              json_pack("{s:o, s:s, s:o, s:f, s:i}", "name",
                                        json_text(voxcl_phantom_shape_name(phantom, n)), "kind",
                                        voxcl_phantom_shape_kind(phantom, n), "material",
                                        json_text(voxcl_phantom_shape_material(phantom, n)),
                                        "density", voxcl_phantom_shape_density(phantom, n), "label",
                                        voxcl_phantom_shape_label(phantom, n)));
    return shapes;
}

static void describe_as_json(const voxcl_phantom *phantom) {
    double low[3], high[3];
    voxcl_phantom_bounds(phantom, low, high);
    json_t *materials = json_array();
    for (size_t n = 0; voxcl_phantom_material(phantom, n); n++)
        json_array_append_new(materials, json_text(voxcl_phantom_material(phantom, n)));
    print_json(json_pack("{s:[o, o], s:o, s:o}", "bounds", json_numbers(low, 3),
                         json_numbers(high, 3), "materials", materials, "shapes",
                         shapes_of(phantom)));
}

static void describe(const voxcl_phantom *phantom) {
    double low[3], high[3];
    voxcl_phantom_bounds(phantom, low, high);
    printf("bounds     %g, %g, %g to %g, %g, %g mm\nmaterials ", low[0], low[1], low[2], high[0],
           high[1], high[2]);
    for (size_t n = 0; voxcl_phantom_material(phantom, n); n++)
        printf("%s %s", n ? "," : "", voxcl_phantom_material(phantom, n));
    printf("\n\n%5s  %-11s  %7s  %-12s  %s\n", "label", "shape", "g/cm3", "material", "name");
    for (size_t n = 0; voxcl_phantom_shape_name(phantom, n); n++)
        printf("%5d  %-11s  %7g  %-12s  %s\n", voxcl_phantom_shape_label(phantom, n),
               voxcl_phantom_shape_kind(phantom, n), voxcl_phantom_shape_density(phantom, n),
               voxcl_phantom_shape_material(phantom, n), voxcl_phantom_shape_name(phantom, n));
}

static int run(const invocation *call) {
    if (strcmp(call->operands[0], "list") == 0) {
        for (size_t n = 0; voxcl_phantom_builtin(n); n++)
            puts(voxcl_phantom_builtin(n));
        return EXIT_DONE;
    }
    voxcl_error err = {0};
    const char *scene = flag_value(call, "scene");
    voxcl_phantom *phantom = voxcl_phantom_read_with(call->operands[0], &call->read, &err);
    if (scene)
        voxcl_phantom_write(phantom, scene, &err);
    if (phantom && flag_value(call, "json"))
        describe_as_json(phantom);
    else if (phantom && !scene)
        describe(phantom);
    voxcl_phantom_release(phantom);
    return report_end(&err);
}

const command phantom_command = {
    .name = "phantom",
    .group = VOXCL_GROUP_XRAYS,
    .operands = "PHANTOM",
    .operand_count = 1,
    .summary = "Describe a phantom, or write it as a scene",
    .help = "PHANTOM is a JSON scene, a FORBILD file, an STL mesh, or a built-in phantom's name.\n"
            "`voxcl phantom list` prints those names.",
    .flags = (const flag[]){{"scene", "OUT", "write it as a JSON scene, to edit or keep", NULL},
                            {"json", NULL, "describe it in JSON", NULL},
                            {0}},
    .run = run,
};
