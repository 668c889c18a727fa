/* Two ways to compress a SEG's frames that GDCM lacks: deflated frames (PS3.5 A.4.13), and RLE of
 * single bits. */
#include <zlib.h>

#include <utility>

#include "decoder.h"

constexpr char DEFLATED_FRAMES[] = "1.2.840.10008.1.2.8.1", RLE[] = "1.2.840.10008.1.2.5";
constexpr char DAMAGED[] = "damaged: a frame does not decompress to its size";

bool has_seg_codec(const Opened &in) {
    return in.file.kind == VX_DICOM_SEG && in.file.components == 1 &&
           (in.syntax == DEFLATED_FRAMES || (in.syntax == RLE && in.allocated_bits == 1));
}

static std::string inflated(std::string fragment, size_t most) {
    std::string bytes(most, '\0');
    z_stream stream = {};
    stream.next_in = reinterpret_cast<Bytef *>(fragment.data());
    stream.avail_in = static_cast<uInt>(fragment.size());
    stream.next_out = reinterpret_cast<Bytef *>(bytes.data());
    stream.avail_out = static_cast<uInt>(most);
    const bool whole =
        inflateInit2(&stream, -MAX_WBITS) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
    inflateEnd(&stream);
    require(whole, DAMAGED);
    return bytes.erase(stream.total_out);
}

/* One PackBits segment, after a header of 64 bytes. */
static std::string run_length_decoded(const std::string &fragment, size_t most) {
    std::string bytes;
    for (size_t at = 64; at + 1 < fragment.size() && bytes.size() < most;) {
        const size_t code = static_cast<uint8_t>(fragment[at++]);
        if (code < 128)
            bytes += fragment.substr(std::exchange(at, at + code + 1), code + 1);
        else if (code > 128)
            bytes.append(257 - code, fragment[at++]);
    }
    return bytes;
}

/* Writers differ on whether RLE holds packed bits or a byte for each; the length tells. */
std::vector<char> decode_seg_frame(const std::string &fragment, const Opened &in) {
    const size_t size = in.picture_bytes, packed = (size + 7) / 8;
    const std::string bytes =
        (in.syntax == RLE ? run_length_decoded(fragment, size + 2) : inflated(fragment, size + 2));
    const bool is_packed = in.allocated_bits == 1 && bytes.size() < size;
    require(bytes.size() - (is_packed ? packed : size) <= 1, DAMAGED);
    std::vector<char> picture(size);
    for (size_t v = 0; v < size; v++)
        picture[v] = is_packed ? static_cast<char>(bytes[v / 8] >> v % 8 & 1) : bytes[v];
    return picture;
}
