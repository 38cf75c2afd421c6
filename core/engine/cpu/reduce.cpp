#include "core/engine/cpu/cpu_device.h"
#include "core/engine/cpu/rows.h"
#include "core/engine/cpu/tiles.h"
#include "core/plan/functor_math.h"

#include <memory>
#include <numeric>

namespace stridescope::engine {
namespace {

using namespace cpu;

constexpr int64_t blockLength = 2048;
constexpr int64_t leastLanes = 16;

template <class T>
struct Partial {
    TotalOf<T> value = 0;
    int64_t position = -1; ///< Of an extreme, once there is one.
};

/// Outputs are computed a panel at a time: one of them along its terms, or many side by side if those lie closer. With
/// few panels, each one's terms are cut into stretches as well. Only the sizes say where, so the result is the same on
/// any number of threads.
template <class T>
class Reduction {
public:
    explicit Reduction(const ReducePlan& plan)
        : m_plan(plan), m_terms(plan.reduced), m_termCount(plan.reduced.count()) {
        Dims& sizes = m_terms.sizes;
        const auto firstLong =
            std::find_if(sizes.begin(), sizes.end(), [](int64_t size) { return size >= leastLanes; });
        if (firstLong != sizes.end() && m_termCount >= blockLength) {
            std::swap(sizes[0], *firstLong);
            std::swap(m_terms.strides[0][0], m_terms.strides[0][firstLong - sizes.begin()]);
        }
        const int64_t across = plan.kept.sizes[0];
        if (across >= leastLanes &&
            (sizes[0] < leastLanes || std::abs(plan.kept.strides[1][0]) < std::abs(m_terms.strides[0][0])))
            m_width = partsOf(across, partsOf(across, blockLength));
        m_panelsInRow = partsOf(across, m_width);
        m_panels = plan.kept.count() / across * m_panelsInRow;
        constexpr int64_t enoughJobs = 32;
        constexpr int64_t longestStretch = 1 << 30; // for 32-bit positions
        const int64_t leastStretch = std::max<int64_t>(2 * leastWorkPerThread / m_width, 512);
        m_stretch = std::clamp(partsOf(m_termCount, partsOf(enoughJobs, m_panels)), leastStretch, longestStretch);
    }

    void run() const {
        const int64_t stretches = std::max<int64_t>(partsOf(m_termCount, m_stretch), 1);
        if (m_plan.reducer == Reducer::Sum && stretches == 1 && m_width == 1 && m_plan.kept.sizes.size() == 1 &&
            m_terms.sizes.size() == 1 && m_terms.strides[0][0] == 1 &&
            m_plan.input.dtype == computeType(m_plan.input.dtype))
            return sumPackedRows();
        const auto room = std::make_unique_for_overwrite<std::byte[]>(
            stretches > 1 ? m_panels * stretches * m_width * sizeof(Partial<T>) : 0);
        auto* all = reinterpret_cast<Partial<T>*>(room.get());
        parallelFor(m_panels * stretches, std::min(m_stretch, m_termCount + leastLanes) * m_width,
                    [&](int64_t begin, int64_t end) {
                        for (int64_t job = begin; job < end; ++job) {
                            auto* partials =
                                stretches > 1 ? &all[job * m_width]
                                              : reinterpret_cast<Partial<T>*>(scratch(0, m_width * sizeof(Partial<T>)));
                            const Panel panel = panelAt(job / stretches);
                            const int64_t first = job % stretches * m_stretch;
                            const int64_t last = std::min(first + m_stretch, m_termCount);
                            m_width == 1 ? reduceAlong(panel, first, last, *partials)
                                         : reduceAcross(panel, first, last, partials);
                            if (stretches == 1)
                                store(panel, partials);
                        }
                    });
        for (int64_t panel = 0; stretches > 1 && panel < m_panels; ++panel) {
            Partial<T>* partials = &all[panel * stretches * m_width];
            for (int64_t stretch = 1; stretch < stretches; ++stretch) {
                for (int64_t i = 0; i < m_width; ++i)
                    merge(partials[i], partials[stretch * m_width + i]);
            }
            store(panelAt(panel), partials);
        }
    }

private:
    struct Panel {
        int64_t output = 0;
        int64_t input = 0;
        int64_t width = 0;
    };

    bool seeksExtreme() const { return m_plan.reducer == Reducer::Max || m_plan.reducer == Reducer::Min; }
    size_t direction() const { return m_plan.reducer == Reducer::Max ? 0 : 1; }
    TotalOf<T> neutral() const { return m_plan.reducer == Reducer::Prod ? 1 : 0; }

    /// The commonest case, in which finding each panel would cost a quarter of the time.
    void sumPackedRows() const {
        const auto* input = reinterpret_cast<const T*>(m_plan.input.address);
        const int64_t outputStride = m_plan.kept.strides[0][0];
        parallelFor(m_panels, m_termCount + leastLanes, [&](int64_t begin, int64_t end) {
            std::array<TotalOf<T>, 256> totals;
            for (int64_t count = 0; (count = std::min(end - begin, std::ssize(totals))) > 0; begin += count) {
                for (int64_t i = 0; i < count; ++i)
                    totals[i] = m_loops.sum(input + (begin + i) * m_plan.kept.strides[1][0], m_termCount);
                m_narrow(elementAt(m_plan.output, begin * outputStride), outputStride, totals.data(), 1, count);
            }
        });
    }

