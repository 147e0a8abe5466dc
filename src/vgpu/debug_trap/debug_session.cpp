#include "vgpu/debug_trap/debug_session.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

namespace wavestep::vgpu {
namespace {

using wire::DebugOperation;
using wire::Exception;
using Source = ExceptionBoard::Source;

/// The arithmetic exceptions, address watches and memory violations.
constexpr uint32_t kOverridableTraps = 0x1ff;

}  // namespace

bool copy_out(ByteView data, ByteSpan buffer, uint32_t& size) {
  const size_t wanted = std::min<size_t>(std::exchange(size, data.size()), data.size());
  if (wanted > buffer.size()) return false;
  std::copy_n(data.begin(), wanted, buffer.begin());
  return true;
}

void DebugSession::set_runtime(const wire::RuntimeInfo& runtime, Device* device) {
  runtime_ = runtime;
  hardware_.reset();
  device_ = device;
  if (device != nullptr) hardware_.emplace(*device, gpus_, board_);
}

void DebugSession::announce_runtime() { board_.raise({}, Exception::Runtime); }

bool DebugSession::take_acknowledgement() {
  if (acknowledgements_ == 0) return false;
  --acknowledgements_;
  return true;
}

std::vector<wire::QueueEntry> DebugSession::queues() {
  std::vector<wire::QueueEntry> entries;
  if (device_ == nullptr) return entries;
  for (const QueueStatus& queue : device_->access()->queues()) {
    entries.push_back(entry_of(queue, gpus_));
  }
  return entries;
}

std::optional<wire::QueueEntry> DebugSession::find_queue(uint32_t id) {
  const std::vector<wire::QueueEntry> entries = queues();
  const auto found = std::ranges::find(entries, id, &wire::QueueEntry::queue_id);
  return found != entries.end() ? std::optional(*found) : std::nullopt;
}

std::optional<unsigned> DebugSession::find_gpu(uint32_t gpu_id) const {
  const auto found = std::ranges::find(gpus_, gpu_id, &wire::DeviceEntry::gpu_id);
  return found != gpus_.end() ? std::optional<unsigned>(found - gpus_.begin()) : std::nullopt;
}

void DebugSession::announce_queue(uint32_t id) {
  if (const auto queue = find_queue(id)) board_.raise(Source::queue(*queue), Exception::QueueNew);
}

bool DebugSession::release_queue(uint32_t id) { return !hardware_ || hardware_->release(id); }

void DebugSession::announce_deletion(const wire::QueueEntry& queue) {
  board_.clear(Source::queue(queue), ~wire::ExceptionMask{0});
  board_.raise(Source::device(queue.gpu_id), Exception::QueueDelete);
}

bool DebugSession::save_running_queues() {
  if (hardware_) hardware_->save_running_queues();
  return hardware_.has_value();
}

void DebugSession::remove_breakpoints() {
  if (device_ == nullptr) return;
  const Device::Access paused = device_->pause();
  breakpoints_.remove_all(device_->machine());
}

int64_t DebugSession::serve(DebugRequest& request) {
  if (hardware_) hardware_->note_writes(request.written);
  if (request.head.verb != DebugRequest::Verb::Ioctl) {
    if (device_ == nullptr) return 0;
    const Device::Access access = device_->access();  // Keeps the memory mapped.
    return breakpoints_.write(device_->machine(), request.head.address, request.buffer);
  }

  Arguments& arguments = request.head.arguments;
  switch (arguments.op) {
    case DebugOperation::SendRuntimeEvent: return send_runtime_event(arguments.event);
    case DebugOperation::SetExceptionsEnabled:
      board_.subscribe(arguments.exceptions_enabled);
      return 0;
    case DebugOperation::QueryDebugEvent: return query_event(arguments.event);
    case DebugOperation::QueryExceptionInfo:
      return query_exception_info(arguments.exception_info, request.buffer);
    case DebugOperation::GetQueueSnapshot:
      return take_snapshot<wire::QueueEntry>(queues(), Source::queue, arguments.snapshot,
                                             request.buffer);
    case DebugOperation::GetDeviceSnapshot:
      return take_snapshot(
          gpus_, [](const wire::DeviceEntry& gpu) { return Source::device(gpu.gpu_id); },
          arguments.snapshot, request.buffer);
    default:
      if (arguments.op > DebugOperation::GetDeviceSnapshot) return -EINVAL;
      // The kernel's header promises EACCES, but this is what its code gives.
      return hardware_ ? serve_on_hardware(arguments, request.buffer) : -EPERM;
  }
}

int64_t DebugSession::serve_on_hardware(Arguments& arguments, ByteSpan buffer) {
  switch (arguments.op) {
    case DebugOperation::SetWaveLaunchOverride: return override_traps(arguments.launch_override);
    case DebugOperation::SetWaveLaunchMode: {
      using enum wire::LaunchMode;
      const wire::LaunchMode mode = arguments.launch_mode;
      if (mode != Normal && mode != Halt && mode != SingleStep) return -EINVAL;
      hardware_->set_launch_mode(mode);
      return 0;
    }
    case DebugOperation::SetAddressWatch: {
      const std::optional<unsigned> gpu = find_gpu(arguments.set_watch.gpu_id);
      if (!gpu) return -ENODEV;
      const std::optional<unsigned> number = hardware_->set_watch(*gpu, arguments.set_watch);
      arguments.set_watch.id = number.value_or(~0U);
      return number ? 0 : -ENOMEM;
    }
    case DebugOperation::ClearAddressWatch: {
      const std::optional<unsigned> gpu = find_gpu(arguments.clear_watch.gpu_id);
      if (!gpu) return -ENODEV;
      return hardware_->clear_watch(*gpu, arguments.clear_watch.id) ? 0 : -EINVAL;
    }
    case DebugOperation::SetFlags: return set_flags(arguments.flags);
    default: return change_queues(arguments, buffer);
  }
}

int DebugSession::send_runtime_event(const Arguments::Event& event) {
  wire::ExceptionMask rest = event.exception_mask;
  const auto takes = [&](Exception exception) {
    return (std::exchange(rest, rest & ~mask_of(exception)) & mask_of(exception)) != 0;
  };
  if (takes(Exception::DeviceMemoryViolation)) {
    const std::optional<unsigned> gpu = find_gpu(event.gpu_id);
    if (!gpu) return -ENODEV;
    if (hardware_) hardware_->send_violation(*gpu);
  }
  if (takes(Exception::Runtime)) ++acknowledgements_;
  if (rest == 0) return 0;
  return hardware_ && hardware_->send_to_runtime(event.queue_id, rest) ? 0 : -EINVAL;
}

int DebugSession::override_traps(Arguments::LaunchOverride& request) {
  const uint32_t changed = std::exchange(request.support_request_mask, kOverridableTraps);
  if (request.override_mode > wire::OverrideMode::Replace) return -EPERM;
  if ((changed & ~kOverridableTraps) != 0) return -EACCES;
  request.enable_mask = hardware_->override_traps(request.enable_mask, changed);
  return 0;
}

// Memory is precise either way.
int DebugSession::set_flags(uint32_t& flags) {
  const uint32_t wanted = std::exchange(flags, flags_) & wire::kFlagPreciseMemory;
  if (wanted != 0 && (gpus_.front().capability & wire::kHasPreciseMemory) == 0) return -EACCES;
  flags_ = wanted;
  return 0;
}

int DebugSession::change_queues(const Arguments& arguments, ByteSpan buffer) {
  const bool suspends = arguments.op == DebugOperation::SuspendQueues;
  const size_t count = suspends ? arguments.suspend.num_queues : arguments.resume.num_queues;
  if (count > buffer.size() / sizeof(uint32_t)) return -EFAULT;
  std::vector<uint32_t> ids(count);
  const ByteSpan bytes = std::as_writable_bytes(std::span(ids));
  std::ranges::copy(buffer.first(bytes.size()), bytes.begin());
  const unsigned done =
      suspends ? hardware_->suspend(ids, arguments.suspend.exception_mask) : hardware_->resume(ids);
  std::ranges::copy(bytes, buffer.begin());
  return static_cast<int>(done);
}

int DebugSession::query_event(Arguments::Event& event) {
  const std::optional<Source> source = board_.next_source();
  const wire::ExceptionMask cleared = std::exchange(event, {}).exception_mask;
  if (!source) return -EAGAIN;
  event = {board_.clear(*source, cleared), source->gpu_id, source->queue_id};
  return 0;
}

int DebugSession::query_exception_info(Arguments::ExceptionInfo& request, ByteSpan buffer) {
  if (request.info_ptr == 0 || request.exception_code - 1 >= 64) return -EINVAL;
  const Exception exception{request.exception_code};
  const wire::ExceptionMask mask = mask_of(exception);
  const std::optional<unsigned> gpu = find_gpu(request.source_id);
  const std::optional<wire::QueueEntry> queue = find_queue(request.source_id);
  Source source;
  if ((mask & wire::kQueueExceptions) != 0 && queue) {
    source = Source::queue(*queue);
  } else if ((mask & wire::kDeviceExceptions) != 0 && gpu) {
    source = Source::device(request.source_id);
  } else if ((mask & wire::kProcessExceptions) == 0) {
    return -EINVAL;
  }
  if ((board_.status_of(source) & mask) == 0) return -ENODATA;

  const bool clears = request.clear_exception != 0;
  Bytes info;
  if (exception == Exception::Runtime) info = to_bytes(runtime_);
  if (exception == Exception::DeviceMemoryViolation && hardware_) {
    if (const auto violation = hardware_->violation(*gpu, clears)) info = to_bytes(*violation);
  }
  if (!copy_out(info, buffer, request.info_size)) return -EFAULT;
  if (clears) board_.clear(source, mask);
  return 0;
}

template <class Entry, class SourceOf>
int DebugSession::take_snapshot(std::span<const Entry> entries, SourceOf source_of,
                                Arguments::Snapshot& request, ByteSpan buffer) {
  const size_t stride = request.entry_size, size = std::min(stride, sizeof(Entry));
  const size_t count = std::min<size_t>(request.num_entries, entries.size());
  if (stride == 0) return -EINVAL;
  request.num_entries = entries.size();
  request.entry_size = size;
  for (size_t i = 0; i < count; ++i) {
    if (i * stride + size > buffer.size()) return -EFAULT;
    Entry entry = entries[i];
    entry.exception_status = board_.clear(source_of(entry), request.exception_mask);
    std::memcpy(&buffer[i * stride], &entry, size);
  }
  return 0;
}

}  // namespace wavestep::vgpu
