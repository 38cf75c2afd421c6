#pragma once

#include "core/plan/gemm.h"
#include "core/plan/loop_plans.h"

namespace stridescope {

/// Owns memory and runs plans. The host may compute with its addresses, but must not read or write through them.
class Device {
public:
    virtual ~Device() = default;

    /// Zero-filled memory; null for 0 bytes. Throws if there is not enough.
    virtual std::byte* allocate(int64_t bytes) = 0;
    virtual void release(std::byte* address) = 0;
    virtual void upload(std::byte* address, const std::byte* host, int64_t bytes) = 0;
    virtual void download(std::byte* host, const std::byte* address, int64_t bytes) = 0;

    virtual void run(const MapPlan& plan) = 0;
    virtual void run(const ReducePlan& plan) = 0;
    virtual void run(const RowPlan& plan) = 0;
    virtual void run(const IndexPlan& plan) = 0;
    virtual void run(const GemmPlan& plan) = 0;
};

} // namespace stridescope
