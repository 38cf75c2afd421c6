#include "core/formats/torch_file.h"

#include "core/base/text.h"
#include "core/formats/saved_objects.h"
#include "core/formats/zip.h"

#include <map>

namespace stridescope::formats {
namespace {

/// A long integer, after the pickle's protocol and perhaps a frame.
constexpr std::string_view legacyMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

SavedObject::Pointer readArchive(const Bytes& file, int64_t mostPickleBytes) {
    const auto zip = std::make_shared<const Zip>(file);
    const std::string first = zip->members().empty() ? "" : zip->members()[0].name;
    const std::string folder = first.substr(0, first.find('/') + 1);
    const Zip::Member* pickled = zip->find(folder + "data.pkl");
    if (!pickled)
        throw ValueError("it is a zip archive with no data.pkl, so torch.save did not write it");
    if (zip->find(folder + "constants.pkl"))
        throw Unsupported("it is a TorchScript archive");
    if (pickled->size > mostPickleBytes)
        throw ValueError("its pickle is larger than the limit of {}", bytesText(mostPickleBytes));
    const Zip::Member* order = zip->find(folder + "byteorder");
    const bool isBigEndian = order && zip->read(*order, 3).text() == "big";
    const Bytes bytes = zip->read(*pickled);
    Cursor cursor(bytes.text(), "its pickle");
    return savedObjectIn(readPickle(cursor), [&](const std::string& key, int64_t size, int64_t itemSize) {
        const Zip::Member* member = zip->find(folder + "data/" + key);
        if (!member || member->size < size)
            throw ValueError("it is damaged: the storage data/{} is {}", key,
                             member ? fmt::format("shorter than its {} bytes", size) : "missing");
        return [=, archive = zip] {
            return storageOver(archive->read(*member, size), isBigEndian ? itemSize : 0)->load();
        };
    });
}

/// Five pickles: a magic number, a version, the writer's system, the object, and the keys of its storages. Those follow
/// in that order, each after its number of elements.
SavedObject::Pointer readLegacy(const Bytes& file, int64_t mostPickleBytes) {
    struct Awaited {
        int64_t size;
        std::shared_ptr<Bytes> bytes = std::make_shared<Bytes>();
    };
    Cursor pickles(file.text().substr(0, mostPickleBytes), "its pickle");
    for (int skipped = 0; skipped < 3; ++skipped)
        readPickle(pickles);
    std::map<std::string, Awaited> awaited;
    SavedObject::Pointer saved = savedObjectIn(readPickle(pickles), [&](const std::string& key, int64_t size, int64_t) {
        return [bytes = awaited.emplace(key, Awaited{size}).first->second.bytes] { return *bytes; };
    });
    const Pickle keys = readPickle(pickles);
    int64_t offset = pickles.position();
    for (const int item : keys.nodes[keys.root].items) {
        const std::string key = shown(keys.nodes[item].text);
        const auto found = awaited.extract(key);
        if (!found)
            throw ValueError("it is damaged: no tensor uses the storage {}", key);
        *found.mapped().bytes = file.part(offset + 8, found.mapped().size, "a storage");
        offset += 8 + found.mapped().size;
    }
    if (!awaited.empty())
        throw ValueError("it is damaged: the storage {} is missing", awaited.begin()->first);
    return saved;
}

} // namespace

bool isLegacyTorchFile(std::string_view bytes) {
    return bytes.starts_with('\x80') && bytes.substr(0, 32).find(legacyMagic) != std::string_view::npos;
}

SavedObject::Pointer readTorchFile(const Bytes& file, int64_t mostPickleBytes) {
    if (isLegacyTorchFile(file.text()))
        return readLegacy(file, mostPickleBytes);
    if (Zip::recognises(file.text()))
        return readArchive(file, mostPickleBytes);
    throw ValueError("{}", file.text().starts_with('\x80')
                               ? "it is a pickle that torch.save did not write, and no pickle code is ever run"
                               : "it does not start as a file from torch.save does")
        .raisedAs("UnpicklingError");
}

} // namespace stridescope::formats
