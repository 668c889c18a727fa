/* Compares two images on one level of the fixed one's pyramid. All of this does nothing once `err`
 * is set. */
#ifndef VX_MATCHER_H
#define VX_MATCHER_H

#include "ops/register/levels.h"

typedef enum vx_features {
    VX_NO_FEATURES,
    VX_LOCAL_CONTRAST,
    VX_SELF_SIMILARITY
} vx_features;

/* What is minimised: the squared differences of features, less mutual information, by these
 * weights. */
typedef struct vx_cost {
    vx_features features;
    float structure, information;
} vx_cost;

/* Start it with the two pyramids and `finest`. */
typedef struct vx_matcher {
    const vx_levels *fixed, *moving;
    int finest; /* of the fixed image's levels, the first that may be entered */
    const vx_level *level;
    vx_cost cost;
    vx_planes_layout voxels, nodes;
    vx_buffer *values[2], *features[2]; /* the fixed image's, and the warped one's */
    vx_buffer *cells;
    vx_buffer *histogram, *table, *rows, *moments;
    double done, total; /* for the progress, in voxels that were compared */
} vx_matcher;

bool vx_matcher_open(vx_matcher *matcher, voxcl_error *err);
void vx_matcher_close(vx_matcher *matcher);

void vx_matcher_enter(vx_matcher *matcher, int level, vx_cost cost, voxcl_error *err);

/* Fills the second of `values` and of `features`, with the moving image's own weights. */
void vx_matcher_describe_moving(vx_matcher *matcher, const vx_affine *pose, voxcl_error *err);

/* Fills `cells`, for the transform x -> pose(x + field(x)). `field` may be NULL. */
void vx_matcher_compare(vx_matcher *matcher, const vx_affine *pose, const vx_buffer *field,
                        voxcl_error *err);

/* Of each plane of the cells: sums weighted by the products of two of x, y, z and 1, where
 * positions are millimetres along the level's axes from the middle of the cells. */
typedef struct vx_moments {
    double of[VX_CELL_PLANES][4][4];
} vx_moments;

bool vx_matcher_sum(vx_matcher *matcher, vx_moments *moments, voxcl_error *err);

typedef struct vx_match {
    double similarity; /* NaN with no overlap */
    double overlap;    /* of the smaller image */
} vx_match;

vx_match vx_match_of(const vx_matcher *matcher, const vx_moments *moments);

/* Compares and sums. */
vx_match vx_matcher_score(vx_matcher *matcher, const vx_affine *pose, const vx_buffer *field,
                          voxcl_error *err);

/* From a node's index to space. */
vx_affine vx_nodes_to_space(const vx_level *level);

/* From an index of one level to one of another, through a pose. */
void vx_index_map(const vx_level *from, const vx_affine *pose, const vx_level *to, float map[3][4]);

#endif
