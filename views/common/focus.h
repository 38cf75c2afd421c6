#pragma once

#include "core/run/messages.h"

#include <QObject>

#include <functional>
#include <memory>

namespace stridescope {

/// A Run with the script that gave it.
struct Result {
    Request request;
    Run run;
};

using ResultPointer = std::shared_ptr<const Result>;

/// Gives the values of tensors that are too large to travel in a Run.
class TileSource {
public:
    using Receiver = std::function<void(const protocol::Tile&)>;

    virtual ~TileSource() = default;
    /// Calls `receive` later, unless `asker` has asked again by then.
    virtual void requestTile(QObject* asker, const ResultPointer& result, const protocol::TileRequest& request,
                             Receiver receive) = 0;
};

/// What the panels show: one run, and one current tensor, element and step in it. They follow this, and never call
/// each other.
class Focus final : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;

    /// The newest result, which says how the script stands now.
    const ResultPointer& latest() const { return m_latest; }
    /// The result that the pictures are of. While the script is half typed, that is an earlier one.
    const ResultPointer& pictured() const { return m_pictured; }
    bool isPictureStale() const { return m_pictured != m_latest; }
    /// The result whose steps the trace shows.
    const ResultPointer& traced() const { return m_isTraceStale ? m_pictured : m_latest; }
    void show(ResultPointer result, bool replacesPicture);
    void clear();

    /// Those of the pictured run, and the view that it was refused, if any.
    const std::vector<NamedTensor>& tensors() const { return m_tensors; }
    const NamedTensor* tensor() const;
    const std::string& tensorName() const { return m_tensorName; }
    /// The name may be one that only the next result will have.
    void setTensor(const std::string& name);
    /// Picks a tensor that this line binds, if there is one.
    void setTensorOfLine(int line);

    /// An index into the current tensor.
    const std::optional<Dims>& element() const { return m_element; }
    void setElement(const std::optional<Dims>& index);

    int step() const { return m_step; }
    void setStep(int step);

signals:
    void resultChanged();
    void tensorChanged();
    void elementChanged();
    void stepChanged();
    /// A panel asks for this place in the script to be shown.
    void lineRequested(int line);

private:
    ResultPointer m_latest;
    ResultPointer m_pictured;
    bool m_isTraceStale = false;
    std::vector<NamedTensor> m_tensors;
    std::string m_tensorName;
    std::optional<Dims> m_element;
    int m_step = -1;
};

} // namespace stridescope
