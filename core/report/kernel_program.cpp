#include "core/report/kernel_program.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/checks/trials/operand.h"
#include "core/script/edit/literals.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace stridescope::report {
namespace {

using namespace trials;

constexpr std::string_view helpers = R"(
// Becomes whatever pointer the parameter is.
struct Address {
    void* at;
    template <class T> operator T*() const { return static_cast<T*>(at); }
};

template <class T>
static int countWrong(const char* name, const std::vector<T>& cells, std::vector<std::pair<long, double>> expected, double allowed) {
    int wrong = 0;
    for (const auto& [cell, value] : expected) {
        const double actual = static_cast<double>(cells[cell]);
        if (!(std::fabs(actual - value) <= allowed || actual == value || (actual != actual && value != value)) && wrong++ < 8)
            std::fprintf(stderr, "cell %ld of %s is %g, but should be %g\n", cell, name, actual, value);
    }
    return wrong;
}
)";

constexpr std::string_view structHelper = R"(
#include <tuple>

// The bytes of a struct, with each field set at its offset.
struct Fields {
    alignas(64) char bytes[32768] = {};
    template <class T> Fields& set(int offset, T value) { std::memcpy(bytes + offset, &value, sizeof value); return *this; }
};

template <int position, class... Parameters>
static auto structFor(void (*)(Parameters...), const Fields& fields) {
    return *reinterpret_cast<const std::tuple_element_t<position, std::tuple<Parameters...>>*>(fields.bytes);
}
)";

std::string_view typeOf(DType dtype) {
    return std::array{"unsigned char", "unsigned char", "signed char",   "short", "int",
                      "long",          "__half",        "__nv_bfloat16", "float", "double"}[static_cast<size_t>(dtype)];
}

std::string numberOf(const std::string& python) {
    return python == "True"                    ? "1"
           : python == "False"                 ? "0"
           : python.find("nan") != python.npos ? "NAN"
           : python.find("inf") == python.npos ? python
           : python.find('-') == python.npos   ? "INFINITY"
                                               : "-INFINITY";
}

std::string wrapped(const std::vector<std::string>& items) {
    std::string text;
    for (size_t i = 0, lineStart = 0; i < items.size(); ++i) {
        const bool breaks = text.size() - lineStart > 80;
        lineStart = breaks ? text.size() : lineStart;
        text += (i == 0 ? "" : breaks ? ",\n        " : ", ") + items[i];
    }
    return text;
}

/// The step between neighbours, if there are enough cells to be worth a loop and the loop gives each exactly.
std::optional<double> stepOf(const Values& cells) {
    constexpr int64_t mostListed = 8;
    if (cells.size() <= mostListed)
        return std::nullopt;
    const double start = cells[0].toDouble();
    const double step = cells[1].toDouble() - start;
    for (int64_t i = 0; i < cells.size(); ++i) {
        const double value = cells[i].toDouble();
        if (value != start + step * static_cast<double>(i) || std::abs(value) > 0x1p52 ||
            (value == 0 && std::signbit(value)))
            return std::nullopt;
    }
    return step;
}

std::string storageDefinition(const std::string& name, const Values& cells) {
    const std::string_view type = typeOf(cells.dtype);
    if (const std::optional<double> step = stepOf(cells)) {
        return fmt::format("    std::vector<{0}> {1}({2});\n    for (long i = 0; i < {2}; ++i)\n        {1}[i] = "
                           "{3}({4} + {5} * double(i));\n",
                           type, name, cells.size(),
                           fmt::format("static_cast<{}>", isReducedFloat(cells.dtype) ? "float" : type),
                           cells[0].toDouble(), *step);
    }
    std::vector<std::string> items;
    for (int64_t cell = 0; cell < cells.size(); ++cell) {
        const std::string number = numberOf(edit::literalOf(cells[cell], cells.dtype));
        items.push_back(isReducedFloat(cells.dtype) ? fmt::format("float({})", number) : number);
    }
    return fmt::format("    std::vector<{}> {} = {{{}}};\n", type, name, wrapped(items));
}

std::string withoutMarkers(const std::string& source) {
    std::string text;
    for (const std::string_view line : split(source, '\n')) {
        const bool isBlank = trimmed(line).empty() || line.starts_with("# ");
        if (!isBlank || !text.ends_with("\n\n"))
            text += std::string(isBlank ? "" : line.substr(0, line.find_last_not_of(' ') + 1)) + "\n";
    }
    return text;
}

/// Each cell that has to hold a certain value afterwards.
std::string checkOf(const KernelTrace& launch, int region, const KernelTrace* expected) {
    const Values& before = *launch.regions[region].before;
    std::map<int64_t, Scalar> wanted;
    for (int64_t cell = 0; cell < before.size(); ++cell)
        wanted[cell] = before[cell];
    double largest = 0;
    for (size_t i = 0; i < launch.arguments.size(); ++i) {
        const KernelArgument& argument = launch.arguments[i];
        const KernelArgument* twin = expected && expected->arguments[i].region >= 0 ? &expected->arguments[i] : nullptr;
        const KernelRegion* sound = twin ? &expected->regions[twin->region] : nullptr;
        const bool isKnown =
            sound && sound->before && sound->dtype == before.dtype && twin->layout.sizes == argument.layout.sizes;
        const Dims cells = argument.region == region ? cellsOf(argument.layout) : Dims();
        const Values values =
            isKnown && !cells.empty() ? gathered(sound->after.value_or(*sound->before), twin->layout) : Values();
        for (int64_t position = 0; position < std::ssize(cells); ++position)
            isKnown ? void(wanted[cells[position]] = values[position]) : void(wanted.erase(cells[position]));
        largest = std::max({largest, -rangeOf(values).first, rangeOf(values).second});
    }
    std::vector<std::string> items;
    items.reserve(wanted.size());
    for (const auto& [cell, value] : wanted)
        items.push_back(fmt::format(
            "{{{}, {}}}", cell, numberOf(value.isFloating() ? value.text() : edit::literalOf(value, before.dtype))));
    return fmt::format("    wrong += countWrong(\"storage{0}\", storage{0}, {{{1}}}, {2:.1g});\n", region,
                       wrapped(items),
                       isFloating(before.dtype) ? largest * std::max(16 * spacingAt(1, before.dtype), 1e-4) : 0.0);
}

