/* A file for each slice: a CT, MR or PET image, or a secondary capture (PS3.3 A.3, A.4, A.21, A.8).
 */
#include <cmath>

#include "encode.h"

static void add_mr(DataSet &set, Result &result, const DataSet &from) {
    put(set, 0x00080008, "DERIVED\\SECONDARY\\OTHER");
    put(set, 0x00180020, "RM"); /* research mode, which asks for no further timing */
    put(set, 0x00180021, "NONE");
    put(set, 0x00180022);
    /* Acquisition type, repetition and echo times, and echo train length. */
    for (const uint32_t tag : {0x00180023U, 0x00180080U, 0x00180081U, 0x00180091U})
        copy(set, result, from, tag, "");
    copy(set, result, from, 0x00180087); /* field strength */
}

/* All that a viewer needs to find the SUV. Decay is corrected to the series' time. */
static void add_pet(DataSet &set, Result &result, const DataSet &from) {
    put(set, 0x00080008, "DERIVED\\PRIMARY");
    for (const uint32_t tag : {0x00080021U, 0x00080031U})
        copy(set, result, from, tag, text_of(set, tag).c_str());
    /* Collimator, corrections, radiopharmaceutical, and how the patient lay. */
    for (const uint32_t tag : {0x00181181U, 0x00280051U, 0x00540016U, 0x00540410U, 0x00540414U})
        copy(set, result, from, tag, "");
    put(set, 0x00541000, result.frames > 1 ? "DYNAMIC\\IMAGE" : "STATIC\\IMAGE");
    copy(set, result, from, 0x00541001, "NONE");
    if (const std::string unit = result.unit; unit == "SUVbw" || unit == "Bq/ml")
        put(set, 0x00541001, unit == "SUVbw" ? "GML" : "BQML");
    copy(set, result, from, 0x00541002, "EMISSION");
    copy(set, result, from, 0x00541102, "NONE");
    put_numbers(set, 0x00540081, {static_cast<double>(result.grid.size[2])});
    if (result.frames > 1)
        put_numbers(set, 0x00540101, {1.0 * result.frames});
}

static void add_pet_slice(DataSet &set, Result &result, const DataSet &from, double number,
                          double seconds) {
    /* The acquisition's date, time and duration. */
    for (const uint32_t tag : {0x00080022U, 0x00080032U, 0x00181242U})
        copy(set, result, from, tag, "");
    if (text_of(set, 0x00541102) != "NONE")
        copy(set, result, from, 0x00541321, "1");
    put_numbers(set, 0x00541300, {number_of(from, 0x00541300, 0) + 1000 * seconds});
    put_numbers(set, 0x00541330, {number});
}

/* Counts from the start of the source's acquisition. */
static void put_frame_time(DataSet &set, Result &result, double seconds) {
    tm start = {};
    const std::string date = text_of(result.source(), 0x00080022);
    strptime((date.empty() ? text_of(set, 0x00080023) : date).c_str(), "%Y%m%d", &start);
    strptime(text_of(result.source(), 0x00080032).c_str(), "%H%M%S", &start);
    const long long microseconds = std::llround(seconds * 1e6);
    const time_t moment = timegm(&start) + microseconds / 1000000;
    char text[32];
    strftime(text, sizeof text, "%Y%m%d", gmtime(&moment));
    put(set, 0x00080022, text);
    strftime(text, sizeof text, "%H%M%S.", gmtime(&moment));
    put(set, 0x00080032, text + std::to_string(1000000 + microseconds % 1000000).substr(1));
}

static DataSet start_series(Result &result, const std::string &kind, const DataSet &alike) {
    DataSet set = start_instance(result,
                                 kind == "CT"   ? "2"
                                 : kind == "MR" ? "4"
                                 : kind == "PT" ? "128"
                                                : "7",
                                 result.modality);
    put(set, 0x00080008, "DERIVED\\SECONDARY\\AXIAL");
    put(set, 0x00082111, "Processed with voxcl");
    copy(set, result, result.source(), 0x00200060, ""); /* laterality */
    if (kind != "PT")
        copy(set, result, result.source(), 0x00185100, ""); /* patient position */
    put_numbers(set, 0x00180050, {result.spacing[2]});
    put_numbers(set, 0x00200037, Numbers(result.axes[0], result.axes[0] + 6));
    put_numbers(set, 0x00280030, {result.spacing[1], result.spacing[0]});
    put_picture_format(set, result, result.bits, result.is_signed);
    if (kind == "CT" || kind == "PT" || result.slope != 1 || result.intercept != 0 ||
        (result.unit[0] && result.components == 1)) {
        put_numbers(set, 0x00281052, {result.intercept});
        put_numbers(set, 0x00281053, {result.slope});
        if (kind != "PT" && (kind != "CT" || result.unit[0]))
            put(set, 0x00281054, result.unit[0] ? long_string(result.unit) : "US");
    }
    if (kind == "CT") {
        copy(set, result, alike, 0x00180060, ""); /* kVp */
    } else if (kind == "MR") {
        add_mr(set, result, alike);
    } else if (kind == "PT") {
        add_pet(set, result, alike);
    } else {
        put(set, 0x00080008, "DERIVED\\SECONDARY");
        put(set, 0x00080064, "WSD");
        put(set, 0x00200020);
    }
    return set;
}

void encode_series(Result &result) {
    const std::string kind = result.is_secondary ? "" : result.modality;
    const bool is_alike = text_of(result.source(), 0x00080060) == kind;
    const DataSet none, common = start_series(result, kind, is_alike ? result.source() : none);
    const int64_t bytes =
        result.grid.size[0] * result.grid.size[1] * result.components * result.bits / 8;
    double number = 0;
    for (int32_t frame = 0; frame < result.frames; frame++)
        for (const vx_result_plane &plane : result.planes) {
            DataSet set = common;
            const size_t source = static_cast<size_t>(plane.source);
            const double seconds =
                result.times ? result.frame_times[static_cast<size_t>(frame)] : 0;
            put(set, 0x00080018, new_uid());
            put_items(set, 0x00082112, {reference_to(result, source)});
            put_numbers(set, 0x00200012, {frame + 1.0});
            put_numbers(set, 0x00200013, {++number});
            put_numbers(set, 0x00200032, Numbers(plane.position, plane.position + 3));
            if (kind == "PT")
                add_pet_slice(set, result, is_alike ? result.source(source) : none, number,
                              seconds);
            if (result.frames > 1 && kind != "PT") {
                put_numbers(set, 0x00200100, {frame + 1.0});
                put_numbers(set, 0x00200105, {1.0 * result.frames});
            }
            if (result.times)
                put_frame_time(set, result, seconds);
            send_file(result, encode_file(set, false) +
                                  encode_start(PIXEL_DATA, result.bits > 8 ? "OW" : "OB",
                                               static_cast<uint32_t>(bytes + bytes % 2)));
        }
}
