/* The modules that all results have. This is the only place where identity is copied. */
#include "encode.h"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <filesystem>

using gdcm::VR;

const DataSet &Result::source(size_t index) {
    const char *path = source_list[index].path;
    if (!headers.count(path)) {
        limit_work(std::filesystem::file_size(path));
        std::string syntax;
        const std::unique_ptr<std::istream> stream = open_stream(path, syntax);
        gdcm::Reader reader;
        reader.SetStream(*stream);
        /* The functional groups are large, and nothing is copied from them. */
        require(reader.ReadUpToTag(Tag(0x52000000)), "its series changed while it was read");
        DataSet &kept = headers[path];
        for (const gdcm::DataElement &element : reader.GetFile().GetDataSet().GetDES())
            if (element.GetTag().IsPublic() && element.GetTag().GetGroup() < 0x5200)
                kept.Insert(element);
        /* Careless anonymisers empty the UIDs that a reference needs. */
        const DataSet &meta = reader.GetFile().GetHeader();
        for (const auto &[tag, twin] : {std::pair{0x00080016U, 0x00020002U},
                                        {0x00080018U, 0x00020003U},
                                        {0x0020000eU, 0x0020000eU}})
            if (text_of(kept, tag).empty())
                put(kept, tag, text_of(meta, twin).empty() ? new_uid() : text_of(meta, twin));
    }
    return headers[path];
}

void copy(DataSet &set, Result &result, const DataSet &from, uint32_t tag, const char *otherwise) {
    const VR::VRType vr =
        Tag(tag).IsPublic() && tag & 0xffff ? representation_of(tag) : VR::INVALID;
    const std::string value = bytes_of(from, tag);
    if (vr == VR::INVALID || VR(vr).IsDual())
        return;
    if (!from.FindDataElement(Tag(tag)) || (vr != VR::SQ && value.empty() && otherwise)) {
        if (otherwise)
            put(set, tag, otherwise);
    } else if (vr == VR::SQ) {
        Items items;
        for (const DataSet &item : items_of(from, tag)) {
            items.emplace_back();
            for (const gdcm::DataElement &element : item.GetDES())
                copy(items.back(), result, item, element.GetTag().GetElementTag(), "");
        }
        if (!items.empty() || otherwise)
            put_items(set, tag, items);
    } else if (result.transcodes && vr & (VR::SH | VR::LO | VR::ST | VR::LT | VR::UT | VR::PN)) {
        put(set, tag, to_utf8(text_of(from, tag), text_of(result.source(), 0x00080005)));
    } else {
        put(set, tag, value);
    }
}

static void copy_identity(DataSet &set, Result &result) {
    const DataSet &from = result.source();
    if (result.transcodes)
        put(set, 0x00080005, "ISO_IR 192");
    else if (!text_of(from, 0x00080005).empty())
        copy(set, result, from, 0x00080005);
    /* The patient, and the clinical trial's subject and study. */
    for (const gdcm::DataElement &element : from.GetDES())
        if (const uint32_t tag = element.GetTag().GetElementTag();
            tag >= 0x00100010 && tag <= 0x00120064)
            copy(set, result, from, tag);
    /* Type 2: name, ID, birth and sex; the study's date, time, accession, physician and ID. */
    for (const uint32_t tag : {0x00100010U, 0x00100020U, 0x00100030U, 0x00100040U, 0x00080020U,
                               0x00080030U, 0x00080050U, 0x00080090U, 0x00200010U, 0x00201040U})
        copy(set, result, from, tag, "");
    /* The accession's issuer, and the study's description and procedure. */
    for (const uint32_t tag : {0x00080051U, 0x00081030U, 0x00081032U})
        copy(set, result, from, tag);
    for (const uint32_t tag : {0x0020000dU, 0x00200052U})
        copy(set, result, from, tag, new_uid().c_str());
}

DataSet start_instance(Result &result, const char *sop_class, const char *modality) {
    DataSet set;
    copy_identity(set, result);
    char date[16], time_of_day[16];
    const time_t now = time(nullptr);
    strftime(date, sizeof date, "%Y%m%d", localtime(&now));
    strftime(time_of_day, sizeof time_of_day, "%H%M%S", localtime(&now));
    /* Of the instance's creation, the series, and the content or structure set. */
    const bool has_pixels = result.kind != VX_DICOM_RTSTRUCT;
    for (const uint32_t tag : {0x00080012U, 0x00080021U, has_pixels ? 0x00080023U : 0x30060008U})
        put(set, tag, date);
    for (const uint32_t tag : {0x00080013U, 0x00080031U, has_pixels ? 0x00080033U : 0x30060009U})
        put(set, tag, time_of_day);
    put(set, 0x00080016, std::string("1.2.840.10008.5.1.4.1.1.") + sop_class);
    put(set, 0x00080018, new_uid());
    put(set, 0x00080060, modality);
    put(set, 0x0020000e, new_uid());
    put_numbers(
        set, 0x00200011,
        {1000.0 * (1 + result.kind) + std::abs(integer_of(result.source(), 0x00200011) % 1000)});
    put_numbers(set, 0x00200013, {1});
    put(set, 0x0008103e, long_string(result.description));
    /* Manufacturer, model, serial number and software. */
    put(set, 0x00080070, "voxcl");
    put(set, 0x00081090, "voxcl");
    put(set, 0x00181000, "0");
    put(set, 0x00181020, VOXCL_VERSION);
    return set;
}

