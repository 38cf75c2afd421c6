#include "core/run/target.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace stridescope {
namespace {

Guard cpuGuard(std::string_view name) {
    const std::optional<Guard> guard = guardNamed(name);
    if (!guard)
        throw UsageError("there is no guard '{}'", name)
            .withHint("the guards are " + join({guardNames.begin(), guardNames.end()}, ", "));
    if (guard == Guard::EmptySoftmax || guard == Guard::EmptyDropout)
        throw UsageError("'{}' guards a GPU launch, and the CPU has none", name);
    return *guard;
}

} // namespace

Target Target::parse(const std::string& text) {
    const std::vector<std::string_view> parts = split(text, ',');
    const std::string_view name = parts[0].substr(0, parts[0].find('='));
    if (parts[0] != "auto" && parts[0] != "cpu") {
        const bool isPlanned = name == "cuda" || name == "sim" || name == "torch";
        throw UsageError("{} '{}'", isPlanned ? "this version cannot run on" : "there is no target", name)
            .withHint("use auto or cpu");
    }
    Target target{.text = text, .honoursPlaces = name == "auto"};
    for (size_t i = 1; i < parts.size(); ++i) {
        constexpr std::string_view without = "without=";
        if (parts[i] == "dense")
            target.makesInputsDense = true;
        else if (parts[i].starts_with(without))
            target.guards.switchOff(cpuGuard(parts[i].substr(without.size())));
        else
            throw UsageError("the target has no option '{}'", parts[i])
                .withHint("the options are dense and without=GUARD");
    }
    return target;
}

} // namespace stridescope
