/* A binary SEG (PS3.3 A.51), and a structure set (A.19). */
#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include "encode.h"

constexpr vx_code TISSUE = {"SCT", "85756007", "Tissue"};

static bool is_whole(const vx_code &code) {
    return code.scheme[0] && code.value[0] && code.meaning[0];
}

static DataSet modified_code(const vx_code *code, uint32_t modifier_tag) {
    DataSet set = code_item(code[0]);
    if (is_whole(code[1]))
        put_items(set, modifier_tag, {code_item(code[1])});
    return set;
}

static void put_name(DataSet &set, uint32_t tag, const vx_segment &segment) {
    put(set, tag, long_string(segment.name));
    if (long_string(segment.name) != segment.name)
        put_private(set, PRIVATE_NAME, to_utf8(segment.name, "ISO_IR 192"));
    if (segment.label != segment.number || segment.layer)
        put_private(set, PRIVATE_LABEL,
                    std::to_string(segment.label) + " " + std::to_string(segment.layer));
}

/* A label map seldom says how it was made. */
static std::string algorithm_type_of(const vx_segment &segment, const char *unknown) {
    const std::string type = segment.algorithm_type;
    return type == "MANUAL" || type == "AUTOMATIC" || type == "SEMIAUTOMATIC" ? type : unknown;
}

static void record_grid(DataSet &set, const voxcl_grid &grid) {
    std::ostringstream text;
    text.precision(17);
    text << grid.size[0] << ' ' << grid.size[1] << ' ' << grid.size[2];
    for (int n = 0; n < 12; n++)
        text << ' ' << grid.index_to_world[n / 4][n % 4];
    put_private(set, PRIVATE_GRID, text.str());
}

/* One for each file of the source. */
static Items source_instances(Result &result) {
    Items items;
    std::set<std::string> seen;
    for (size_t s = 0; s < result.source_list.size(); s++)
        if (seen.insert(result.source_list[s].path).second)
            items.push_back(reference_to(result, s, false));
    return items;
}

static DataSet describe_segment(const vx_segment &segment) {
    DataSet set = holding(0x00620004, {1.0 * segment.number});
    put_name(set, 0x00620005, segment);
    put(set, 0x00620008, algorithm_type_of(segment, "SEMIAUTOMATIC"));
    if (text_of(set, 0x00620008) != "MANUAL")
        put(set, 0x00620009, segment.algorithm[0] ? long_string(segment.algorithm) : "voxcl");
    const Lab lab = lab_of(segment.colour);
    put_numbers(set, 0x0062000d, Numbers(lab.begin(), lab.end()));
    const vx_code *codes = segment.codes;
    put_items(set, 0x00620003, {code_item(is_whole(codes[0]) ? codes[0] : TISSUE)});
    put_items(set, 0x0062000f,
              {is_whole(codes[1]) ? modified_code(codes + 1, 0x00620011) : code_item(TISSUE)});
    if (is_whole(codes[3]))
        put_items(set, 0x00082218, {modified_code(codes + 3, 0x00082220)});
    return set;
}

/* Frames go by position, and then by segment. */
static void put_dimensions(DataSet &set) {
    DataSet organisation;
    put(organisation, 0x00209164, new_uid());
    Items indices(2, organisation);
    put_numbers(indices[0], 0x00209165, {0x0020, 0x0032});
    put_numbers(indices[0], 0x00209167, {0x0020, 0x9113});
    put_numbers(indices[1], 0x00209165, {0x0062, 0x000b});
    put_numbers(indices[1], 0x00209167, {0x0062, 0x000a});
    put_items(set, 0x00209221, {organisation});
    put_items(set, 0x00209222, indices);
}

static DataSet shared_groups(const Result &result) {
    DataSet set, measures = holding(0x00280030, {result.spacing[1], result.spacing[0]});
    put_numbers(measures, 0x00180050, {result.spacing[2]});
    put_numbers(measures, 0x00180088, {result.spacing[2]});
    put_items(set, 0x00289110, {measures});
    put_items(set, 0x00209116, {holding(0x00200037, Numbers(result.axes[0], result.axes[0] + 6))});
    return set;
}

static DataSet plane_groups(Result &result, const vx_result_plane &plane) {
    DataSet set;
    put_items(set, 0x00209113, {holding(0x00200032, Numbers(plane.position, plane.position + 3))});
    if (!result.on_source_grid)
        return set;
    DataSet source = reference_to(result, static_cast<size_t>(plane.source)), derivation;
    put(source, 0x0028135a, "YES"); /* spatial locations are preserved */
    put_items(source, 0x0040a170,
              {code_item({"DCM", "121322", "Source image for image processing operation"})});
    put_items(derivation, 0x00082112, {source});
    put_items(derivation, 0x00089215, {code_item({"DCM", "113076", "Segmentation"})});
    put_items(set, 0x00089124, plane.coincides ? Items{derivation} : Items{});
    return set;
}

/* One frame at a time, since GDCM takes kilobytes to hold each. */
static void append_frame_groups(std::string &bytes, Result &result) {
    bytes += encode_start(0x52009230, "SQ", UINT32_MAX);
    DataSet set;
    int32_t plane = -1;
    double positions = 0;
    for (const vx_segment_part &part : result.part_list) {
        if (part.plane != plane) {
            plane = part.plane;
            set = plane_groups(result, result.planes[static_cast<size_t>(plane)]);
            positions++;
        }
        put_items(set, 0x00209111, {holding(0x00209157, {positions, part.segment + 1.0})});
        put_items(set, 0x0062000a, {holding(0x0062000b, {part.segment + 1.0})});
        bytes += encode_item(set);
    }
    bytes += encode_start(0xfffee0dd, nullptr, 0);
}

