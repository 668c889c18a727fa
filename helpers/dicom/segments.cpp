/* Lists the segments of a SEG or a structure set, and the frames or contours of each. */
#include "segments.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

using Syntax = gdcm::TransferSyntax;

struct Listing {
    vx_segment_list list = {};
    std::string character_set;
    std::vector<vx_segment> segments;
    std::vector<vx_segment_part> parts;
    Numbers points;
    std::map<int32_t, int32_t> index_of; /* by number */
    int32_t culprit = -1;                /* the segment that an error is about */
};

template <size_t N> static void take_text(char (&to)[N], const std::string &text, Listing &in) {
    copy_text(to, cut_utf8(to_utf8(text, in.character_set), N - 1));
}

static std::string private_text(const DataSet &set, uint32_t tag) {
    const gdcm::PrivateTag own(static_cast<uint16_t>(tag >> 16), static_cast<uint16_t>(tag & 0xff),
                               PRIVATE_CREATOR);
    return set.FindDataElement(own) ? text_of(set, set.GetDataElement(own).GetTag().GetElementTag())
                                    : "";
}

static void take_code(vx_code &code, const DataSet &item, Listing &in) {
    take_text(code.scheme, text_of(item, 0x00080102), in);
    take_text(code.value, text_of(item, 0x00080100) + text_of(item, 0x00080119), in);
    take_text(code.meaning, text_of(item, 0x00080104), in);
}

static void take_codes(vx_segment &segment, const DataSet &item, uint32_t type_tag, Listing &in) {
    const DataSet type = item_of(item, type_tag), region = item_of(item, 0x00082218);
    const DataSet codes[VX_SEGMENT_CODES] = {item_of(item, 0x00620003), type,
                                             item_of(type, 0x00620011), region,
                                             item_of(region, 0x00082220)};
    for (int c = 0; c < VX_SEGMENT_CODES; c++)
        take_code(segment.codes[c], codes[c], in);
}

static vx_segment &add_segment(const DataSet &item, int32_t number, uint32_t name_tag,
                               Listing &in) {
    require(in.segments.size() < VX_MOST_SEGMENTS, "the file has over the limit of 4096 segments",
            VOXCL_ERROR_UNSUPPORTED);
    in.culprit = static_cast<int32_t>(in.segments.size());
    vx_segment &segment = in.segments.emplace_back();
    segment.number = number;
    segment.colour[0] = -1;
    take_text(segment.name, text_of(item, name_tag), in);
    require(in.index_of.emplace(number, in.culprit).second, "damaged: its number is used twice");
    /* Another program may have renamed it since. */
    const std::string whole = to_utf8(private_text(item, PRIVATE_NAME), in.character_set);
    if (long_string(whole) == segment.name)
        copy_text(segment.name, cut_utf8(whole, sizeof segment.name - 1));
    const Numbers own = numbers_of(private_text(item, PRIVATE_LABEL));
    if (own.size() == 2 && own[0] >= 1 && own[0] <= INT32_MAX && own[1] >= 0 &&
        own[1] < int{VX_MOST_SEGMENTS}) {
        segment.label = static_cast<int32_t>(own[0]);
        segment.layer = static_cast<int32_t>(own[1]);
    }
    return segment;
}

static int32_t find_segment(int32_t number, const char *user, Listing &in) {
    const auto found = in.index_of.find(number);
    if (found != in.index_of.end())
        return in.culprit = found->second;
    in.culprit = -1;
    throw Refusal{VOXCL_ERROR_FORMAT, std::string("damaged: ") + user + " segment " +
                                          std::to_string(number) +
                                          ", which the file does not describe"};
}

static void take_reference(const DataSet &series, const DataSet &image, Listing &in) {
    copy_text(in.list.series_uid, text_of(series, 0x0020000e));
    in.list.instance_hash = std::hash<std::string>()(text_of(image, 0x00081155));
}

static void take_contour(const DataSet &contour, Listing &in) {
    const std::string type = text_of(contour, 0x30060042);
    if (type == "POINT" || type.rfind("OPEN", 0) == 0)
        return;
    const Numbers points = numbers_of(contour, 0x30060050);
    const int32_t stated = integer_of(contour, 0x30060046);
    require(points.size() % 3 == 0 && (!stated || points.size() == 3 * static_cast<size_t>(stated)),
            "damaged: a contour's coordinates and its number of points disagree");
    require((in.points.size() + points.size()) / 3 <= VX_MOST_CONTOUR_POINTS &&
                in.parts.size() < VX_MOST_CONTOURS,
            "the file has over the limit of 2^20 contours or 2^25 points", VOXCL_ERROR_UNSUPPORTED);
    if (!points.empty())
        in.parts.push_back(
            {in.culprit, 0, static_cast<int32_t>(points.size() / 3), type == "CLOSEDPLANAR_XOR"});
    in.points.insert(in.points.end(), points.begin(), points.end());
}

