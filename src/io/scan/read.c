/* From a scan file's first character to its format. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/listener.h"
#include "io/format.h"
#include "io/scan/scan_files.h"
#include "io/scan/table.h"

enum {
    LARGEST_FILE = 512 << 20
};

static voxcl_scan *parse_matrices(char *text, const voxcl_scan_options *options, voxcl_error *err) {
    vx_table table;
    voxcl_scan *scan = NULL;
    if (vx_table_parse(text, &table, err)) {
        if (table.columns == 12 || (table.columns == 4 && table.rows % 3 == 0))
            scan = vx_scan_of_matrices(table.values, table.rows * table.columns / 12, false,
                                       options, err);
        else
            vx_fail(err, VOXCL_ERROR_FORMAT,
                    "it has %zu line(s) of %zu numbers; a scan is voxcl's JSON, RTK's or CONRAD's "
                    "XML, or 3x4 matrices, each as 3 lines of 4 numbers or 1 line of 12",
                    table.rows, table.columns);
    }
    free(table.values);
    return scan;
}

static voxcl_scan *parse(char *text, const voxcl_scan_options *options, voxcl_error *err) {
    char *start = text + strspn(text, " \t\r\n");
    if (*start == '<')
        return vx_scan_xml_parse(start, options, err);
    return *start == '{' ? vx_scan_json_parse(text, err) : parse_matrices(text, options, err);
}

voxcl_scan *voxcl_scan_read(const char *path, const voxcl_scan_options *given, voxcl_error *err) {
    VX_ENTER(err, NULL);
    voxcl_scan_options options;
    char *text = vx_given(path, err) && vx_scan_take_options(&options, given, err)
                     ? vx_table_load(path, LARGEST_FILE, err)
                     : NULL;
    if (!text)
        return NULL;
    voxcl_scan *scan = parse(text, &options, err);
    free(text);
    if (!scan) {
        vx_blame_file(path, err);
        return NULL;
    }
    if (options.detector[0] && memcmp(options.detector, scan->detector, sizeof scan->detector) != 0)
        vx_warn(&options.listener,
                "%s: the file's own detector of %" PRId64 " x %" PRId64 " pixels is kept", path,
                scan->detector[0], scan->detector[1]);
    return scan;
}
