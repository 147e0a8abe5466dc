// The part of Dispatcher that changes its observer and its recorder.

#include <utility>

#include "vgpu/device/dispatcher.h"
#include "vgpu/device/observer.h"
#include "vgpu/device/recorder.h"

namespace wavestep::vgpu {

void Dispatcher::set_observer(std::shared_ptr<DeviceObserver> observer) {
  spare_workgroups_.clear();
  for (Queue& queue : queues_) {
    if (!queue.dispatch) continue;
    for (const std::unique_ptr<Workgroup>& workgroup : queue.dispatch->resident) {
      workgroup->attachments.clear();
      workgroup->is_observed = false;
    }
    queue.dispatch->attachments.clear();
    if (observer) observer->dispatch_began(*queue.dispatch);
  }
  machine_.observer = std::move(observer);
}

void Dispatcher::set_recorder(std::shared_ptr<Recorder> recorder) {
  machine_.recorder = std::move(recorder);
  if (!machine_.recorder) return;
  for (const RunningDispatch* dispatch : dispatches()) machine_.recorder->dispatch_began(*dispatch);
}

}  // namespace wavestep::vgpu
