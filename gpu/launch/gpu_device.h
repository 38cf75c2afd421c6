#pragma once

#include "gpu/launch/driver.h"

#include <memory>

namespace stridescope::gpu {

/// Turns plans into launches, in the same way for a real GPU and for the simulated one.
class GpuDevice final : public Device {
public:
    GpuDevice(std::shared_ptr<Driver> driver, const Guards& guards) : m_driver(std::move(driver)), m_guards(guards) {}

    std::string description() const override { return m_driver->description(); }
    bool isHost() const override { return false; }
    bool isRealGpu() const override { return m_driver->isReal(); }
    bool isLost() const override { return m_driver->isLost(); }
    void synchronize() override { m_driver->synchronize(); }

    std::byte* allocate(int64_t bytes, Contents contents) override;
    void release(std::byte* address) override;
    void upload(std::byte* address, const std::byte* host, int64_t bytes) override;
    void download(std::byte* host, const std::byte* address, int64_t bytes) override;
    void copy(std::byte* to, const std::byte* from, int64_t bytes) override;

    void run(const MapPlan& plan, CallObserver* observer) override;
    void run(const ReducePlan& plan, CallObserver* observer) override;
    void run(const RowPlan& plan, CallObserver* observer) override;
    void run(const IndexPlan& plan, CallObserver* observer) override;
    void run(const GemmPlan& plan, CallObserver* observer) override;

private:
    std::shared_ptr<Driver> m_driver;
    Guards m_guards;
};

} // namespace stridescope::gpu
