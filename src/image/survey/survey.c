/* The two stages of a survey, for a whole image and for one in pieces. */
#include "image/survey/survey.h"

#include "base/sizes.h"

vx_survey_args vx_survey_args_of(const voxcl_image_desc *desc, bool sampled) {
    const int64_t *size = desc->grid.size;
    return (vx_survey_args){{size[0], size[1], size[2]}, desc->frames, desc->components, sampled};
}

void vx_tally_merge(vx_tally *tally, const vx_tally *other) {
    for (size_t n = 0; n < VX_COUNT(tally->counts); n++)
        tally->counts[n] += other->counts[n];
    for (size_t w = 0; w < VX_COUNT(tally->bitmaps); w++)
        tally->bitmaps[w] |= other->bitmaps[w];
}

int64_t vx_sampled_span_in(vx_survey_args image, int32_t number, const voxcl_box *box,
                           int64_t start[4]) {
    vx_sampled_span(image, number, start);
    const int64_t end =
        VX_MIN(start[0] + VX_SPAN, box ? box->start[0] + box->size[0] : image.size[0]);
    if (!box)
        return end - start[0];
    for (int a = 1; a < 3; a++)
        if (start[a] < box->start[a] || start[a] >= box->start[a] + box->size[a])
            return 0;
    start[0] = VX_MAX(start[0], box->start[0]);
    return start[3] == box->frame ? VX_MAX(end - start[0], 0) : 0;
}

static bool is_picture(const voxcl_image_desc *desc) {
    return desc->colour != VOXCL_COLOUR_NONE && desc->colour != VOXCL_COLOUR_GREY;
}

static bool is_worth_sampling(const voxcl_image_desc *desc) {
    return vx_volume(desc->grid.size) * desc->frames > (int64_t)2 * VX_SAMPLED_SPANS * VX_SPAN;
}

static bool is_settled_by_sample(const voxcl_survey *survey, const voxcl_image_desc *desc) {
    return is_worth_sampling(desc) && vx_tally_is_decisive(&survey->sample, desc);
}

voxcl_content voxcl_survey_content(const voxcl_survey *survey, const voxcl_image_desc *whole) {
    if (is_picture(whole))
        return VOXCL_CONTENT_OTHER;
    return vx_tally_verdict(is_settled_by_sample(survey, whole) ? &survey->sample : &survey->all,
                            whole);
}

static bool tally_image(vx_tally *tally, voxcl_context *ctx, voxcl_image *image, bool sampled,
                        voxcl_error *err) {
    const voxcl_image_desc *desc = voxcl_image_describe(image);
    if (ctx && !voxcl_image_is_valid_in(image, VOXCL_HOST) &&
        (desc->type != VOXCL_FLOAT64 || vx_traits(ctx)->float64))
        return vx_tally_on_device(tally, ctx, image, sampled, err);
    voxcl_pixels pixels;
    if (!vx_image_host(image, VOXCL_READ, &pixels, err))
        return false;
    vx_tally_on_host(tally, desc, NULL, &pixels, sampled);
    return true;
}

bool vx_survey(voxcl_context *ctx, voxcl_image *image, voxcl_content *content, voxcl_error *err) {
    const voxcl_image_desc *desc = voxcl_image_describe(image);
    voxcl_survey survey = {0};
    if (!is_picture(desc) &&
        ((is_worth_sampling(desc) && !tally_image(&survey.sample, ctx, image, true, err)) ||
         (!is_settled_by_sample(&survey, desc) &&
          !tally_image(&survey.all, ctx, image, false, err))))
        return false;
    *content = voxcl_survey_content(&survey, desc);
    return true;
}

size_t voxcl_survey_size(void) {
    return sizeof(voxcl_survey);
}

static bool is_sampling(const voxcl_survey *survey, const voxcl_image_desc *whole) {
    const int64_t sampled = VX_SAMPLED_SPANS * VX_MIN(whole->grid.size[0], VX_SPAN);
    return is_worth_sampling(whole) &&
           vx_tally_values(&survey->sample) < (uint64_t)(sampled * whole->components);
}

bool voxcl_survey_needs(const voxcl_survey *survey, const voxcl_image_desc *whole,
                        const voxcl_box *box) {
    if (is_picture(whole) || survey->past_sample)
        return false;
    if (!is_sampling(survey, whole))
        return !is_settled_by_sample(survey, whole);
    const vx_survey_args image = vx_survey_args_of(whole, true);
    int64_t start[4];
    for (int32_t span = 0; span < VX_SAMPLED_SPANS; span++)
        if (vx_sampled_span_in(image, span, box, start))
            return true;
    return false;
}

bool voxcl_survey_add(voxcl_survey *survey, const voxcl_image_desc *whole, const voxcl_box *box,
                      voxcl_image *piece, voxcl_error *err) {
    VX_ENTER(err, false);
    if (!vx_given(survey, err) || !vx_given(whole, err) || !vx_given(box, err) ||
        !vx_given(piece, err) || !vx_box_check(whole, box, err))
        return false;
    voxcl_box held = *box;
    for (int a = 0; a < 3; a++)
        held.size[a] = VX_MIN(box->size[a] + 2, whole->grid.size[a] - box->start[a]);
    voxcl_pixels pixels;
    if (!vx_piece_check(whole, &held, voxcl_image_describe(piece), err) ||
        !vx_image_host(piece, VOXCL_READ, &pixels, err))
        return false;
    survey->past_sample = !is_sampling(survey, whole);
    vx_tally_on_host(survey->past_sample ? &survey->all : &survey->sample, whole, box, &pixels,
                     !survey->past_sample);
    return true;
}

void voxcl_survey_merge(voxcl_survey *survey, const voxcl_survey *other) {
    if (!other->past_sample)
        vx_tally_merge(&survey->sample, &other->sample);
    survey->past_sample |= other->past_sample;
    vx_tally_merge(&survey->all, &other->all);
}
