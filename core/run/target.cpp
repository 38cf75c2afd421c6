#include "core/run/target.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>

namespace stridescope {
namespace {

constexpr std::array<std::string_view, 4> engineNames{"auto", "cpu", "cuda", "sim"};

Target::Engine engineNamed(std::string_view name) {
    const auto* found = std::find(engineNames.begin(), engineNames.end(), name);
    if (found != engineNames.end())
        return static_cast<Target::Engine>(found - engineNames.begin());
    const bool isPlanned = name.substr(0, name.find('=')) == "torch";
    throw UsageError("{} '{}'", isPlanned ? "this version cannot run on" : "there is no target", name)
        .withHint("use auto, cpu, cuda or sim");
}

Guard guardOf(Target::Engine engine, std::string_view name) {
    const std::optional<Guard> guard = guardNamed(name);
    if (!guard)
        throw UsageError("there is no guard '{}'", name)
            .withHint("the guards are " + join({guardNames.begin(), guardNames.end()}, ", "));
    if (Target::hasGuard(engine, *guard))
        return *guard;
    const bool isCpu = engine == Target::Cpu;
    throw UsageError("'{}' guards {}, and {} has none", name, isCpu ? "a GPU launch" : "a CPU loop",
                     engineNames[engine])
        .withHint(fmt::format("use {},without={}", isCpu ? "sim" : "cpu", name));
}

} // namespace

bool Target::hasGuard(Engine engine, Guard guard) {
    if (guard == Guard::EmptyScalar)
        return engine == Auto || engine == Cpu;
    return engine != Cpu || guard == Guard::EmptyGemm || guard == Guard::OverlappingGemm;
}

Target Target::parse(const std::string& text) {
    const std::vector<std::string_view> parts = split(text, ',');
    Target target{.text = text, .engine = engineNamed(parts[0])};
    for (size_t i = 1; i < parts.size(); ++i) {
        constexpr std::string_view without = "without=";
        if (parts[i] == "dense")
            target.makesInputsDense = true;
        else if (parts[i].starts_with(without))
            target.guards.switchOff(guardOf(target.engine, parts[i].substr(without.size())));
        else
            throw UsageError("the target has no option '{}'", parts[i])
                .withHint("the options are dense and without=GUARD");
    }
    return target;
}

} // namespace stridescope
