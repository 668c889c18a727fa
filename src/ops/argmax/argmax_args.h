/* Kernel arguments. The host and the kernel both compile this header. */
#ifndef VX_ARGMAX_ARGS_H
#define VX_ARGMAX_ARGS_H

/* The classes that one launch compares. */
typedef struct vx_classes {
    int64_t stride; /* between their scores, in values */
    int32_t first, count;
} vx_classes;

#endif
