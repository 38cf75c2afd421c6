#include "core/record/target.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace stridescope::record {
namespace {

constexpr std::array<std::string_view, 5> engineNames{"auto", "cpu", "cuda", "sim", "torch"};

Target::Engine engineNamed(std::string_view name) {
    const auto* found = std::find(engineNames.begin(), engineNames.end(), name);
    if (found != engineNames.end())
        return static_cast<Target::Engine>(found - engineNames.begin());
    throw UsageError("there is no target '{}'", name).withHint("use auto, cpu, cuda, sim, torch or torch=PYTHON");
}

Guard guardOf(Target::Engine engine, std::string_view name) {
    const std::optional<Guard> guard = guardNamed(name);
    if (!guard)
        throw UsageError("there is no guard '{}'", name)
            .withHint("the guards are " + join({guardNames.begin(), guardNames.end()}, ", "));
    if (Target::hasGuard(engine, *guard))
        return *guard;
    if (engine == Target::Torch)
        throw UsageError("the guards belong to our own engine, and torch has none");
    const bool isCpu = engine == Target::Cpu;
    throw UsageError("'{}' guards {}, and {} has none", name, isCpu ? "a GPU launch" : "a CPU loop",
                     engineNames[engine])
        .withHint(fmt::format("use {},without={}", isCpu ? "sim" : "cpu", name));
}

Target::SimulatedGpu simulatedGpuNamed(std::string_view name) {
    if (name != "sim" && name != "none")
        throw UsageError("there is no GPU '{}'", name).withHint("use gpu=sim or gpu=none");
    return name == "sim" ? Target::SimulatedGpu::Always : Target::SimulatedGpu::Never;
}

DType floatTypeNamed(std::string_view name) {
    const std::optional<DType> dtype = dtypeNamed(name);
    if (!dtype || !isFloating(*dtype))
        throw UsageError("'{}' is not a floating-point dtype", name)
            .withHint("use float16, bfloat16, float32 or float64");
    return *dtype;
}

/// ssh may put the name into a command of the user's configuration, so it must be harmless to a shell too.
std::string hostNamed(std::string_view name) {
    const auto isAllowed = [](unsigned char c) {
        return std::isalnum(c) != 0 ||
               std::string_view("._-@:/[]+").find(static_cast<char>(c)) != std::string_view::npos;
    };
    if (name.starts_with('-') || name.find("@-") != std::string_view::npos ||
        !std::all_of(name.begin(), name.end(), isAllowed))
        throw UsageError("'{}' is not a host name", name)
            .withHint("put ports, keys and other options into ~/.ssh/config");
    return std::string(name);
}

/// A comma followed by the rest of a path belongs to that path.
std::vector<std::string> partsOf(const std::string& text) {
    std::vector<std::string> parts;
    for (const std::string_view part : split(text, ',')) {
        const bool followsPath =
            !parts.empty() && (parts.back().starts_with("torch=") || parts.back().starts_with("bundle="));
        if (followsPath && part.find('/') < part.find('='))
            parts.back() += "," + std::string(part);
        else
            parts.emplace_back(part);
    }
    return parts;
}

/// What follows "key=", if `part` starts so.
std::optional<std::string> valueOf(const std::string& part, std::string_view key) {
    if (!part.starts_with(key) || part[key.size()] != '=')
        return std::nullopt;
    if (part.size() == key.size() + 1)
        throw UsageError("{} needs a value", part);
    return part.substr(key.size() + 1);
}

} // namespace

bool Target::hasGuard(Engine engine, Guard guard) {
    if (engine == Torch)
        return false;
    if (guard == Guard::EmptyScalar)
        return engine == Auto || engine == Cpu;
    return engine != Cpu || guard == Guard::EmptyGemm || guard == Guard::OverlappingGemm;
}

Target Target::parse(const std::string& text) {
    if (text.find_first_of(std::string_view("\n\0", 2)) != std::string::npos)
        throw UsageError("a target must be one line");
    const std::vector<std::string> parts = partsOf(text);
    const std::optional<std::string> python = valueOf(parts[0], "torch");
    Target target{.text = text, .engine = python ? Torch : engineNamed(parts[0]), .python = python.value_or("")};
    for (size_t i = 1; i < parts.size(); ++i) {
        if (parts[i] == "dense")
            target.makesInputsDense = true;
        else if (parts[i] == "compile")
            target.compiles = true;
        else if (const auto dtype = valueOf(parts[i], "dtype"))
            target.floatType = floatTypeNamed(*dtype);
        else if (const auto guard = valueOf(parts[i], "without"))
            target.guards.switchOff(guardOf(target.engine, *guard));
        else if (const auto device = valueOf(parts[i], "device"))
            target.device = *device;
        else if (const auto gpu = valueOf(parts[i], "gpu"))
            target.simulatedGpu = simulatedGpuNamed(*gpu);
        else if (const auto host = valueOf(parts[i], "host"))
            target.host = hostNamed(*host);
        else if (const auto bundle = valueOf(parts[i], "bundle"))
            target.bundle = *bundle;
        else
            throw UsageError("the target has no option '{}'", parts[i])
                .withHint("the options are dense, compile, dtype=DTYPE, without=GUARD, device=DEVICE, gpu=sim, "
                          "gpu=none, host=HOST and "
                          "bundle=FOLDER");
    }
    if (!target.device.empty() && target.engine != Torch)
        throw UsageError("device= is an option of torch")
            .withHint("our own engine's devices are the targets cpu, cuda and sim");
    if (target.simulatedGpu != SimulatedGpu::WhenNeeded && target.engine != Torch)
        throw UsageError("gpu= is an option of torch").withHint("our own engine's simulated GPU is the target sim");
    if (target.changesTheCode() && target.engine != Torch)
        throw UsageError("compile and dtype= are options of torch")
            .withHint("for example --on torch --on torch,dtype=bfloat16");
    if (!target.bundle.empty() && target.host.empty())
        throw UsageError("bundle= says where stridescope is on another machine, so it goes with host=");
    return target;
}

bool Target::lacksGuard() const {
    for (size_t i = 0; i < guardNames.size(); ++i) {
        if (!guards.has(static_cast<Guard>(i)))
            return true;
    }
    return false;
}

Target Target::withContiguousInputs(bool isContiguous) const {
    Target changed = *this;
    changed.makesInputsDense = isContiguous;
    changed.text = changed.spelling();
    return changed;
}

std::string Target::spelling() const {
    std::string spelt = std::string(engineNames[engine]) + (python.empty() ? "" : "=" + python);
    for (const auto& [key, value] : {std::pair{",device=", device}, {",host=", host}, {",bundle=", bundle}})
        spelt += value.empty() ? "" : key + value;
    if (simulatedGpu != SimulatedGpu::WhenNeeded)
        spelt += simulatedGpu == SimulatedGpu::Always ? ",gpu=sim" : ",gpu=none";
    spelt += compiles ? ",compile" : "";
    spelt += floatType ? ",dtype=" + std::string(dtypeName(*floatType)) : "";
    spelt += makesInputsDense ? ",dense" : "";
    for (size_t i = 0; i < guardNames.size(); ++i)
        spelt += guards.has(static_cast<Guard>(i)) ? "" : ",without=" + std::string(guardNames[i]);
    return spelt;
}

} // namespace stridescope::record