bool isField(const KernelArgument& argument) {
    return argument.fieldOffset >= 0;
}

std::string addressOf(const KernelArgument& tensor) {
    return fmt::format("at{} + {}", tensor.region, tensor.layout.offset);
}

std::string fieldValueOf(const KernelArgument& field) {
    if (field.region >= 0)
        return addressOf(field);
    if (field.literal.empty() || field.literal == "nullptr")
        return field.literal.empty() ? "char()" : "static_cast<void*>(nullptr)";
    const std::string number = numberOf(field.literal);
    return fmt::format("static_cast<{}>({})", typeOf(field.dtype),
                       isReducedFloat(field.dtype) ? "float(" + number + ")" : number);
}

/// One for each parameter. The lines that fill in structs are added to `setUp`.
std::vector<std::string> argumentsOf(const KernelTrace& launch, std::string& setUp) {
    std::vector<std::string> arguments;
    for (const KernelArgument& each : launch.arguments) {
        if (each.isBehindAddress)
            throw Unsupported("C++ cannot express this case: {} reaches a tensor through a table of addresses",
                              launch.name)
                .withHint("the form pytorch takes any script");
        if (!isField(each)) {
            arguments.push_back(each.region < 0 ? numberOf(each.literal) : "Address{" + addressOf(each) + "}");
            continue;
        }
        if (each.parameter == std::ssize(arguments)) {
            setUp += fmt::format("    Fields fields{};\n", each.parameter);
            arguments.push_back(fmt::format("structFor<{0}>(&{1}, fields{0})", each.parameter, launch.name));
        }
        setUp += fmt::format("    fields{}.set({}, {}); // {}\n", each.parameter, each.fieldOffset, fieldValueOf(each),
                             each.name);
    }
    return arguments;
}

} // namespace

std::string kernelProgram(const KernelTrace& launch, const KernelTrace* expected) {
    const bool isOnGpu = !launch.grid.empty();
    std::string setUp;
    std::string checks;
    for (int i = 0; i < std::ssize(launch.regions); ++i) {
        const KernelRegion& region = launch.regions[i];
        if (region.storage < 0)
            continue;
        if (!region.before || (!isOnGpu && isReducedFloat(region.dtype)))
            throw Unsupported(
                "C++ cannot express this case: the storage of {} is too large to write out, or of a type that it lacks",
                region.name)
                .withHint("shrink it first");
        setUp += storageDefinition(fmt::format("storage{}", i), *region.before);
        setUp += !isOnGpu ? fmt::format("    auto* at{0} = storage{0}.data();\n", i)
                          : fmt::format("    {1}* at{0} = nullptr;\n    cudaMalloc(&at{0}, {2});\n    "
                                        "cudaMemcpy(at{0}, storage{0}.data(), {2}, cudaMemcpyHostToDevice);\n",
                                        i, typeOf(region.dtype), region.bytes);
        if (isOnGpu && region.after)
            checks += fmt::format("    cudaMemcpy(storage{0}.data(), at{0}, {1}, cudaMemcpyDeviceToHost);\n", i,
                                  region.bytes);
        checks += region.after
                      ? checkOf(launch, i,
                                expected && expected->arguments.size() == launch.arguments.size() ? expected : nullptr)
                      : "";
    }
    const std::vector<std::string> arguments = argumentsOf(launch, setUp);
    const bool hasStruct = std::any_of(launch.arguments.begin(), launch.arguments.end(), isField);
    const std::string call =
        !isOnGpu
            ? fmt::format("    {}({});\n", launch.name, join(arguments, ", "))
            : fmt::format("    {}<<<dim3({}), dim3({}), {}>>>({});\n    cudaError_t status = cudaGetLastError();\n    "
                          "if (status == cudaSuccess)\n        status = cudaDeviceSynchronize();\n"
                          "    if (status != cudaSuccess) {{\n        std::fprintf(stderr, \"%s\\n\", "
                          "cudaGetErrorString(status));\n        return 1;\n    }}\n",
                          launch.name, fmt::join(launch.grid, ", "), fmt::join(launch.block, ", "), launch.sharedBytes,
                          join(arguments, ", "));
    return fmt::format(
        "// {}\n#include <vector>\n{}{}{}\nint main() {{\n{}{}{}    int wrong = 0;\n{}    return wrong > 0;\n}}\n",
        isOnGpu ? "nvcc -std=c++17 -arch=native --expt-relaxed-constexpr reproducer.cu && compute-sanitizer ./a.out"
                : "c++ -std=c++17 -fpermissive reproducer.cpp && ./a.out",
        isOnGpu ? "" : "#include <cstdlib>\n#define restrict __restrict__\n", withoutMarkers(launch.source),
        std::string(helpers).append(hasStruct ? structHelper : ""),
        isOnGpu ? "    if (cudaFree(nullptr) != cudaSuccess) {\n        std::fprintf(stderr, \"there is no GPU to run "
                  "on\\n\");\n        return 2;\n    }\n"
                : "",
        setUp, call, checks);
}

} // namespace stridescope::report
