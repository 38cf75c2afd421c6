#pragma once

#include "core/plan/gemm.h"

struct cublasContext;
struct CUstream_st;

namespace stridescope::gpu {

/// cuBLAS, loaded on first use: it is 600 MB of the user's own, and all else works without it.
class Cublas {
public:
    /// Throws if the library is not installed.
    explicit Cublas(CUstream_st* stream);

    void gemm(const GemmPlan& plan) const;

private:
    cublasContext* m_handle = nullptr;
};

} // namespace stridescope::gpu
