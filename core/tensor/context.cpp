#include "core/tensor/context.h"

#include "core/tensor/generator.h"
#include "core/tensor/observer.h"

#include <cassert>

namespace stridescope {
namespace {

thread_local Context* current = nullptr;

} // namespace

Context::Context(Device& device, const OpTable& table)
    : ops(table), m_device(device), m_defaultGenerator(std::make_unique<Generator>()),
      m_previous(std::exchange(current, this)) {
    generator = m_defaultGenerator.get();
}

Context::~Context() {
    current = m_previous;
}

Device& Context::deviceFor(Place place) {
    if (place.kind != Place::Cpu && !hasStoodInForGpu && observer) {
        hasStoodInForGpu = true;
        report({"device", Severity::Note,
                fmt::format("tensors on {} are computed on the CPU: {}", place.kindName(),
                            honoursPlaces ? "this version has no GPU device" : "the target is cpu")});
    }
    return m_device;
}

void Context::report(Finding finding) const {
    if (observer)
        observer->reports(std::move(finding));
}

Context& context() {
    assert(current);
    return *current;
}

} // namespace stridescope