static void take_structure_set(const DataSet &set, Listing &in) {
    const DataSet frame = item_of(set, 0x30060010);
    const DataSet series = item_of(item_of(frame, 0x30060012), 0x30060014);
    take_reference(series, item_of(series, 0x30060016), in);
    for (const DataSet &from : {set, frame})
        if (const std::string uid = text_of(from, 0x00200052); !uid.empty())
            copy_text(in.list.frame_of_reference, uid);
    for (const DataSet &roi : items_of(set, 0x30060020)) {
        vx_segment &segment = add_segment(roi, integer_of(roi, 0x30060022), 0x30060026, in);
        copy_text(segment.algorithm_type, text_of(roi, 0x30060036));
        if (!in.list.frame_of_reference[0])
            copy_text(in.list.frame_of_reference, text_of(roi, 0x30060024));
    }
    for (const DataSet &observation : items_of(set, 0x30060080))
        if (const auto found = in.index_of.find(integer_of(observation, 0x30060084));
            found != in.index_of.end()) {
            vx_segment &segment = in.segments[static_cast<size_t>(found->second)];
            copy_text(segment.roi_type, text_of(observation, 0x300600a4));
            take_codes(segment, observation, 0x30060086, in);
        }
    in.culprit = -1;
    require(in.segments.empty() || set.FindDataElement(Tag(0x30060039)),
            "truncated: the file ends before its contours begin");
    for (const DataSet &roi : items_of(set, 0x30060039)) {
        const int32_t index = find_segment(integer_of(roi, 0x30060084), "contours belong to", in);
        const Numbers colour = numbers_of(roi, 0x3006002a);
        for (size_t c = 0; c < 3 && colour.size() == 3; c++)
            in.segments[static_cast<size_t>(index)].colour[c] =
                static_cast<int32_t>(std::clamp(colour[c], 0.0, 255.0));
        for (const DataSet &contour : items_of(roi, 0x30060040))
            take_contour(contour, in);
    }
}

static void take_palette_colour(vx_segment &segment, const DataSet &set) {
    const auto descriptor = binary_of(bytes_of(set, 0x00281101), std::array<uint16_t, 3>{});
    const size_t entries = descriptor[0] ? descriptor[0] : 0x10000;
    const size_t entry = static_cast<size_t>(segment.number - descriptor[1]);
    for (uint32_t c = 0; c < 3 && entry < entries; c++) {
        const std::string table = bytes_of(set, 0x00281201 + c);
        const size_t stride = table.size() / entries;
        if (stride)
            segment.colour[c] =
                static_cast<uint8_t>(table[entry * stride + (stride > 1 && descriptor[2] > 8)]);
    }
}

static void take_frames(const DataSet &set, Listing &in) {
    const DataSet shared = item_of(set, 0x52009229);
    const std::vector<DataSet> frames = items_of(set, 0x52009230);
    const size_t count = static_cast<size_t>(std::max(1, integer_of(set, 0x00280008)));
    const auto group = [&](size_t frame, uint32_t tag) {
        return item_of(frame < frames.size() && frames[frame].FindDataElement(Tag(tag))
                           ? frames[frame]
                           : shared,
                       tag);
    };
    const auto is_placed = [&](size_t frame) {
        return !text_of(group(frame, 0x00209113), 0x00200032).empty();
    };
    in.list.step = std::abs(number_of(group(0, 0x00289110), 0x00180088, 0));
    const bool placed = is_placed(0) || is_placed(count - 1);
    for (size_t f = 0; f < count; f++) {
        vx_segment_part part = {-1, 0, 0, 0};
        if (in.list.type != VX_SEG_LABELMAP)
            part.segment =
                find_segment(short_of(group(f, 0x0062000a), 0x0062000b,
                                      in.segments.size() == 1 ? in.segments[0].number : 0),
                             "a frame belongs to", in);
        require(is_placed(f) == placed, "damaged: a frame has no position");
        if (!placed)
            part.plane =
                std::max(1, integer_of(item_of(group(f, 0x00089124), 0x00082112), 0x00081160)) - 1;
        in.parts.push_back(part);
    }
}

