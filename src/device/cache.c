/* Program binaries on disk. An entry is a checksum of the rest, the key with its NUL, and the
 * binary. Holding the whole key makes a clash of file names harmless, and the checksum comes first
 * because a damaged binary can crash the driver. */
#include <dirent.h>
#include <fcntl.h>
#include <isa-l/crc64.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "device/program_parts.h"

enum {
    CACHE_BYTES = 128 << 20,
    CHECKSUM_BYTES = sizeof(uint64_t)
};

static const char ending[] = ".program";

static uint64_t checksum(const void *data, size_t size) {
    return crc64_ecma_refl(0, data, size);
}

static bool entry_path(const char *key, char path[PATH_MAX]) {
    char name[64];
    vx_format(name, sizeof name, "voxcl/%016llx%s", (unsigned long long)checksum(key, strlen(key)),
              ending);
    return vx_user_path(path, "XDG_CACHE_HOME", ".cache", name);
}

unsigned char *vx_cache_load(const char *key, size_t *size) {
    char path[PATH_MAX];
    voxcl_error ignored = {0};
    size_t bytes = 0;
    char *entry = entry_path(key, path) ? vx_file_load(path, CACHE_BYTES, &bytes, &ignored) : NULL;
    const size_t binary_at = CHECKSUM_BYTES + strlen(key) + 1;
    uint64_t sum = 0;
    if (entry && bytes > binary_at)
        sum = checksum(entry + CHECKSUM_BYTES, bytes - CHECKSUM_BYTES);
    if (!entry || bytes <= binary_at || memcmp(entry, &sum, sizeof sum) != 0 ||
        strcmp(entry + CHECKSUM_BYTES, key) != 0) {
        free(entry);
        return NULL;
    }
    /* Marks it as recently used. */
    utimensat(AT_FDCWD, path, NULL, 0);
    *size = bytes - binary_at;
    return memmove(entry, entry + binary_at, *size);
}

/* Removes the least recently used entry if the folder is over its limit. */
static bool evict_one(DIR *folder) {
    char oldest[NAME_MAX + 1] = "";
    time_t oldest_time = 0;
    off_t total = 0;
    rewinddir(folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (!(vx_ends_with(entry->d_name, ending) || vx_ends_with(entry->d_name, ".part")) ||
            fstatat(dirfd(folder), entry->d_name, &status, 0) != 0)
            continue;
        total += status.st_size;
        if (!oldest[0] || status.st_mtime < oldest_time) {
            vx_format(oldest, sizeof oldest, "%s", entry->d_name);
            oldest_time = status.st_mtime;
        }
    }
    return total > CACHE_BYTES && unlinkat(dirfd(folder), oldest, 0) == 0;
}

void vx_cache_store(const char *key, const unsigned char *binary, size_t size) {
    char path[PATH_MAX], parent[PATH_MAX];
    if (!entry_path(key, path))
        return;
    const char *folder_name = dirname(memcpy(parent, path, sizeof parent));
    const size_t key_bytes = strlen(key) + 1, bytes = CHECKSUM_BYTES + key_bytes + size;
    char *entry = vx_make_folder(folder_name) ? malloc(bytes) : NULL;
    if (!entry)
        return;
    memcpy(entry + CHECKSUM_BYTES, key, key_bytes);
    memcpy(entry + CHECKSUM_BYTES + key_bytes, binary, size);
    const uint64_t sum = checksum(entry + CHECKSUM_BYTES, bytes - CHECKSUM_BYTES);
    memcpy(entry, &sum, sizeof sum);
    voxcl_error ignored = {0};
    vx_file_save(path, entry, bytes, &ignored);
    free(entry);
    DIR *folder = opendir(folder_name);
    if (!folder)
        return;
    while (evict_one(folder))
        continue;
    closedir(folder);
}
