/* Starts voxcl-dicom, and talks to it. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/dicom/dicom.h"
#include "io/helpers.h"

#define CRASHED "truncated or damaged: GDCM gave up on it"

/* Returns 0 or an errno. */
static int spawn(char *program, int socket, pid_t *process) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    /* Ctrl-C is for the host program, and the timer's signal must end a decoder that loops. */
    sigset_t blocked, reset;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    sigfillset(&reset);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setsigdefault(&attributes, &reset);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    const int problem =
        posix_spawn(process, program, &files, &attributes, (char *[]){program, NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return problem;
}

void vx_decoder_stop(vx_decoder *decoder) {
    if (!decoder->process)
        return;
    /* Unlike close, this reaches the decoder even if a fork holds a copy of the socket. */
    shutdown(decoder->socket, SHUT_RDWR);
    close(decoder->socket);
    TEMP_FAILURE_RETRY(waitpid(decoder->process, NULL, 0));
    decoder->process = 0;
}

bool vx_decoder_transfer(vx_decoder *decoder, void *data, size_t bytes, bool sending) {
    for (char *next = data, *end = next + bytes; next < end;) {
        const size_t left = (size_t)(end - next);
        const ssize_t done =
            TEMP_FAILURE_RETRY(sending ? send(decoder->socket, next, left, MSG_NOSIGNAL)
                                       : recv(decoder->socket, next, left, MSG_WAITALL));
        if (done <= 0) {
            vx_decoder_stop(decoder);
            return false;
        }
        next += done;
    }
    return true;
}

static bool start(vx_decoder *decoder, const char *path, voxcl_error *err) {
    if (!VOXCL_WITH_DICOM)
        return vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                       "%s: this voxcl was built without GDCM, which DICOM needs", path);
    char program[PATH_MAX], greeting[sizeof VX_DICOM_GREETING];
    int ends[2];
    vx_helper_path("voxcl-dicom", program);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return vx_fail_errno(err, program, "start");
    const int problem = spawn(program, ends[1], &decoder->process);
    close(ends[1]);
    decoder->socket = ends[0];
    if (problem) {
        close(ends[0]);
        decoder->process = 0;
        errno = problem;
        vx_fail_errno(err, program, "start the DICOM decoder, which belongs beside libvoxcl");
        return vx_error_prefix(err, path);
    }
    if (vx_decoder_transfer(decoder, greeting, sizeof greeting, false) &&
        memcmp(greeting, VX_DICOM_GREETING, sizeof greeting) == 0)
        return true;
    vx_decoder_stop(decoder);
    return vx_fail(err, VOXCL_ERROR_UNSUPPORTED,
                   "%s: %s does not start: GDCM's libraries are missing, or it is from another "
                   "version of voxcl",
                   path, program);
}

bool vx_decoder_request(vx_decoder *decoder, const char *path, int32_t picture, voxcl_error *err) {
    if (!decoder->process && !start(decoder, path, err))
        return false;
    vx_dicom_request request = {.picture = picture};
    vx_format(request.path, sizeof request.path, "%s", path);
    return vx_decoder_transfer(decoder, &request, sizeof request, true) ||
           vx_fail(err, VOXCL_ERROR_FORMAT, "%s: " CRASHED, path);
}

bool vx_decoder_describe(vx_decoder *decoder, vx_dicom_entry *entry, voxcl_error *err) {
    if (!vx_decoder_request(decoder, entry->path, VX_DICOM_DESCRIBE, err))
        return false;
    vx_dicom_file *file = &entry->file;
    if (vx_decoder_transfer(decoder, file, sizeof *file, false)) {
        const size_t bytes = vx_dicom_slice_count(file) * sizeof *entry->slices;
        const size_t table_bytes = (size_t)file->table_size * sizeof *entry->table;
        entry->slices = vx_allocate(bytes, err);
        entry->table = table_bytes ? vx_allocate(table_bytes, err) : NULL;
        if (err->code != VOXCL_OK)
            return false;
        if (vx_decoder_transfer(decoder, entry->slices, bytes, false) &&
            (!table_bytes || vx_decoder_transfer(decoder, entry->table, table_bytes, false)))
            return true;
    }
    *file = (vx_dicom_file){.status = {VOXCL_ERROR_FORMAT, CRASHED}};
    return true;
}

bool vx_decoder_decode(vx_decoder *decoder, const char *path, int32_t picture, void *pixels,
                       size_t bytes, int32_t *bits, voxcl_error *err) {
    if (!vx_decoder_request(decoder, path, picture, err))
        return false;
    vx_dicom_picture header;
    if (vx_decoder_transfer(decoder, &header, sizeof header, false)) {
        if (header.status.code != VOXCL_OK)
            return vx_fail(err, header.status.code, "%s: %s", path, header.status.message);
        *bits = header.bits;
        if (header.bytes == bytes && vx_decoder_transfer(decoder, pixels, bytes, false))
            return true;
    }
    vx_decoder_stop(decoder);
    return vx_fail(err, VOXCL_ERROR_FORMAT, "%s: " CRASHED, path);
}
