#pragma once

#include "core/base/scoped.h"
#include "core/engine/tensor/write_watch.h"
#include "core/record/write_journal.h"

namespace stridescope::engine {

class Recorder;

/// Keeps the journal of a run's writes, from its construction to its destruction. It has one rule for each kind of
/// plan, so a new op needs nothing here.
class JournalWatch final : public WriteWatch {
public:
    JournalWatch(const std::string& path, const Recorder& recorder) : m_journal(path), m_recorder(recorder) {}
    ~JournalWatch() override { m_journal.finish(); }
    JournalWatch(const JournalWatch&) = delete;
    JournalWatch& operator=(const JournalWatch&) = delete;

    void allocated(const Storage& storage) override;
    void aliased(const Storage& part, const Storage& whole, int64_t offset) override;
    void uploaded(const Tensor& tensor) override;
    void copied(const Storage& to, const Storage& from) override;
    void mapped(Functor functor, const Tensor& output, const Tensors& inputs) override;
    void reduced(const Tensors& outputs, const Tensor& input, const Layout& kept, const Layout& terms) override;
    void ranRows(RowKernel kernel, int dim, const Tensors& operands) override;
    void indexed(IndexKernel kernel, const Tensor& dense, const Tensor& index, const Tensor& table,
                 const Dims& tableStrides, int64_t indexStride) override;
    void multiplied(const Tensor& output, const Tensor& left, const Tensor& right, bool readsOutput) override;
    void worksOnHost(const Tensor& tensor) override;
    void converted() override;
    void launched(const Tensor& tensor) override;

private:
    static constexpr int64_t mostKeptBytes = 256 << 20;

    void add(record::Write write);
    void add(record::Write write, const Tensor& output);
    record::JournalValues keep(const Tensor& tensor, int64_t& bytesLeft);

    record::JournalWriter m_journal;
    const Recorder& m_recorder;
    // An origin can do without values but not without picks, so values do not use up their room.
    int64_t m_valueBytesLeft = mostKeptBytes;
    int64_t m_pickBytesLeft = mostKeptBytes;
    std::pair<int, record::TensorPlace> m_readByHost{-1, {}}; ///< With its step.
    Scoped<WriteWatch*> m_installed{writeWatch(), this};
};

} // namespace stridescope::engine
