/* Builds the data sets of a result. The library appends the pixels. */
#ifndef VX_DICOM_ENCODE_H
#define VX_DICOM_ENCODE_H

#include <map>

#include "segments.h"

using Items = std::vector<DataSet>;

/* What came with the request, and what every kind of result needs. */
struct Result : vx_result {
    std::vector<vx_result_source> source_list;
    std::vector<vx_result_plane> planes;
    std::vector<vx_segment> segment_list;
    std::vector<vx_segment_part> part_list;
    std::vector<std::array<int32_t, 2>> corners;
    Numbers frame_times;
    std::map<std::string, DataSet> headers; /* of the sources, by path */
    double axes[2][3], spacing[3];
    bool transcodes; /* the source's text becomes UTF-8, to go with ours */
    FILE *out;

    const DataSet &source(size_t index = 0);
};

/* dataset.cpp. The dictionary gives each value representation. */
gdcm::VR::VRType representation_of(uint32_t tag);
void put(DataSet &set, uint32_t tag, const std::string &value = "");
void put_numbers(DataSet &set, uint32_t tag, const Numbers &values);
void put_items(DataSet &set, uint32_t tag, const Items &items);
void put_private(DataSet &set, uint32_t tag, const std::string &text);
DataSet holding(uint32_t tag, const Numbers &values);
DataSet code_item(const vx_code &code);
std::string new_uid();
std::string encode_file(const DataSet &set, bool implicit);
std::string encode_item(const DataSet &set);
/* An element with a 32-bit length, up to its value; `vr` is null for a delimiter. */
std::string encode_start(uint32_t tag, const char *vr, uint32_t length);

/* encode.cpp. Where the source lacks the tag, `otherwise` stands in unless it is null. */
void copy(DataSet &set, Result &result, const DataSet &from, uint32_t tag,
          const char *otherwise = nullptr);
DataSet start_instance(Result &result, const char *sop_class, const char *modality);
DataSet reference_to(Result &result, size_t source, bool with_frame = true);
void put_picture_format(DataSet &set, Result &result, int bits, bool is_signed);
void send_file(const Result &result, const std::string &bytes);

void encode_series(Result &result);
void encode_seg(Result &result);
void encode_structure_set(Result &result);

#endif
