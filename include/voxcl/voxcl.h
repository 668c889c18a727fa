/* All of voxcl that needs no OpenCL or OpenGL headers. */
#ifndef VOXCL_H
#define VOXCL_H

#include "voxcl/base.h"
#include "voxcl/colour.h"
#include "voxcl/context.h"
#include "voxcl/device.h"
#include "voxcl/grid.h"
#include "voxcl/image.h"
#include "voxcl/io.h"
#include "voxcl/kernel.h"
#include "voxcl/operation.h"
#include "voxcl/pixel.h"
#include "voxcl/points.h"
#include "voxcl/preview.h"
#include "voxcl/region.h"
#include "voxcl/resample.h"
#include "voxcl/storage.h"
#include "voxcl/transform.h"
#include "voxcl/warp.h"

#endif
