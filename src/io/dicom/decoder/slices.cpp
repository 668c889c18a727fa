/* Where the tags put each slice, and how they scale its values. */
#include <gdcmCSAHeader.h>

#include <algorithm>
#include <cmath>

#include "io/dicom/decoder/decoder.h"

static void move(vx_dicom_slice &slice, const double direction[3], double distance) {
    for (int r = 0; r < 3; r++)
        slice.position[r] += direction[r] * distance;
}

static Numbers normal_of(const vx_dicom_slice &slice) {
    const double *u = slice.axes[0], *v = slice.axes[1];
    return {u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]};
}

/* Takes what `set` has, and returns whether that includes a position. */
static bool update_slice(vx_dicom_slice &slice, const DataSet &set) {
    const Numbers position = numbers_of(set, 0x00200032), axes = numbers_of(set, 0x00200037);
    require(position.empty() || position.size() == 3, "damaged: a position is not 3 numbers");
    require(axes.empty() || axes.size() == 6, "damaged: an orientation is not 6 numbers");
    std::copy(position.begin(), position.end(), slice.position);
    for (size_t n = 0; n < axes.size(); n++)
        slice.axes[n / 3][n % 3] = axes[n];
    /* Nominal scanned, imager, RT image and pixel spacing; each gives the rows' distance first. */
    for (const uint32_t tag : {0x00182010U, 0x00181164U, 0x30020011U, 0x00280030U})
        if (const Numbers spacing = numbers_of(set, tag); !spacing.empty() && spacing[0] != 0) {
            slice.spacing[0] = spacing.back();
            slice.spacing[1] = spacing[0];
        }
    /* Slice thickness, and spacing between slices. */
    for (const uint32_t tag : {0x00180050U, 0x00180088U})
        if (const double step = number_of(set, tag, 0); step != 0)
            slice.spacing[2] = step;
    slice.intercept = number_of(set, 0x00281052, slice.intercept);
    if (const double slope = number_of(set, 0x00281053, 0); slope != 0)
        slice.slope = slope;
    slice.time = binary_of(bytes_of(set, 0x00209128), slice.time);
    return !position.empty();
}

static bool update_from_groups(vx_dicom_slice &slice, const DataSet &groups) {
    bool placed = false;
    /* Pixel measures, position, orientation, value transformation and frame content. */
    for (const uint32_t tag : {0x00289110U, 0x00209113U, 0x00209116U, 0x00289145U, 0x00209111U})
        placed |= update_slice(slice, item_of(groups, tag));
    return placed;
}

/* Regions that measure lengths on both axes have the say; traces over time do not. */
static void take_ultrasound_spacing(vx_dicom_slice &slice, const std::vector<DataSet> &regions,
                                    vx_dicom_file &file) {
    constexpr int CENTIMETRES = 3;
    std::vector<Numbers> scales;
    for (const DataSet &region : regions) {
        const double x = 10 * std::abs(binary_of(bytes_of(region, 0x0018602c), 0.0)),
                     y = 10 * std::abs(binary_of(bytes_of(region, 0x0018602e), 0.0));
        if (short_of(region, 0x00186024) == CENTIMETRES &&
            short_of(region, 0x00186026) == CENTIMETRES && std::isnormal(x) && std::isnormal(y))
            scales.push_back({x, y});
    }
    if (scales.empty()) {
        warn(file, "no ultrasound region measures lengths on both axes, so the spacing is unknown");
        return;
    }
    std::copy(scales[0].begin(), scales[0].end(), slice.spacing);
    if (std::any_of(scales.begin(), scales.end(), [&](const Numbers &scale) {
            return std::hypot(scale[0] / scales[0][0] - 1, scale[1] / scales[0][1] - 1) > 1e-3;
        }))
        warn(file, "its ultrasound regions differ in scale; the spacing is that of the first");
}

/* For a file with no tag of pixel spacing. */
static void find_other_spacing(vx_dicom_slice &slice, const DataSet &set, vx_dicom_file &file) {
    const Numbers aspect = numbers_of(set, 0x00280034); /* height, width */
    slice.spacing[0] = 1;
    slice.spacing[1] =
        aspect.size() == 2 && aspect[0] > 0 && aspect[1] > 0 ? aspect[0] / aspect[1] : 1;
    if (const std::vector<DataSet> regions = items_of(set, 0x00186011); !regions.empty())
        take_ultrasound_spacing(slice, regions, file);
}

/* Whether `set` has a real-world value mapping that no rescale stands in for. */
static bool maps_values(const DataSet &set, const vx_dicom_slice &slice) {
    const DataSet mapping = item_of(set, 0x00409096);
    return slice.slope == 1 &&
           (binary_of(bytes_of(mapping, 0x00409225), 1.0) != 1 ||
            (slice.intercept == 0 && binary_of(bytes_of(mapping, 0x00409224), 0.0) != 0));
}

