/* ITK's .h5 files. libhdf5 is slow to load, prints, is not thread-safe and trusts its input, so the
 * program voxcl-hdf5 holds it, and converts between the file and MATLAB variables in shared
 * memory. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "io/helpers.h"
#include "io/transform/formats.h"
#include "io/transform/matlab.h"

/* What the program printed. Start it as {0}, and always release it. */
typedef struct answer {
    char *bytes;
    size_t size; /* without the verdict */
} answer;

static bool run_program(const char *path, int variables, int output, voxcl_error *err) {
    char program[PATH_MAX];
    vx_helper_path("voxcl-hdf5", program);
    const bool reads = variables < 0;
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    if (!reads)
        posix_spawn_file_actions_adddup2(&streams, variables, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&streams, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t process;
    const int problem =
        posix_spawn(&process, program, &streams, NULL,
                    (char *[]){program, reads ? (char *)path : NULL, NULL}, environ);
    posix_spawn_file_actions_destroy(&streams);
    if (problem) {
        errno = problem;
        vx_fail_errno(err, program,
                      reads ? "start the HDF5 reader, which belongs beside libvoxcl"
                            : "start the HDF5 writer, which belongs beside libvoxcl");
        return vx_error_prefix(err, path);
    }
    /* The host may reap children itself, so the output says how it went, not the status. */
    TEMP_FAILURE_RETRY(waitpid(process, NULL, 0));
    return true;
}

static bool take_answer(int output, const char *path, bool reads, answer *got, voxcl_error *err) {
    const size_t size = (size_t)lseek(output, 0, SEEK_END), tail = sizeof VX_HDF5_SIGNATURE;
    char *bytes = size >= VX_HDF5_VERDICT_BYTES
                      ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, output, 0)
                      : MAP_FAILED;
    const voxcl_code code = reads ? VOXCL_ERROR_FORMAT : VOXCL_ERROR_FILE;
    if (bytes != MAP_FAILED)
        *got = (answer){bytes, size - VX_HDF5_VERDICT_BYTES};
    if (bytes == MAP_FAILED || memcmp(bytes + size - tail, VX_HDF5_SIGNATURE, tail) != 0)
        return vx_fail(err, code, "%s: %s: libhdf5 gave up on it, or voxcl-hdf5 does not start",
                       path, reads ? "truncated or damaged" : "cannot write");
    return !bytes[got->size] || vx_fail(err, code, "%s: %s", path, bytes + got->size);
}

/* From the file `path` to variables, or from `variables`, if that is not negative, to a file's
 * bytes. */
static bool convert(const char *path, int variables, answer *got, voxcl_error *err) {
    if (!VOXCL_WITH_HDF5)
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED, "%s: this voxcl was built without HDF5", path);
    const bool reads = variables < 0;
    const int output =
        !reads || access(path, R_OK) == 0 ? memfd_create("voxcl-hdf5", MFD_CLOEXEC) : -1;
    if (output < 0)
        return vx_fail_errno(err, path, reads ? "read" : "write");
    const bool done =
        run_program(path, variables, output, err) && take_answer(output, path, reads, got, err);
    close(output);
    return done;
}

static void release(answer *got) {
    if (got->bytes)
        munmap(got->bytes, got->size + VX_HDF5_VERDICT_BYTES);
}

voxcl_transform *vx_hdf5_read(const char *path, voxcl_error *err) {
    answer got = {0};
    voxcl_transform *transform =
        convert(path, -1, &got, err) ? vx_matlab_parse(got.bytes, got.size, path, err) : NULL;
    release(&got);
    return transform;
}

bool vx_hdf5_write(int variables, const char *path, voxcl_error *err) {
    answer got = {0};
    const bool saved =
        convert(path, variables, &got, err) && vx_file_save(path, got.bytes, got.size, err);
    release(&got);
    return saved;
}
