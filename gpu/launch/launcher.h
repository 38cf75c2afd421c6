#pragma once

#include "gpu/launch/driver.h"

namespace stridescope::gpu {

/// What the host code for one plan works with.
struct Launcher {
    Driver& driver;
    const Guards& guards;
    CallObserver* observer;

    const KernelTable& kernels() const { return driver.kernels(); }

    template <class Arguments>
    void launch(Launch shape, Kernel<Arguments> kernel, const Arguments& arguments) const {
        shape.entry = kernel.entry;
        shape.arguments = &arguments;
        launch(shape);
    }

    /// Records it, validates it, and only then hands it to the driver.
    void launch(const Launch& launch) const;
    void report(Finding finding) const;
    /// While someone is watching, a fault has to surface in the step that caused it.
    void settle() const;
};

/// Null for 0 bytes.
std::byte* allocateOrThrow(Driver& driver, int64_t bytes, Contents contents);

/// Device memory for the launches of one plan. Releasing takes its turn after them.
class Scratch {
public:
    Scratch(Driver& driver, int64_t count, DType dtype, Contents contents = Contents::Unspecified)
        : operand{allocateOrThrow(driver, checkedProduct(count, itemSize(dtype)), contents), dtype}, m_driver(driver) {}
    ~Scratch() {
        if (operand.address)
            m_driver.release(operand.address);
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;

    const Operand operand;

private:
    Driver& m_driver;
};

// One file for each.
void launchMap(const Launcher& launcher, const MapPlan& plan);
void launchDropout(const Launcher& launcher, const MapPlan& plan);
void launchReduce(const Launcher& launcher, const ReducePlan& plan);
void launchRows(const Launcher& launcher, const RowPlan& plan);
/// An index with a null address stands for zeros.
void launchIndexed(const Launcher& launcher, const IndexPlan& plan);
void launchGemm(const Launcher& launcher, const GemmPlan& plan);

} // namespace stridescope::gpu
