/* ITK's .h5 files. libhdf5 is slow to load, prints, is not thread-safe and trusts its input, so the
 * program voxcl-hdf5 holds it, and rewrites the file as MATLAB variables in shared memory. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "io/helpers.h"
#include "io/transform/formats.h"
#include "io/transform/matlab.h"

static bool convert(const char *path, int output, voxcl_error *err) {
    char program[PATH_MAX];
    vx_helper_path("voxcl-hdf5", program);
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t process;
    const int problem = posix_spawn(&process, program, &streams, NULL,
                                    (char *[]){program, (char *)path, NULL}, environ);
    posix_spawn_file_actions_destroy(&streams);
    if (problem) {
        errno = problem;
        vx_fail_errno(err, program, "start the HDF5 reader, which belongs beside libvoxcl");
        return vx_error_prefix(err, path);
    }
    /* The host may reap children itself, so the output says how it went, not the status. */
    TEMP_FAILURE_RETRY(waitpid(process, NULL, 0));
    return true;
}

static voxcl_transform *parse_output(int output, const char *path, voxcl_error *err) {
    const size_t size = (size_t)lseek(output, 0, SEEK_END), tail = sizeof VX_HDF5_SIGNATURE;
    char *bytes = size >= VX_HDF5_VERDICT_BYTES
                      ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, output, 0)
                      : MAP_FAILED;
    voxcl_transform *transform = NULL;
    if (bytes == MAP_FAILED || memcmp(bytes + size - tail, VX_HDF5_SIGNATURE, tail) != 0)
        vx_fail(err, VOXCL_ERROR_FORMAT,
                "%s: truncated or damaged: libhdf5 gave up on it, or voxcl-hdf5 does not start",
                path);
    else if (bytes[size - VX_HDF5_VERDICT_BYTES])
        vx_fail(err, VOXCL_ERROR_FORMAT, "%s: %s", path, bytes + size - VX_HDF5_VERDICT_BYTES);
    else
        transform = vx_matlab_parse(bytes, size - VX_HDF5_VERDICT_BYTES, path, err);
    if (bytes != MAP_FAILED)
        munmap(bytes, size);
    return transform;
}

voxcl_transform *vx_hdf5_read(const char *path, voxcl_error *err) {
    if (!VOXCL_WITH_HDF5) {
        vx_fail(err, VOXCL_ERROR_UNSUPPORTED, "%s: this voxcl was built without HDF5", path);
        return NULL;
    }
    const int output = access(path, R_OK) == 0 ? memfd_create("voxcl-hdf5", MFD_CLOEXEC) : -1;
    if (output < 0) {
        vx_fail_errno(err, path, "read");
        return NULL;
    }
    voxcl_transform *transform =
        convert(path, output, err) ? parse_output(output, path, err) : NULL;
    close(output);
    return transform;
}
