#include <jansson.h>

#include "cli.h"

static const char *const kinds[] = {"cpu", "gpu", "other"};

static json_t *describe(const voxcl_device_info *device, size_t index, bool chosen) {
    return json_pack(
        "{s:I, s:o, s:o, s:o, s:s, s:b, s:i, s:I, s:I, s:b}", "index", (json_int_t)index, "name",
        json_text(device->name), "platform", json_text(device->platform), "driver",
        json_text(device->driver), "kind", kinds[device->kind], "default", chosen, "compute_units",
        (int)device->compute_units, "memory", (json_int_t)device->memory, "largest_allocation",
        (json_int_t)device->largest_allocation, "float64", device->has_float64);
}

static void print_device(const voxcl_device_info *device, size_t index, bool chosen) {
    printf("%c %zu  %s\n     %s, %u compute units, %.1f GiB; %s %s\n", chosen ? '*' : ' ', index,
           device->name, kinds[device->kind], device->compute_units,
           (double)device->memory / (1 << 30), device->platform, device->driver);
}

static int run(const invocation *call) {
    voxcl_error err = {0};
    voxcl_device_list *list = voxcl_device_list_open(&err);
    const char *use = flag_value(call, "use");
    if (use)
        voxcl_device_save_choice(list, use, &err);
    if (err.code != VOXCL_OK) {
        voxcl_device_list_release(list);
        return report_end(&err);
    }
    /* A stale default is what one lists the devices to mend, so it does not stop the list. */
    voxcl_error choice = {0};
    size_t chosen = SIZE_MAX;
    if (!voxcl_device_choose(list, call->context.device, &chosen,
                             call->context.device ? &err : &choice) &&
        choice.code != VOXCL_OK && call->context.listener.warning)
        call->context.listener.warning(NULL, choice.message);
    json_t *all = flag_value(call, "json") ? json_array() : NULL;
    for (size_t d = 0; d < voxcl_device_count(list) && err.code == VOXCL_OK; d++) {
        if (all)
            json_array_append_new(all, describe(voxcl_device_at(list, d), d, d == chosen));
        else
            print_device(voxcl_device_at(list, d), d, d == chosen);
    }
    if (all && err.code == VOXCL_OK)
        print_json(json_incref(all));
    json_decref(all);
    voxcl_device_list_release(list);
    return report_end(&err);
}

const command devices_command = {
    .name = "devices",
    .operands = "",
    .summary = "List the OpenCL devices",
    .help = "A star marks the one in use: that of --device, else of VOXCL_DEVICE, else the saved "
            "choice,\n"
            "else the best GPU, else a CPU.",
    .flags =
        (const flag[]){{"json", NULL, "print JSON", NULL},
                       {"use", "SPEC", "save this device as the default; auto resets it", NULL},
                       {0}},
    .run = run,
};