void encode_seg(Result &result) {
    DataSet set = start_instance(result, "66.4", "SEG"), series;
    put(set, 0x00080008, "DERIVED\\PRIMARY");
    put(series, 0x0020000e, text_of(result.source(), 0x0020000e));
    put_items(series, 0x0008114a, source_instances(result));
    put_items(set, 0x00081115, {series});
    put_items(set, 0x00082112, source_instances(result));
    put_dimensions(set);
    put_picture_format(set, result, 1, false);
    put_numbers(set, 0x00280008, {1.0 * result.parts});
    put(set, 0x00620001, "BINARY");
    Items segments;
    bool has_layers = false;
    for (const vx_segment &segment : result.segment_list) {
        segments.push_back(describe_segment(segment));
        has_layers |= segment.layer > 0;
    }
    put_items(set, 0x00620002, segments);
    put(set, 0x00620013, has_layers ? "UNDEFINED" : "NO"); /* whether they overlap */
    put(set, 0x00700080, "SEGMENTATION");
    put(set, 0x00700081, long_string(result.description));
    put(set, 0x00700084);
    record_grid(set, result.grid);
    put_items(set, 0x52009229, {shared_groups(result)});
    std::string bytes = encode_file(set, false);
    append_frame_groups(bytes, result);
    const int64_t bits = result.grid.size[0] * result.grid.size[1] * result.parts;
    send_file(result,
              bytes += encode_start(PIXEL_DATA, "OB", static_cast<uint32_t>((bits + 15) / 16 * 2)));
}

static DataSet describe_contour(Result &result, const vx_segment_part &part, size_t first) {
    const vx_result_plane &plane = result.planes[static_cast<size_t>(part.plane)];
    const auto &m = result.grid.index_to_world;
    /* More digits than a thousandth of a pixel needs would only lengthen the file. */
    const double scale = std::pow(
        10, 4 - std::floor(std::log10(*std::min_element(result.spacing, result.spacing + 3))));
    Numbers points;
    for (size_t p = first; p < first + static_cast<size_t>(part.points); p++)
        for (int r = 0; r < 3; r++)
            points.push_back(
                std::round(scale * (plane.position[r] + m[r][0] * (result.corners[p][0] - 0.5) +
                                    m[r][1] * (result.corners[p][1] - 0.5))) /
                scale);
    DataSet set = holding(0x30060050, points);
    if (plane.coincides)
        put_items(set, 0x30060016, {reference_to(result, static_cast<size_t>(plane.source))});
    put(set, 0x30060042, "CLOSED_PLANAR");
    put_numbers(set, 0x30060046, {1.0 * part.points});
    return set;
}

static DataSet referenced_frame(Result &result, const DataSet &own) {
    DataSet frame, study, series;
    put(series, 0x0020000e, text_of(result.source(), 0x0020000e));
    put_items(series, 0x30060016, source_instances(result));
    put(study, 0x00081150, "1.2.840.10008.3.1.2.3.1"); /* the class that stands for a study */
    put(study, 0x00081155, text_of(own, 0x0020000d));
    put_items(study, 0x30060014, {series});
    put(frame, 0x00200052, text_of(own, 0x00200052));
    put_items(frame, 0x30060012, {study});
    return frame;
}

static DataSet observe(const vx_segment &segment) {
    DataSet set = holding(0x30060082, {1.0 * segment.number});
    put_numbers(set, 0x30060084, {1.0 * segment.number});
    const std::string type = segment.roi_type;
    const bool is_code = type.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == std::string::npos;
    put(set, 0x300600a4, is_code ? type : "");
    put(set, 0x300600a6);
    if (is_whole(segment.codes[0]))
        put_items(set, 0x00620003, {code_item(segment.codes[0])});
    if (is_whole(segment.codes[1]))
        put_items(set, 0x30060086, {modified_code(segment.codes + 1, 0x00620011)});
    return set;
}

void encode_structure_set(Result &result) {
    DataSet set = start_instance(result, "481.3", "RTSTRUCT");
    std::vector<Items> contours(result.segment_list.size());
    size_t first = 0;
    for (const vx_segment_part &part : result.part_list) {
        contours[static_cast<size_t>(part.segment)].push_back(
            describe_contour(result, part, first));
        first += static_cast<size_t>(part.points);
    }
    Items rois, outlines, observations;
    for (const vx_segment &segment : result.segment_list) {
        DataSet roi = holding(0x30060022, {1.0 * segment.number});
        put(roi, 0x30060024, text_of(set, 0x00200052));
        put_name(roi, 0x30060026, segment);
        put(roi, 0x30060036, algorithm_type_of(segment, ""));
        DataSet outline = holding(0x3006002a, Numbers(segment.colour, segment.colour + 3));
        if (const Items own = std::move(contours[rois.size()]); !own.empty())
            put_items(outline, 0x30060040, own);
        put_numbers(outline, 0x30060084, {1.0 * segment.number});
        rois.push_back(roi);
        outlines.push_back(outline);
        observations.push_back(observe(segment));
    }
    put(set, 0x00081070); /* operator */
    record_grid(set, result.grid);
    put(set, 0x30060002, long_string(result.description, 16));
    put_items(set, 0x30060010, {referenced_frame(result, set)});
    put_items(set, 0x30060020, rois);
    put_items(set, 0x30060039, outlines);
    put_items(set, 0x30060080, observations);
    put(set, 0x300e0002, "UNAPPROVED");
    /* With explicit VR, a contour's text could not pass 64 KiB. */
    send_file(result, encode_file(set, true));
}
