#pragma once

#include "core/base/dtype.h"
#include "core/base/finding.h"
#include "core/base/scoped.h"
#include "core/plan/guards.h"
#include "core/tensor/place.h"

#include <memory>

namespace stridescope {

class Device;
class Generator;
class Observer;
class OpTable;

/// Everything that one run of the engine shares. It is current on its thread from construction to destruction.
class Context {
public:
    Context(Device& device, const OpTable& table);
    ~Context();
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;

    Device& deviceFor(Place place);
    /// The dtype that a new tensor gets when this one is asked for.
    DType dtypeFor(DType asked) const { return makesOnlyFloat64 && isFloating(asked) ? DType::Float64 : asked; }
    void report(Finding finding) const;

    const OpTable& ops;
    Guards guards;
    Observer* observer = nullptr;
    Generator* generator;
    /// Whether the script's devices count: mixing them is then an error, and a missing GPU is worth a note.
    bool honoursPlaces = true;
    bool makesOnlyFloat64 = false;
    bool isGradEnabled = true;
    DType defaultFloat = DType::Float32;
    Place defaultPlace;
    int64_t nextStorageId = 0;
    int64_t nextNodeNumber = 0;
    bool hasStoodInForGpu = false;

private:
    Device& m_device;
    std::unique_ptr<Generator> m_defaultGenerator;
    Context* m_previous;
};

Context& context();

/// Ops in this scope are the engine's own business: they leave no steps and no graph.
class Unobserved {
    Scoped<Observer*> m_observer{context().observer, nullptr};
    Scoped<bool> m_gradMode{context().isGradEnabled, false};
};

} // namespace stridescope
