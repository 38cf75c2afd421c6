#pragma once

/// Marks a function that GPU kernels may call too.
#ifdef __CUDACC__
#define SS_HD __host__ __device__
#else
#define SS_HD
#endif
