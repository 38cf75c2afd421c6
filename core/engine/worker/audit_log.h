#pragma once

#include "core/engine/tensor/tensor.h"
#include "core/record/audit.h"

#include <functional>
#include <map>

/// Compares the results of a call with those of its repetition, and collects what an audit reports.
/// app/python/stridescope_worker/audit_log.py does the same for PyTorch.
namespace stridescope::engine {

class AuditLog {
public:
    /// Makes the call on contiguous copies of its operands. Unless `disturbance` is 0, their values are moved first.
    using Repetition = std::function<Tensors(int disturbance)>;

    void countCall() { ++m_audit.calls; }
    void noteUnchecked(const std::string& clause);
    /// `call` has its place and its operands. `resultNames` may be shorter than `actual`.
    void compare(const record::RepeatedCall& call, const Tensors& actual, const std::vector<std::string>& resultNames,
                 const Repetition& repeat);

    const record::Audit& audit() const { return m_audit; }

private:
    void noteLayer(const record::RepeatedCall& call, double error);
    void noteSuspect(record::RepeatedCall call, double excess);

    record::Audit m_audit;
    std::map<std::pair<std::string, bool>, size_t> m_layers;
    /// The position and the excess of the suspect for each module, op, direction and line.
    std::map<std::tuple<std::string, std::string, bool, int>, std::pair<size_t, double>> m_suspects;
};

/// A contiguous copy. Unless `disturbance` is 0, each float that is no whole number is off by one rounding step.
Tensor auditCopyOf(const Tensor& tensor, int disturbance = 0);

} // namespace stridescope::engine
