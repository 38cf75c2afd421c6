#include "core/engine/worker/audit_log.h"

#include "core/base/doubles.h"
#include "core/engine/tensor/transfer.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace stridescope::engine {
namespace {

using namespace record;

constexpr int64_t sampledElementsOfSuspect = 64;
constexpr int disturbedRepetitions = 2;
constexpr size_t maxSuspects = 2000;

double gapBetween(double a, double b) {
    if (a == b || (std::isnan(a) && std::isnan(b)))
        return 0;
    return std::isfinite(a - b) ? std::abs(a - b) : errorOfNan;
}

double largestFinite(const std::vector<double>& numbers) {
    double largest = 0;
    for (const double number : numbers)
        largest = std::isfinite(number) ? std::max(largest, std::abs(number)) : largest;
    return largest;
}

Values pickedFrom(const Values& values, const Dims& positions) {
    Values picked(values.dtype, std::ssize(positions));
    for (int64_t i = 0; i < picked.size(); ++i)
        picked.set(i, values[positions[i]]);
    return picked;
}

/// Fills in the elements that are furthest off for their sensitivity, and the largest. Returns how far the worst is.
double takeSample(RepeatedCall& call, const Values& actual, const Values& expected,
                  const std::vector<Values>& disturbed) {
    const std::vector<double> wanted = toDoubles(expected);
    const double step = spacingAt(1, call.precision);
    const double floor = step * std::min(largestFinite(wanted), 1.0) + 1e-300;
    std::vector<double> excess = toDoubles(actual);
    for (int64_t i = 0; i < std::ssize(excess); ++i) {
        double noise = std::isfinite(wanted[i]) ? step * std::abs(wanted[i]) + floor : floor;
        for (const Values& moved : disturbed)
            noise += gapBetween(moved[i].toDouble(), wanted[i]);
        excess[i] = gapBetween(excess[i], wanted[i]) / noise;
    }
    Dims order(excess.size());
    std::iota(order.begin(), order.end(), 0);
    const auto last = order.begin() + std::min(sampledElementsOfSuspect, std::ssize(order));
    std::partial_sort(order.begin(), last, order.end(), [&](int64_t a, int64_t b) { return excess[a] > excess[b]; });
    call.positions.assign(order.begin(), last);
    const auto magnitude = [](double value) { return std::isfinite(value) ? std::abs(value) : 0; };
    call.positions.push_back(std::ranges::max_element(wanted, {}, magnitude) - wanted.begin());
    call.actual = pickedFrom(actual, call.positions);
    call.expected = pickedFrom(expected, call.positions);
    for (const Values& moved : disturbed)
        call.disturbed.push_back(pickedFrom(moved, call.positions));
    return excess[order[0]];
}

} // namespace

Tensor auditCopyOf(const Tensor& tensor, int disturbance) {
    if (!tensor || tensor.isNumber())
        return tensor;
    Values values = readValues(tensor);
    if (disturbance != 0 && isFloating(values.dtype)) {
        std::mt19937 signs(disturbance + values.size());
        const double step = spacingAt(1, values.dtype);
        for (int64_t i = 0; i < values.size(); ++i) {
            if (const double value = values[i].toDouble(); value != std::round(value))
                values.set(i, value * (signs() % 2 == 0 ? 1 + step : 1 - step));
        }
    }
    return tensorFromValues(values, tensor.sizes(), tensor.place());
}

void AuditLog::noteUnchecked(const std::string& clause) {
    if (std::ranges::count(m_audit.unchecked, clause) == 0)
        m_audit.unchecked.push_back(clause);
}

void AuditLog::noteLayer(const RepeatedCall& call, double error) {
    const auto [entry, isNew] = m_layers.try_emplace({call.module, call.isBackward}, m_audit.layers.size());
    const LayerError layer{call.module, call.op, call.isBackward, std::min(error, errorOfNan)};
    if (isNew)
        m_audit.layers.push_back(layer);
    else if (error > m_audit.layers[entry->second].error)
        m_audit.layers[entry->second] = layer;
}

void AuditLog::noteSuspect(RepeatedCall call, double excess) {
    const std::tuple place(call.module, call.op, call.isBackward, call.line);
    if (const auto known = m_suspects.find(place); known != m_suspects.end()) {
        if (excess > known->second.second) {
            known->second.second = excess;
            m_audit.suspects[known->second.first] = std::move(call);
        }
    } else if (m_suspects.size() < maxSuspects) {
        m_suspects[place] = {m_audit.suspects.size(), excess};
        m_audit.suspects.push_back(std::move(call));
    } else {
        noteUnchecked(fmt::format("results differ at more than {} places, and the rest were not judged", maxSuspects));
    }
}

void AuditLog::compare(const RepeatedCall& call, const Tensors& actual, const std::vector<std::string>& resultNames,
                       const Repetition& repeat) {
    const Tensors expected = repeat(0);
    ++m_audit.repeatedCalls;
    noteLayer(call, 0);
    std::vector<Tensors> disturbed;
    for (size_t i = 0; i < std::min(actual.size(), expected.size()); ++i) {
        if (!actual[i] || !expected[i])
            continue;
        RepeatedCall suspect = call;
        suspect.result = i < resultNames.size() ? resultNames[i] : fmt::format("result {}", i);
        suspect.sizes = actual[i].sizes();
        if (actual[i].sizes() != expected[i].sizes() || actual[i].dtype() != expected[i].dtype()) {
            noteLayer(call, errorOfNan);
            noteSuspect(std::move(suspect), HUGE_VAL);
            continue;
        }
        const Values given = readValues(actual[i]);
        const Values wanted = readValues(expected[i]);
        if (given == wanted)
            continue;
        double largestGap = 0;
        for (int64_t at = 0; at < given.size(); ++at)
            largestGap = std::max(largestGap, gapBetween(given[at].toDouble(), wanted[at].toDouble()));
        noteLayer(call, largestGap / std::max(largestFinite(toDoubles(wanted)), 1e-30));
        while (std::ssize(disturbed) < disturbedRepetitions)
            disturbed.push_back(repeat(static_cast<int>(disturbed.size()) + 1));
        std::vector<Values> moved;
        for (const Tensors& results : disturbed) {
            if (i < results.size() && results[i] && results[i].sizes() == suspect.sizes)
                moved.push_back(readValues(results[i]));
        }
        if (isFloating(given.dtype) && spacingAt(1, given.dtype) > spacingAt(1, suspect.precision))
            suspect.precision = given.dtype;
        const double excess = takeSample(suspect, given, wanted, moved);
        noteSuspect(std::move(suspect), excess);
    }
}

} // namespace stridescope::engine
