#pragma once

#include "core/plan/device.h"

namespace stridescope {

class CpuDevice final : public Device {
public:
    explicit CpuDevice(const Guards& guards = {}) : m_guards(guards) {}

    /// Loads OpenBLAS now and not at the first product, for a worker that has time to spare.
    static void warmUp();

    std::byte* allocate(int64_t bytes) override;
    void release(std::byte* address) override;
    void upload(std::byte* address, const std::byte* host, int64_t bytes) override;
    void download(std::byte* host, const std::byte* address, int64_t bytes) override;

    void run(const MapPlan& plan) override;
    void run(const ReducePlan& plan) override;
    void run(const RowPlan& plan) override;
    void run(const IndexPlan& plan) override;
    void run(const GemmPlan& plan) override;

private:
    Guards m_guards;
};

} // namespace stridescope