DataSet reference_to(Result &result, size_t source, bool with_frame) {
    const DataSet &from = result.source(source);
    DataSet set;
    put(set, 0x00081150, text_of(from, 0x00080016));
    put(set, 0x00081155, text_of(from, 0x00080018));
    if (with_frame && integer_of(from, 0x00280008) > 1)
        put_numbers(set, 0x00081160, {result.source_list[source].picture + 1.0});
    return set;
}

void put_picture_format(DataSet &set, Result &result, int bits, bool is_signed) {
    const bool in_colour = result.components == 3;
    put_numbers(set, 0x00280002, {in_colour ? 3.0 : 1.0});
    put(set, 0x00280004, in_colour ? "RGB" : result.is_inverted ? "MONOCHROME1" : "MONOCHROME2");
    if (in_colour)
        put_numbers(set, 0x00280006, {0});
    put_numbers(set, 0x00280010, {static_cast<double>(result.grid.size[1])});
    put_numbers(set, 0x00280011, {static_cast<double>(result.grid.size[0])});
    put_numbers(set, 0x00280100, {1.0 * bits});
    put_numbers(set, 0x00280101, {1.0 * bits});
    put_numbers(set, 0x00280102, {bits - 1.0});
    put_numbers(set, 0x00280103, {is_signed ? 1.0 : 0.0});
    /* Lossy compression, with its ratio and method, passes to all that is derived. */
    copy(set, result, result.source(), 0x00282110, "00");
    for (const uint32_t tag : {0x00282112U, 0x00282114U})
        if (text_of(set, 0x00282110) == "01")
            copy(set, result, result.source(), tag);
}

void send_file(const Result &result, const std::string &bytes) {
    const vx_dicom_picture header = {{VOXCL_OK, ""}, 0, bytes.size()};
    fwrite(&header, sizeof header, 1, result.out);
    fwrite(bytes.data(), 1, bytes.size(), result.out);
    require(fflush(result.out) == 0, "the library has stopped listening");
}

template <typename T> static void receive(std::vector<T> &values, int64_t count) {
    values.resize(static_cast<size_t>(count));
    require(fread(values.data(), sizeof(T), values.size(), stdin) == values.size(), "cut short");
}

static bool is_ascii(const std::string &text) {
    return std::none_of(text.begin(), text.end(), [](char letter) { return letter & 0x80; });
}

static void prepare(Result &result) {
    std::string ours = std::string(result.description) + result.unit;
    for (const vx_segment &segment : result.segment_list) {
        ours.append(segment.name).append(segment.algorithm);
        for (const vx_code &code : segment.codes)
            ours.append(code.scheme).append(code.value).append(code.meaning);
    }
    result.transcodes = !is_ascii(ours);
    const auto &m = result.grid.index_to_world;
    for (int a = 0; a < 2; a++) {
        result.spacing[a] = std::hypot(m[0][a], m[1][a], m[2][a]);
        for (int r = 0; r < 3; r++)
            result.axes[a][r] = std::round(m[r][a] / result.spacing[a] * 1e12) / 1e12;
    }
    const double *u = result.axes[0], *v = result.axes[1];
    result.spacing[2] = 0;
    for (int r = 0; r < 3; r++)
        result.spacing[2] +=
            m[r][2] * (u[(r + 1) % 3] * v[(r + 2) % 3] - u[(r + 2) % 3] * v[(r + 1) % 3]);
    for (size_t s = 0; s < result.source_list.size(); s++)
        result.source(s);
}

void encode(FILE *out) {
    Result result = {};
    vx_dicom_picture failure = {};
    const bool done = attempt(failure.status, [&] {
        require(fread(static_cast<vx_result *>(&result), sizeof(vx_result), 1, stdin), "cut short");
        const auto allow_work = [&] {
            limit_work(uint64_t{4096} * static_cast<uint64_t>(result.parts + result.sources) +
                       uint64_t{64} * static_cast<uint64_t>(result.points) +
                       uint64_t{4096} * static_cast<uint64_t>(result.grid.size[2] * result.frames));
        };
        allow_work();
        receive(result.source_list, result.sources);
        receive(result.planes, result.grid.size[2]);
        receive(result.segment_list, result.segments);
        receive(result.part_list, result.parts);
        receive(result.corners, result.points);
        receive(result.frame_times, result.times);
        result.out = out;
        prepare(result);
        allow_work();
        (result.kind == VX_DICOM_IMAGE ? encode_series
         : result.kind == VX_DICOM_SEG ? encode_seg
                                       : encode_structure_set)(result);
    });
    if (!done)
        fwrite(&failure, sizeof failure, 1, out);
}
