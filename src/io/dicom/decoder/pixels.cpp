/* Decodes a file's pictures. */
#include <gdcmSequenceOfFragments.h>

#include <algorithm>
#include <cmath>

#include "io/dicom/decoder/decoder.h"

using Colour = gdcm::PhotometricInterpretation;

static void ybr_to_rgb(std::vector<char> &pixels) {
    for (size_t at = 0; at + 3 <= pixels.size(); at += 3) {
        auto *p = reinterpret_cast<uint8_t *>(&pixels[at]);
        const float y = p[0], b = static_cast<float>(p[1] - 128),
                    r = static_cast<float>(p[2] - 128);
        const float rgb[3] = {y + 1.402F * r, y - 0.344136F * b - 0.714136F * r, y + 1.772F * b};
        for (int c = 0; c < 3; c++)
            p[c] = static_cast<uint8_t>(std::lrint(std::clamp(rgb[c], 0.F, 255.F)));
    }
}

/* GDCM's own cuts 16-bit entries to the 8 bits of the indices. */
static std::vector<char> apply_palette(const Opened &in, const std::vector<char> &indices) {
    const DataSet &set = in.reader->GetFile().GetDataSet();
    const size_t count = picture_values(in.file) / 3, size = in.picture_bytes / 3 / count;
    const size_t index_size = indices.size() / count;
    const size_t entries = static_cast<size_t>((short_of(set, 0x00281101) + 0xffff) % 0x10000) + 1;
    const int32_t first = binary_of(bytes_of(set, 0x00281101).erase(0, 2), uint16_t{0});
    std::vector<char> rgb(in.picture_bytes);
    for (uint32_t c = 0; c < 3; c++) {
        const std::string table = bytes_of(set, 0x00281201 + c);
        const size_t stride = table.size() / entries;
        require(stride >= size && (index_size == 1 || index_size == 2),
                "its palette is segmented or damaged", VOXCL_ERROR_UNSUPPORTED);
        for (size_t v = 0; v < count; v++) {
            uint16_t index = 0;
            memcpy(&index, &indices[v * index_size], index_size);
            const size_t entry =
                std::min(static_cast<size_t>(std::max(index - first, 0)), entries - 1);
            memcpy(&rgb[(3 * v + c) * size], &table[entry * stride], size);
        }
    }
    return rgb;
}

static void to_rgb(const gdcm::Pixmap &image, const Opened &in, std::vector<char> &picture) {
    const Colour colour = image.GetPhotometricInterpretation();
    const size_t size = in.picture_bytes / picture_values(in.file);
    if (colour == Colour::PALETTE_COLOR) {
        picture = apply_palette(in, picture);
    } else if (image.GetPlanarConfiguration()) {
        const std::vector<char> planes = picture;
        const size_t plane = planes.size() / 3 / size;
        for (size_t v = 0; v < 3 * plane; v++)
            memcpy(&picture[(v % plane * 3 + v / plane) * size], &planes[v * size], size);
    }
    if (size == 1 && (colour == Colour::YBR_FULL || colour == Colour::YBR_FULL_422))
        ybr_to_rgb(picture);
    else
        require(colour == Colour::RGB || colour == Colour::PALETTE_COLOR ||
                    colour == Colour::YBR_RCT || colour == Colour::YBR_ICT,
                "its colour space is not supported", VOXCL_ERROR_UNSUPPORTED);
}

static std::vector<char> decode_with_gdcm(const gdcm::Pixmap &image) {
    std::vector<char> pixels(image.GetBufferLength());
    require(!pixels.empty() && image.GetBuffer(pixels.data()),
            "GDCM cannot decode its pixels: they are damaged, or in a syntax that it lacks");
    return pixels;
}

static std::vector<char> unpack_bits(const std::string &packed, size_t count) {
    require(packed.size() >= (count + 7) / 8, "truncated: it has too few pixels");
    std::vector<char> values(count);
    for (size_t v = 0; v < count; v++)
        values[v] = static_cast<char>(packed[v / 8] >> v % 8 & 1);
    return values;
}

static void load(Opened &in) {
    const size_t bytes = in.picture_bytes * static_cast<size_t>(in.file.pictures);
    auto reader = std::make_unique<gdcm::PixmapReader>();
    reader->SetFileName(in.path.c_str());
    const bool is_float = in.file.type >= VOXCL_FLOAT32;
    require(is_float ? reader->gdcm::Reader::Read()
                     : reader->Read(), // NOLINT(bugprone-parent-virtual-call)
            "GDCM cannot read it as an image: it is damaged, or in a syntax that GDCM lacks");
    const DataSet &set = reader->GetFile().GetDataSet();
    const gdcm::Pixmap &image = reader->GetPixmap();
    if (is_float) {
        const std::string values = bytes_of(set, FLOAT_DATA) + bytes_of(set, DOUBLE_DATA);
        require(values.size() == bytes, "truncated: it has too few pixels");
        in.decoded.assign(values.begin(), values.end());
    } else if (in.allocated_bits == 1) {
        in.decoded = unpack_bits(bytes_of(set, PIXEL_DATA), bytes);
    } else if (!in.file.divisible || in.file.pictures == 1) {
        const gdcm::ByteValue *plain = image.GetDataElement().GetByteValue();
        require(!plain || in.file.components > 1 ||
                    plain->GetLength() >= bytes / static_cast<size_t>((in.allocated_bits + 7) / 8) *
                                              static_cast<size_t>(in.allocated_bits) / 8,
                "truncated: it has too few pixels");
        in.decoded = decode_with_gdcm(image);
    }
    in.reader = std::move(reader);
}

std::vector<char> decode(const vx_dicom_request &request, Opened &in, int32_t &bits) {
    if (in.path != request.path)
        describe(request.path, in);
    require(request.picture < in.file.pictures, "it changed while it was read");
    const size_t pictures = static_cast<size_t>(in.file.pictures);
    const size_t index = static_cast<size_t>(request.picture);
    limit_work(in.file_bytes + in.picture_bytes * (in.file.divisible ? 1 : pictures));
    if (!in.reader)
        load(in);
    gdcm::Pixmap image = in.reader->GetPixmap();
    std::vector<char> picture;
    if (in.decoded.empty()) {
        const gdcm::SequenceOfFragments *all = image.GetDataElement().GetSequenceOfFragments();
        require(all && index < all->GetNumberOfFragments(), "damaged: a frame is missing");
        const gdcm::SmartPointer<gdcm::SequenceOfFragments> one = new gdcm::SequenceOfFragments;
        one->AddFragment(all->GetFragment(index));
        gdcm::DataElement element{Tag(PIXEL_DATA)};
        element.SetValue(*one);
        element.SetVLToUndefined();
        image.SetDataElement(element);
        if (image.GetNumberOfDimensions() == 3)
            image.SetDimension(2, 1);
        image.SetNumberOfDimensions(2);
        picture = decode_with_gdcm(image);
    } else {
        const size_t bytes = in.decoded.size() / pictures;
        picture.assign(&in.decoded[index * bytes], &in.decoded[index * bytes] + bytes);
    }
    if (in.file.components == 3)
        to_rgb(image, in, picture);
    require(picture.size() == in.picture_bytes,
            "damaged: its pixels and its tags disagree in size");
    const bool from_tags = in.file.components == 3 || in.file.type >= VOXCL_FLOAT32;
    bits = from_tags ? 0 : image.GetPixelFormat().GetBitsStored();
    return picture;
}
