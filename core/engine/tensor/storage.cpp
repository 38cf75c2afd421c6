#include "core/engine/tensor/storage.h"

#include "core/base/error.h"
#include "core/engine/tensor/context.h"
#include "core/engine/tensor/write_watch.h"
#include "core/plan/device.h"

namespace stridescope::engine {

Storage::Storage(Place place, int64_t bytes, Contents contents)
    : m_device(context().deviceFor(place)), m_place(place), m_address(m_device.allocate(bytes, contents)),
      m_bytes(bytes), m_id(context().nextStorageId++) {
    if (WriteWatch* watch = writeWatch())
        watch->allocated(*this);
}

Storage::Storage(std::shared_ptr<Storage> whole, int64_t offset, int64_t bytes)
    : m_device(whole->m_device), m_place(whole->m_place), m_address(bytes == 0 ? nullptr : whole->m_address + offset),
      m_bytes(bytes), m_id(context().nextStorageId++), m_isPinned(true), m_whole(std::move(whole)) {
    if (WriteWatch* watch = writeWatch())
        watch->aliased(*this, *m_whole, offset);
}

Storage::Storage(Place place, std::shared_ptr<std::byte> memory, int64_t bytes)
    : m_device(context().deviceFor(place)), m_place(place), m_address(bytes == 0 ? nullptr : memory.get()),
      m_bytes(bytes), m_id(context().nextStorageId++), m_adopted(std::move(memory)) {}

Storage::~Storage() {
    if (!m_whole && !m_adopted)
        m_device.release(m_address);
}

void Storage::grow(int64_t bytes) {
    if (bytes <= m_bytes)
        return;
    if (m_isPinned)
        throw RuntimeError("a storage shared with NumPy cannot grow from {} to {} bytes", m_bytes, bytes);
    std::byte* larger = m_device.allocate(bytes, Contents::Zeros);
    m_device.copy(larger, m_address, m_bytes);
    if (!std::exchange(m_adopted, nullptr))
        m_device.release(m_address);
    m_address = larger;
    m_bytes = bytes;
}

} // namespace stridescope::engine
