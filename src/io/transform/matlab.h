/* A variable of a MATLAB version 4 file is this header, a name with its NUL, and the numbers. */
#ifndef VX_MATLAB_H
#define VX_MATLAB_H

#include <stdint.h>

enum {
    VX_MATLAB_DOUBLE = 0,
    VX_MATLAB_FLOAT = 10,
    VX_MATLAB_LONGEST_NAME = 256
};

typedef struct vx_matlab_header {
    uint32_t type, rows, columns, is_complex, name_bytes;
} vx_matlab_header;

/* voxcl-hdf5 turns a file into such variables, or those into a file. It prints the result, and then
 * a verdict: zeros, or why it failed. */
enum {
    VX_HDF5_VERDICT_BYTES = 128,
    VX_HDF5_MOST_NUMBERS = 1 << 30
};

/* The verdict's last bytes, which show that the program came to its end. */
#define VX_HDF5_SIGNATURE "voxcl-hdf5 1"

#endif
