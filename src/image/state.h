/* The inside of an image. Only this folder includes it. */
#ifndef VX_IMAGE_STATE_H
#define VX_IMAGE_STATE_H

#include <pthread.h>

#include "image/image.h"

#define VX_IN(place) (1U << (place))

typedef struct vx_meta_entry {
    char *key;
    char *value;
} vx_meta_entry;

struct voxcl_image {
    atomic_int references;
    voxcl_image_desc desc;
    vx_meta_entry *meta;
    size_t meta_count;

    pthread_mutex_t lock; /* guards the rest, and is taken before a context's */
    unsigned valid;       /* VX_IN() of each valid place; 0 for a blank image, which is all zeros */
    voxcl_pixels host;
    void (*release_host)(void *user);
    void *host_user;
    vx_buffer *buffer;
    int read_maps;
    bool write_mapped;
    bool writes_back; /* unmapping sends `mapped_box` to the device's copy */
    voxcl_box mapped_box;
};

/* The image's lock is held for these. */
bool vx_acquire_host(voxcl_image *image, voxcl_access access, voxcl_error *err);
bool vx_acquire_buffer(voxcl_context *ctx, voxcl_image *image, voxcl_access access,
                       voxcl_error *err);
bool vx_allocate_host(voxcl_image *image, voxcl_error *err);
bool vx_maps_allow_device(const voxcl_image *image, voxcl_access access, voxcl_error *err);

/* Whether a device holds valid pixels in memory of its own, so that moving a box alone pays. */
bool vx_has_device_copy(const voxcl_image *image);

/* Move a box between that copy and host memory, where `layout` gives its first pixel. */
bool vx_download_box(voxcl_image *image, const voxcl_box *box, void *host, const vx_layout *layout,
                     voxcl_error *err);
bool vx_upload_box(voxcl_image *image, const voxcl_box *box, const void *host,
                   const vx_layout *layout, voxcl_error *err);

void vx_drop_device_copies(voxcl_image *image);
void vx_meta_clear(voxcl_image *image);
bool vx_meta_inherit(voxcl_image *image, const voxcl_image *source, voxcl_error *err);

#endif