static void take_seg(const DataSet &set, Listing &in) {
    require(!set.FindDataElement(Tag(0x00480006)), "the segmentation of a slide is not supported",
            VOXCL_ERROR_UNSUPPORTED);
    const DataSet series = item_of(set, 0x00081115);
    take_reference(series, item_of(series, 0x0008114a), in);
    copy_text(in.list.frame_of_reference, text_of(set, 0x00200052));
    const std::string type = text_of(set, 0x00620001);
    in.list.type = type == "LABELMAP"     ? VX_SEG_LABELMAP
                   : type == "FRACTIONAL" ? VX_SEG_FRACTIONAL
                                          : VX_SEG_BINARY;
    in.list.full =
        in.list.type == VX_SEG_FRACTIONAL ? std::max(1, short_of(set, 0x0062000e, UINT8_MAX)) : 1;
    in.list.background = short_of(set, 0x00280120);
    for (const DataSet &item : items_of(set, 0x00620002)) {
        const int32_t number = short_of(item, 0x00620004);
        if (in.list.type == VX_SEG_LABELMAP && number == in.list.background)
            continue;
        vx_segment &segment = add_segment(item, number, 0x00620005, in);
        copy_text(segment.algorithm_type, text_of(item, 0x00620008));
        take_text(segment.algorithm, text_of(item, 0x00620009), in);
        take_codes(segment, item, 0x0062000f, in);
        if (const std::string lab = bytes_of(item, 0x0062000d); lab.size() == sizeof(Lab))
            lab_to_rgb(binary_of(lab, Lab{}), segment.colour);
        else
            take_palette_colour(segment, set);
    }
    in.culprit = -1;
    take_frames(set, in);
}

/* The library reads plain bits itself, which saves unpacking the empty parts of each frame. */
static void locate_bits(const gdcm::Reader &reader, std::istream &stream, uint64_t file_bytes,
                        Listing &in) {
    const DataSet &set = reader.GetFile().GetDataSet();
    const Syntax &syntax = reader.GetFile().GetHeader().GetDataSetTransferSyntax();
    if (short_of(set, 0x00280100) != 1 ||
        (syntax != Syntax::ImplicitVRLittleEndian && syntax != Syntax::ExplicitVRLittleEndian))
        return;
    const uint64_t at = reader.GetStreamCurrentPosition(), frames = in.parts.size();
    uint32_t length = 0;
    stream.seekg(static_cast<std::streamoff>(at - 4)).read(reinterpret_cast<char *>(&length), 4);
    uint64_t bits = static_cast<uint64_t>(short_of(set, 0x00280010)) *
                    static_cast<uint64_t>(short_of(set, 0x00280011));
    const auto even_bytes = [&](uint64_t each) { return (frames * each + 15) / 16 * 2; };
    /* Some writers start each frame at a byte, against the standard. */
    if (const uint64_t padded = (bits + 7) / 8 * 8;
        le32toh(length) > even_bytes(bits) && le32toh(length) == even_bytes(padded))
        bits = padded;
    const uint64_t held = stream ? std::min<uint64_t>(le32toh(length), file_bytes - at) : 0;
    if (held * 8 < frames * bits) {
        in.culprit = in.parts[held * 8 / bits].segment;
        require(false, "truncated: the pixels end within its frames");
    }
    in.list.bits_offset = static_cast<int64_t>(at);
    in.list.frame_bits = static_cast<int64_t>(bits);
}

static void take_recorded_grid(const DataSet &set, voxcl_grid &grid) {
    const Numbers numbers = numbers_of(private_text(set, PRIVATE_GRID));
    if (numbers.size() != 15)
        return;
    for (size_t n = 0; n < 3; n++)
        grid.size[n] = static_cast<int64_t>(std::clamp<double>(numbers[n], 0, INT32_MAX));
    for (size_t n = 0; n < 12; n++)
        grid.index_to_world[n / 4][n % 4] = numbers[3 + n];
    grid.dimensions = 3;
}

static void take_file(const char *path, Listing &in) {
    const uint64_t file_bytes = std::filesystem::file_size(path);
    limit_work(4 * file_bytes); /* a double for each two characters */
    std::string syntax;
    const std::unique_ptr<std::istream> stream = open_stream(path, syntax);
    gdcm::Reader reader;
    reader.SetStream(*stream);
    require(reader.ReadUpToTag(Tag(PIXEL_DATA), {Tag(PIXEL_DATA)}), "it changed while it was read");
    const DataSet &set = reader.GetFile().GetDataSet();
    in.character_set = text_of(set, 0x00080005);
    take_recorded_grid(set, in.list.recorded);
    if (text_of(set, 0x00080060) == "RTSTRUCT") {
        take_structure_set(set, in);
    } else {
        take_seg(set, in);
        locate_bits(reader, *stream, file_bytes, in);
    }
}

void list_segments(const char *path, FILE *out) {
    Listing in;
    vx_segment_list &list = in.list;
    if (attempt(list.status, [&] { take_file(path, in); })) {
        list.segments = static_cast<int32_t>(in.segments.size());
        list.parts = static_cast<int32_t>(in.parts.size());
        list.points = static_cast<int32_t>(in.points.size() / 3);
    } else if (in.culprit >= 0) {
        const vx_segment &segment = in.segments[static_cast<size_t>(in.culprit)];
        copy_text(list.status.message, "segment " + std::to_string(segment.number) + " (" +
                                           cut_utf8(segment.name, 128) +
                                           "): " + list.status.message);
    }
    fwrite(&list, sizeof list, 1, out);
    if (list.status.code != VOXCL_OK)
        return;
    send_all(in.segments, out);
    send_all(in.parts, out);
    send_all(in.points, out);
}
