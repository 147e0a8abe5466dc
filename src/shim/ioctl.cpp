// Requests to /dev/kfd. Those that use events or descriptors are served here, the rest by the
// driver.

#include <sys/ioctl.h>

#include <cerrno>
#include <cstdarg>

#include "shim/dma_buf.h"
#include "shim/interpose.h"
#include "shim/session.h"

namespace wavestep::shim {
namespace {

using wire::ioctl_number;
using Outcome = wire::EventTable::Outcome;

int wait_for_events(wire::ControlBlock& control, kfd_ioctl_wait_events_args& request) {
  constexpr uint32_t kNoTimeout = ~uint32_t{0};
  const wire::Clock::time_point deadline =
      request.timeout == kNoTimeout ? wire::kNever
                                    : wire::now() + std::chrono::milliseconds(request.timeout);
  if (request.events_ptr == 0 && request.num_events != 0) return EFAULT;
  const Outcome outcome = control.events.wait(
      {reinterpret_cast<kfd_event_data*>(request.events_ptr), request.num_events},
      request.wait_for_all != 0, deadline);
  request.wait_result = outcome == Outcome::Complete   ? KFD_IOC_WAIT_RESULT_COMPLETE
                        : outcome == Outcome::TimedOut ? KFD_IOC_WAIT_RESULT_TIMEOUT
                                                       : KFD_IOC_WAIT_RESULT_FAIL;
  return outcome == Outcome::NoSuchEvent ? EINVAL : outcome == Outcome::Destroyed ? EIO : 0;
}

/// Gives zero or an errno.
int serve(const Session& session, uint32_t command, void* structure) {
  if (structure == nullptr) return EFAULT;
  wire::EventTable& events = session.control().events;
  switch (ioctl_number(command)) {
    case ioctl_number(AMDKFD_IOC_SET_EVENT):
      return events.raise(static_cast<kfd_ioctl_set_event_args*>(structure)->event_id) ? 0 : EINVAL;
    case ioctl_number(AMDKFD_IOC_RESET_EVENT):
      return events.reset(static_cast<kfd_ioctl_reset_event_args*>(structure)->event_id) ? 0
                                                                                         : EINVAL;
    case ioctl_number(AMDKFD_IOC_WAIT_EVENTS):
      return wait_for_events(session.control(),
                             *static_cast<kfd_ioctl_wait_events_args*>(structure));
    case ioctl_number(wire::kExportDmaBuf):
      return export_dma_buf(session, *static_cast<wire::ExportDmaBufArguments*>(structure));
    case ioctl_number(AMDKFD_IOC_GET_DMABUF_INFO):
      return describe_dma_buf(*static_cast<kfd_ioctl_get_dmabuf_info_args*>(structure));
    case ioctl_number(AMDKFD_IOC_IMPORT_DMABUF):
      return import_dma_buf(session, *static_cast<kfd_ioctl_import_dmabuf_args*>(structure));
    default: return session.ask_ioctl(command, structure);
  }
}

}  // namespace

INTERPOSE int ioctl(int fd, unsigned long command, ...) noexcept {
  static constinit Original<int(int, unsigned long, ...)> original("ioctl");
  va_list rest;
  va_start(rest, command);
  void* const structure = va_arg(rest, void*);
  va_end(rest);

  const Session* const session = Session::current();
  if (session == nullptr || _IOC_TYPE(command) != AMDKFD_IOCTL_BASE || !session->is_device(fd)) {
    return original(fd, command, structure);
  }
  const int error = serve(*session, command, structure);
  if (error == 0) return 0;
  errno = error;
  return -1;
}

}  // namespace wavestep::shim
