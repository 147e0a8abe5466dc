#include <bit>
#include <cerrno>

#include "vgpu/driver/gpu_model.h"
#include "vgpu/driver/ioctl.h"

namespace wavestep::vgpu {
namespace {

constexpr uint32_t kMaxQueues = MemoryFile::kDoorbells.end / sizeof(uint64_t);

/// The higher bits say which part of a partitioned GPU is meant.
bool runs_at(uint32_t percentage) { return field_of(percentage, 0, 8) != 0; }

int create_queue(Process& process, kfd_ioctl_create_queue_args& request) {
  const bool is_aql = request.queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE_AQL;
  const std::optional<unsigned> gpu = process.model.find_gpu(request.gpu_id);
  if (!gpu || !std::has_single_bit(request.ring_size) ||
      request.ring_size < KFD_MIN_QUEUE_RING_SIZE) {
    return EINVAL;
  }
  if (!is_aql && request.queue_type != KFD_IOC_QUEUE_TYPE_SDMA) return ENOTSUP;

  if (process.device->access()->queues().size() == kMaxQueues) return ENOMEM;
  const QueueLayout layout{.type = is_aql ? QueueType::Aql : QueueType::Sdma,
                           .ring = request.ring_base_address,
                           .ring_size = request.ring_size,
                           .read_pointer = request.read_pointer_address,
                           .write_pointer = request.write_pointer_address,
                           .context_save_area = request.ctx_save_restore_address,
                           .gpu = *gpu,
                           .context_save_size = request.ctx_save_restore_size,
                           .control_stack_size = request.ctl_stack_size};
  const std::optional<uint32_t> id = process.debug_target->create_queue(
      [&] { return process.device->access()->create_queue(layout); });
  if (!id) return EFAULT;
  request.queue_id = *id;
  request.doorbell_offset = MemoryFile::kDoorbells.begin + *id * sizeof(uint64_t);
  return 0;
}

int destroy_queue(Process& process, kfd_ioctl_destroy_queue_args& request) {
  const uint32_t id = request.queue_id;
  if (!process.device->access()->has_queue(id)) return EINVAL;
  process.debug_target->destroy_queue(id, [&] { process.device->pause()->destroy_queue(id); });
  return 0;
}

int update_queue(Process& process, kfd_ioctl_update_queue_args& request) {
  Device::Access device = process.device->access();
  if (!device->has_queue(request.queue_id)) return EINVAL;
  device.pause();
  device->set_queue_active(request.queue_id, runs_at(request.queue_percentage));
  return 0;
}

/// For a setting that makes no difference where compute units are only a number.
template <class Arguments>
int accept(Process& process, Arguments& request) {
  return process.device->access()->has_queue(request.queue_id) ? 0 : EINVAL;
}

constexpr Ioctl kIoctls[] = {
    handle<create_queue>(AMDKFD_IOC_CREATE_QUEUE),
    handle<destroy_queue>(AMDKFD_IOC_DESTROY_QUEUE),
    handle<update_queue>(AMDKFD_IOC_UPDATE_QUEUE),
    handle<accept<kfd_ioctl_set_cu_mask_args>>(AMDKFD_IOC_SET_CU_MASK),
    handle<accept<kfd_ioctl_alloc_queue_gws_args>>(AMDKFD_IOC_ALLOC_QUEUE_GWS),
};

}  // namespace

std::span<const Ioctl> queue_ioctls() { return kIoctls; }

}  // namespace wavestep::vgpu