static std::vector<vx_dicom_slice> mosaic_slices(const DataSet &set, vx_dicom_slice first,
                                                 vx_dicom_file &file) {
    gdcm::CSAHeader header;
    const gdcm::PrivateTag &tag = gdcm::CSAHeader::GetCSAImageHeaderInfoTag();
    const bool loaded =
        set.FindDataElement(tag) && header.LoadFromDataElement(set.GetDataElement(tag));
    const auto field = [&](const char *name) {
        std::string text = loaded && header.FindCSAElementByName(name)
                               ? bytes_of(header.GetCSAElementByName(name).GetByteValue())
                               : "";
        std::replace(text.begin(), text.end(), '\0', ' ');
        return numbers_of(text);
    };
    const Numbers count = field("NumberOfImagesInMosaic");
    const double tiles = count.empty() ? short_of(set, 0x0019100a) : count[0];
    require(tiles >= 1 && tiles <= 4096 && file.pictures == 1,
            "a Siemens mosaic that does not say how many slices it has; anonymisers remove that");
    file.tiles = static_cast<int32_t>(tiles);
    file.tiles_across = static_cast<int32_t>(std::ceil(std::sqrt(tiles)));
    Numbers normal = field("SliceNormalVector");
    if (normal.size() != 3) {
        normal = normal_of(first);
        warn(file, "the mosaic has no slice normal; its slices may be reversed");
    }
    /* The position is the corner of the whole picture, centred on the first slice. */
    for (int a = 0; a < 2; a++) {
        const int32_t tile = file.picture_size[a] / file.tiles_across;
        require(tile * file.tiles_across == file.picture_size[a],
                "damaged: the mosaic does not divide into its slices");
        move(first, first.axes[a], first.spacing[a] * (file.picture_size[a] - tile) / 2);
    }
    std::vector<vx_dicom_slice> slices(static_cast<size_t>(file.tiles), first);
    for (size_t s = 0; s < slices.size(); s++)
        move(slices[s], normal.data(), std::abs(first.spacing[2]) * static_cast<double>(s));
    return slices;
}

std::vector<vx_dicom_slice> slices_of(const DataSet &set, vx_dicom_file &file) {
    vx_dicom_slice first = {{0, 0, 0}, {{1, 0, 0}, {0, 1, 0}}, {0, 0, 1}, 1, 0, 0, 0};
    first.time = integer_of(set, 0x00200100);
    first.echo = integer_of(set, 0x00180086);
    file.placed = update_slice(first, item_of(set, 0x00540022)); /* a SPECT detector */
    file.placed |= update_slice(first, set);
    const DataSet shared = item_of(set, 0x52009229);
    const bool shares_position = update_from_groups(first, shared);
    file.placed |= shares_position;
    /* Some dose grids also have a rescale of 1, which must not hide their scaling. */
    if (const double dose_scaling = number_of(set, 0x3004000e, 0); dose_scaling != 0)
        first.slope = dose_scaling;
    const std::vector<DataSet> groups = items_of(set, 0x52009230);
    const DataSet own = groups.empty() ? DataSet() : groups[0];
    vx_dicom_slice sample = first;
    update_from_groups(sample, own);
    if (sample.spacing[0] == 0)
        find_other_spacing(first, set, file);
    if (maps_values(set, sample) || maps_values(shared, sample) || maps_values(own, sample))
        warn(file, "its real-world value mapping is not applied");
    if (text_of(set, 0x00080008).find("MOSAIC") != std::string::npos)
        return mosaic_slices(set, first, file);

    std::vector<vx_dicom_slice> slices(static_cast<size_t>(file.pictures), first);
    const Numbers offsets = numbers_of(set, 0x3004000c); /* of a dose grid's planes */
    require((groups.empty() || groups.size() >= slices.size()) &&
                (offsets.empty() || offsets.size() >= slices.size()),
            "damaged: the number of frames and the list of their positions disagree");
    const bool is_film =
        shares_position || !text_of(set, 0x00181063).empty() || !text_of(set, 0x00181065).empty();
    for (size_t s = 0; s < slices.size(); s++) {
        vx_dicom_slice &slice = slices[s];
        if (!groups.empty() && update_from_groups(slice, groups[s]))
            file.placed = true;
        else if (!offsets.empty())
            move(slice, normal_of(slice).data(), offsets[s] - offsets[0]);
        else if (!is_film)
            move(slice, normal_of(slice).data(), slice.spacing[2] * static_cast<double>(s));
    }
    return slices;
}
