/* Answers requests, within limits. */
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "decoder.h"

/* A damaged length makes GDCM fill gigabytes, or loop. */
static size_t largest_allocation = SIZE_MAX;

void limit_work(uint64_t bytes) {
    largest_allocation = (size_t{128} << 20) + 4 * bytes;
    const itimerval limit = {{0, 0}, {static_cast<time_t>(10 + (bytes >> 20)), 0}};
    setitimer(ITIMER_PROF, &limit, nullptr);
}

static void answer(const vx_dicom_request &request, Opened &in, FILE *out) {
    if (request.picture == VX_DICOM_LIST_SEGMENTS)
        return list_segments(request.path, out);
    if (request.picture == VX_DICOM_ENCODE)
        return encode(out);
    if (request.picture == VX_DICOM_DESCRIBE) {
        if (!attempt(in.file.status, [&] { describe(request.path, in); }))
            in.file.pictures = in.file.table_size = 0;
        fwrite(&in.file, sizeof in.file, 1, out);
        if (in.file.pictures)
            fwrite(in.slices.data(), sizeof in.slices[0], in.slices.size(), out);
        if (in.file.table_size)
            fwrite(in.table.data(), sizeof in.table[0], in.table.size(), out);
        return;
    }
    vx_dicom_picture header = {};
    std::vector<char> picture;
    attempt(header.status, [&] { picture = decode(request, in, header.bits); });
    header.bytes = picture.size();
    fwrite(&header, sizeof header, 1, out);
    if (header.bytes)
        fwrite(picture.data(), 1, picture.size(), out);
}

void *operator new(size_t bytes) {
    void *memory = bytes <= largest_allocation ? malloc(bytes ? bytes : 1) : nullptr;
    if (!memory)
        throw std::bad_alloc();
    return memory;
}

void operator delete(void *memory) noexcept {
    free(memory);
}

void operator delete(void *memory, size_t) noexcept {
    free(memory);
}

/* The socket is standard input, since GDCM's codecs print to the other two. */
int main() {
    const rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    FILE *out = fdopen(dup(STDIN_FILENO), "w");
    if (!out)
        return 1;
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();
    fwrite(VX_DICOM_GREETING, sizeof VX_DICOM_GREETING, 1, out);
    Opened in;
    vx_dicom_request request;
    while (fflush(out) == 0 && fread(&request, sizeof request, 1, stdin) == 1)
        answer(request, in, out);
    _exit(0); /* GDCM takes long to free its dictionaries */
}