    Panel panelAt(int64_t number) const {
        const LoopNest& kept = m_plan.kept;
        const int64_t start = number % m_panelsInRow * m_width;
        Panel panel{start * kept.strides[0][0], start * kept.strides[1][0], std::min(m_width, kept.sizes[0] - start)};
        number /= m_panelsInRow;
        for (size_t dim = 1; number > 0; number /= kept.sizes[dim++]) {
            panel.output += number % kept.sizes[dim] * kept.strides[0][dim];
            panel.input += number % kept.sizes[dim] * kept.strides[1][dim];
        }
        return panel;
    }

    const T* packed(int64_t offset, int64_t stride, int64_t length) const {
        return rowOf<T>(withPackedRows(1, {elementAt(m_plan.input, offset), m_plan.input.dtype, stride},
                                       computeType(m_plan.input.dtype), length, 1),
                        0);
    }

    bool beats(TotalOf<T> value, const Partial<T>& old) const {
        return old.position < 0 ||
               (!functors::isNan(old.value) && !(direction() == 0 ? value <= old.value : value >= old.value));
    }

    void merge(Partial<T>& into, const Partial<T>& later) const {
        if (!seeksExtreme())
            into.value = m_plan.reducer == Reducer::Sum ? into.value + later.value : into.value * later.value;
        else if (beats(later.value, into))
            into = later;
    }

    void take(const T* block, int64_t length, int64_t position, Partial<T>& partial) const {
        if (m_plan.reducer == Reducer::Sum) {
            partial.value += m_loops.sum(block, length);
        } else if (m_plan.reducer == Reducer::Prod) {
            for (int64_t i = 0; i < length; ++i)
                partial.value *= block[i];
        } else if (const T best = m_loops.extreme[direction()](block, length); beats(best, partial)) {
            const T* first = functors::isNan(best) ? std::find_if(block, block + length, functors::isNan<T>)
                                                   : std::find(block, block + length, best);
            partial = {*first, position + (first - block)};
        }
    }

    void reduceAlong(const Panel& panel, int64_t first, int64_t last, Partial<T>& partial) const {
        const int64_t stride = m_terms.strides[0][0];
        partial = {neutral()};
        forEachRow(m_terms, first, last, [&](const Offsets& offsets, int64_t length) {
            for (int64_t done = 0; done < length; done += blockLength) {
                const int64_t count = std::min(blockLength, length - done);
                take(packed(panel.input + offsets[0] + done * stride, stride, count), count, first + done, partial);
            }
            first += length;
        });
    }

    void reduceAcross(const Panel& panel, int64_t first, int64_t last, Partial<T>* partials) const {
        const int64_t width = panel.width;
        auto* totals = reinterpret_cast<TotalOf<T>*>(scratch(2, width * sizeof(TotalOf<T>)));
        auto* best = reinterpret_cast<T*>(scratch(3, width * sizeof(T)));
        auto* positions = reinterpret_cast<PositionOf<T>*>(scratch(4, width * sizeof(T)));
        std::fill_n(totals, width, neutral());
        std::fill_n(positions, width, 0);
        if (m_plan.reducer == Reducer::Sum && m_plan.input.dtype == computeType(m_plan.input.dtype) &&
            m_plan.kept.strides[1][0] == 1) {
            forEachRow(m_terms, first, last, [&](const Offsets& offsets, int64_t rows) {
                m_loops.addRows(totals, packed(panel.input + offsets[0], 1, width), width, rows, m_terms.strides[0][0]);
            });
            // A group of floats may have overflowed, and then the rows are added again one by one.
            if (const TotalOf<T> whole = std::reduce(totals, totals + width);
                functors::isNan(whole) || functors::isInf(whole))
                std::fill_n(totals, width, 0);
            else
                first = last;
        }
        PositionOf<T> position = 0;
        forEachElement(m_terms, first, last, [&](const Offsets& offsets) {
            const T* row = packed(panel.input + offsets[0], m_plan.kept.strides[1][0], width);
            if (m_plan.reducer == Reducer::Sum)
                m_loops.addRows(totals, row, width, 1, 0);
            else if (m_plan.reducer == Reducer::Prod)
                std::transform(row, row + width, totals, totals, std::multiplies<>());
            else if (position == 0)
                std::copy_n(row, width, best);
            else
                m_loops.keepExtremes[direction()](best, positions, row, position, width);
            ++position;
        });
        for (int64_t i = 0; i < width; ++i)
            partials[i] =
                seeksExtreme() && position > 0 ? Partial<T>{best[i], first + positions[i]} : Partial<T>{totals[i]};
    }

    void store(const Panel& panel, const Partial<T>* partials) const {
        constexpr int64_t wordsInPartial = 2;
        const int64_t stride = m_plan.kept.strides[0][0];
        m_narrow(elementAt(m_plan.output, panel.output), stride, &partials->value, wordsInPartial, panel.width);
        for (int64_t i = 0; m_plan.position && i < panel.width; ++i)
            *reinterpret_cast<int64_t*>(elementAt(*m_plan.position, panel.output + i * stride)) = partials[i].position;
    }

    const ReducePlan& m_plan;
    const TypedLoops<T>& m_loops = tunedLoops().of<T>();
    const CastRow m_narrow = castRow(m_plan.output.dtype, std::is_integral_v<T> ? DType::Int64 : DType::Float64);
    LoopNest m_terms;
    int64_t m_termCount;
    int64_t m_width = 1;
    int64_t m_panelsInRow = 0;
    int64_t m_panels = 0;
    int64_t m_stretch = 0;
};

} // namespace

void CpuDevice::run(const ReducePlan& plan, CallObserver* observer) {
    if (observer)
        observer->calls(describe(plan));
    if (plan.kept.count() > 0)
        visitComputeType(plan.input.dtype, [&]<class T>(T) { Reduction<T>(plan).run(); });
}

} // namespace stridescope::engine
