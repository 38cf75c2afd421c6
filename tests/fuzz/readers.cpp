#include "tests/fuzz/readers.h"

#include "core/checks/compare/result.h"
#include "core/checks/compare/saved_result.h"
#include "core/checks/inspect/picture_choice.h"
#include "core/formats/npy.h"
#include "core/formats/safetensors.h"
#include "core/formats/torch_file.h"
#include "core/formats/zip.h"
#include "core/layout/typed_numbers.h"
#include "core/record/run_builder.h"
#include "core/script/syntax/decode.h"
#include "core/script/syntax/lexer.h"
#include "core/script/syntax/parse.h"
#include "core/script/syntax/paste.h"
#include "tests/support/ptx_launcher.h"

#include <map>
#include <set>
#include <stdexcept>

namespace stridescope::test {
namespace {

using namespace compare;
using namespace inspect;
using namespace record;
using namespace formats;

void expect(bool holds, const char* promise) {
    if (!holds)
        throw std::logic_error(promise);
}

void checkSpans(const syntax::Module& module, size_t length) {
    for (const syntax::Node* statement : module.statements()) {
        expect(statement->span.begin <= statement->span.end && std::cmp_less_equal(statement->span.end, length),
               "a span lies in its text");
        syntax::boundNames(*statement);
    }
}

void readCode(std::string_view bytes) {
    syntax::tokenize(bytes);
    checkSpans(syntax::parse(std::string(bytes)), bytes.size());
}

void readPaste(std::string_view bytes) {
    looksLikeBytes(bytes, 4);
    const std::string text = syntax::decodeScript(std::string(bytes));
    checkSpans(syntax::readScript(text).module, text.size());
}

void checkTensor(const StoredTensor& tensor) {
    const Bytes bytes = tensor.storage->load();
    expect(bytes.size == tensor.storage->bytes && tensor.layout.cellsNeeded() <= bytes.size / itemSize(tensor.dtype),
           "a tensor lies in its storage");
}

void checkSaved(const SavedObject& saved, std::set<const SavedObject*>& seen) {
    if (!seen.insert(&saved).second)
        return;
    if (const auto* tensor = std::get_if<StoredTensor>(&saved.value))
        checkTensor(*tensor);
    if (const auto* container = std::get_if<SavedObject::Container>(&saved.value)) {
        expect(container->kind != SavedObject::Container::Dict || container->items.size() % 2 == 0,
               "a key has a value");
        for (const SavedObject::Pointer& item : container->items)
            checkSaved(*item, seen);
    }
}

void readData(std::string_view bytes) {
    const Bytes file = Bytes::copyOf(bytes);
    if (isNpy(bytes)) {
        checkTensor(readNpy(file));
    } else if (isSafetensors(bytes)) {
        for (const auto& entry : readSafetensors(file))
            checkTensor(entry.second);
    } else if (Zip::recognises(bytes) && bytes.find("data.pkl") == std::string_view::npos) {
        const Zip zip(file);
        for (const Zip::Member& member : zip.members())
            checkTensor(readNpy(zip.read(member)));
    } else {
        std::set<const SavedObject*> seen;
        checkSaved(*readTorchFile(file), seen);
    }
}

/// As far as the window takes a worker's word before it draws.
void readFrames(std::string_view bytes) {
    const Request request{.script = "x = 1\ny = 2\n"};
    RunBuilder builder({}, request.script);
    while (!builder.isFinished()) {
        std::optional<protocol::Message> message = protocol::decode(bytes);
        if (!message)
            break;
        if (const auto* some = std::get_if<protocol::TrialResults>(&*message)) {
            for (std::string_view rest = some->results.bytes; !rest.empty();)
                takeResult(rest);
        } else if (!std::holds_alternative<protocol::Ready>(*message)) {
            builder.take(std::move(*message));
        }
    }

    const Result result = resultOf(
        request, {Target()},
        {builder.isFinished() ? std::move(builder).finish() : std::move(builder).abandon(Status::Crash, "Exit", "")});
    tensorsToPicture(result.run(), request.script);
}

/// The frames of a saved run, which a fuzzer could not get past their checksum, as far as the window takes them.
void readSavedFrames(std::string_view bytes) {
    const std::shared_ptr<const Result> result = savedResultOf(savedRunIn(bytes)).result;
    result->troubledRow();
    for (const NamedTensor& tensor : tensorsToPicture(result->run(), result->request.script)) {
        result->differenceIn(tensor);
        savedTile(result->run(), {tensor.storage, tensor.dtype, tensor.layout, 4, 4});
    }
}

/// Also runs each kernel for a short while, with a valid pointer for every parameter.
void readPtx(std::string_view text) {
    PtxLauncher launcher{std::string(text)};
    std::vector<std::byte> memory(4096);
    const std::vector<uint64_t> arguments(8, launcher.add(memory));
    for (const std::string& name : launcher.module.kernelNames())
        launcher.run(name,
                     {.grid = {2, 1, 1}, .block = {64, 1, 1}, .dynamicSharedBytes = 1024, .maxInstructions = 2000},
                     arguments);
}

} // namespace

bool feedReader(std::string_view reader, std::string_view bytes) {
    if (reader == "protocol" || reader == "saved") {
        try {
            reader == "saved" ? readSavedFrames(bytes) : readFrames(bytes);
            return true;
        } catch (const protocol::ProtocolError&) {
            return false;
        }
    }
    static const std::map<std::string_view, void (*)(std::string_view)> readers{
        {"script", readCode}, {"paste", readPaste}, {"data", readData}, {"ptx", readPtx}};
    try {
        expect(readers.contains(reader), "the reader exists");
        readers.at(reader)(bytes);
        return true;
    } catch (const Error&) {
        return false;
    }
}

} // namespace stridescope::test
