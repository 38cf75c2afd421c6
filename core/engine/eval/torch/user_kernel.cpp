#include "core/engine/eval/torch/user_kernel.h"

#include "core/engine/autograd/step.h"
#include "core/engine/eval/interpreter.h"
#include "core/engine/eval/python/containers.h"
#include "core/engine/eval/python/protocols.h"
#include "core/engine/eval/torch/kernel_arguments.h"
#include "core/plan/device.h"

#include <algorithm>
#include <array>
#include <filesystem>

namespace stridescope::engine::eval {
namespace {

Dims extentOf(const Value& value, const char* what) {
    Dims sizes = dimsOf(value);
    if (sizes.empty() || sizes.size() > 3)
        throw ValueError("a {} is an int or a tuple of up to three, not {}", what, repr(value));
    sizes.resize(3, 1);
    return sizes;
}

class UserKernel final : public Object {
public:
    explicit UserKernel(const NativeSource& source)
        : m_kernel(context().openNative(source)), m_name(source.name), m_isCuda(isCudaFile(source.path)) {}

    std::string typeName() const override { return "kernel"; }
    std::string repr() override { return "<kernel " + m_name + ">"; }

    Value call(const CallArgs& args) override {
        if (m_isCuda)
            throw TypeError("{0} is a CUDA kernel, so it needs a grid and a block: {0}[grid, block](...)", m_name);
        return launch({}, args);
    }

    Value item(const Value& key) override {
        const Sequence* parts = key.as<Sequence>();
        if (!m_isCuda)
            throw TypeError("{} is a C or C++ function, so it is called without brackets", m_name);
        if (!parts || parts->items.size() < 2 || parts->items.size() > 3)
            throw TypeError("{} is launched with [grid, block] or [grid, block, shared_bytes]", m_name);
        const NativeCall shape{.grid = extentOf(parts->items[0], "grid"),
                               .block = extentOf(parts->items[1], "block"),
                               .sharedBytes = parts->items.size() > 2 ? parts->items[2].toInt() : 0};
        return function(m_name, [kernel = self(), shape](const CallArgs& args) {
            return kernel.as<UserKernel>()->launch(shape, args);
        });
    }

private:
    Value launch(NativeCall call, const CallArgs& args) {
        if (!args.keywords.empty())
            throw TypeError("{} takes no keyword arguments", m_name);
        StepStart start{.name = m_name, .isNative = true};
        const Tensors tensors = addKernelArguments(call, args.positional, m_name, m_isCuda);
        for (size_t i = 0; i < call.arguments.size(); ++i) {
            if (tensors[i])
                start.inputs.push_back(tensors[i]);
        }
        const bool isOnRealGpu = m_isCuda && context().offersGpu && context().deviceFor({Place::Cuda}).isRealGpu();
        call.mode = context().makesOnlyFloat64 ? NativeCall::Wide
                    : isOnRealGpu              ? NativeCall::OnGpu
                                               : NativeCall::Checked;
        Value returned;
        runStep(start, [&](int) {
            if (Observer* observer = context().observer) {
                call.mostTracedAccesses = observer->roomForAccesses();
                if (m_isCuda)
                    observer->calls({"launch",
                                     {{"kernel", m_name},
                                      {"grid", call.grid},
                                      {"block", call.block},
                                      {"shared_bytes", Scalar(call.sharedBytes)}}});
            }
            if (isOnRealGpu) // it runs on a stream of its own
                context().deviceFor({Place::Cuda}).synchronize();
            NativeResult result = m_kernel->run(call);
            returned = result.returned ? Value(*result.returned) : Value();
            return conclude(std::move(result), tensors);
        });
        return returned;
    }

    /// Returns the tensors that it has written.
    static Tensors conclude(NativeResult result, const Tensors& arguments) {
        if (!result.output.empty())
            Interpreter::current().host().prints(result.output);
        for (Finding& finding : result.findings)
            context().report(std::move(finding));
        if (Observer* observer = context().observer) {
            for (const auto& [argument, finding] : result.unwrittenOutputs)
                observer->suspectsUnwritten(arguments[argument], finding);
            observer->ranKernel(std::move(result.trace));
        }
        if (result.failure) {
            context().report(*result.failure);
            throw RuntimeError("{}", result.failure->message);
        }
        Tensors written;
        for (const size_t argument : result.writtenArguments) {
            written.push_back(arguments[argument]);
            written.back().storage().countWrite();
        }
        return written;
    }

    std::unique_ptr<NativeKernel> m_kernel;
    std::string m_name;
    bool m_isCuda;
};

std::string besideScript(const Value& path) {
    return (std::filesystem::path(context().scriptPath).parent_path() / path.toText()).string();
}

std::vector<std::string> includeFoldersOf(const Value& include) {
    if (include.isNone())
        return {};
    const auto* folders = include.as<Sequence>();
    if (!folders)
        return {besideScript(include)};
    std::vector<std::string> paths;
    for (const Value& folder : folders->items)
        paths.push_back(besideScript(folder));
    return paths;
}

std::vector<std::string> macrosOf(const Value& define) {
    const auto* dict = define.as<Dict>();
    if (define.isNone())
        return {};
    if (!dict || dict->isSet)
        throw TypeError("define= takes a dict of macros and their values, not a {}", typeName(define));
    std::vector<std::string> macros;
    for (const auto& [name, value] : dict->entries()) {
        const auto* number = value.as<Scalar>();
        if (value.isNone())
            macros.push_back(name.toText());
        else if (number)
            macros.push_back(name.toText() + "=" +
                             (number->isFloating() ? number->text() : std::to_string(number->toInt())));
        else if (typeName(value) == "str")
            macros.push_back(name.toText() + "=" + value.toText());
        else
            throw TypeError("define= gives {} a {}, but a macro is a number, a string or None", name.toText(),
                            typeName(value));
    }
    return macros;
}

std::map<std::string, std::string> headerTextsOf(const Value& headers) {
    if (headers.isNone())
        return {};
    const auto* dict = headers.as<Dict>();
    if (!dict || dict->isSet)
        throw TypeError("headers= takes a dict of paths and their texts, not a {}", typeName(headers));
    std::map<std::string, std::string> texts;
    for (const auto& [path, text] : dict->entries())
        texts[std::filesystem::absolute(besideScript(path)).lexically_normal()] = text.toText();
    return texts;
}

Value openKernel(const Items& a) {
    const std::filesystem::path file = a[0].toText();
    constexpr std::array endings{".cu", ".cuh", ".c", ".cc", ".cpp", ".cxx", ".h", ".hpp"};
    if (std::count(endings.begin(), endings.end(), file.extension()) == 0)
        throw ValueError("{} is no .cu, .c or .cpp file", file.string());
    if (!context().openNative)
        throw Unsupported("{} would be compiled and run with your rights, which has not been allowed", file.string())
            .raisedAs("NativeNotAllowed")
            .because(ErrorCause::NativeNotAllowed)
            .withHint("pass --allow-native if you trust it");
    NativeSource source{.path = besideScript(a[0]),
                        .name = a[1].toText(),
                        .options = {.includes = includeFoldersOf(a[2]), .defines = macrosOf(a[3])}};
    if (!a[4].isNone())
        source.options.unsavedFiles[std::filesystem::absolute(source.path).lexically_normal()] = a[4].toText();
    source.options.unsavedFiles.merge(headerTextsOf(a[5]));
    return std::make_shared<UserKernel>(source);
}

} // namespace

Names stridescopeNames() {
    return {define("kernel", "file, name, include?, define?, source?, headers?", openKernel)};
}

} // namespace stridescope::engine::eval
