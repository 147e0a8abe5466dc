#include "engine/check/memory_facts.h"

#include <elf.h>

#include <algorithm>
#include <set>

#include "engine/check/shared_objects.h"
#include "engine/check/source_intent.h"
#include "support/format.h"

namespace wavestep::engine {
namespace {

using findings::Object;

/// The ELF header's ABI version is 0 for version 2.
unsigned code_object_version(const symbols::Module& module) {
  return std::to_integer<unsigned>(module.image()[EI_ABIVERSION]) + 2;
}

bool has_dynamic_stack(const symbols::Module& module, const symbols::Kernel& kernel) {
  // Bit 11 of the descriptor's code properties.
  constexpr size_t kByte = 57;
  const ByteView descriptor = module.bytes_at(kernel.descriptor);
  return descriptor.size() > kByte && (std::to_integer<unsigned>(descriptor[kByte]) & 8) != 0;
}

class Facts final : public findings::MemoryFacts {
 public:
  explicit Facts(UntracedProgram& program)
      : program_(program), source_(strfmt("/proc/{}/exe", program.pid())) {}

  pid_t pid() const override { return program_.pid(); }

  std::vector<Allocation> allocations() override {
    std::vector<Allocation> all;
    for (const wire::Allocation& each : program_.with_log().log().allocations()) {
      all.push_back(
          {{AddressRange{0, each.size} + each.address, "", each.site, each.freed_at}, each.call});
    }
    return all;
  }

  uint64_t call_of(uint64_t ring, uint64_t packet) override {
    return program_.with_log().log().writer_of(ring, packet).value_or(wire::Call{}).number;
  }

  findings::KernelFacts kernel(uint64_t entry) override {
    const UntracedProgram::Access access = program_.with_gpu_code();
    const Image* const image = access.program().image_at(entry);
    if (image == nullptr || image->belongs_to_runtime()) return {};
    const symbols::Kernel* const kernel = image->module->kernel_at(entry - image->bias);
    findings::KernelFacts facts{
        .code_object = image->extent(),
        .code_object_version = code_object_version(*image->module),
        .has_dynamic_stack = kernel != nullptr && has_dynamic_stack(*image->module, *kernel),
        .device = device_layout(*image),
        .shared = shared_layout(*image, entry)};
    if (!facts.device.padding.empty())
      facts.code_object.end = std::max(facts.code_object.end, facts.device.padding.back().end);
    return facts;
  }

  findings::Intent intent(uint64_t pc, AddressSpace space, bool writes,
                          const std::vector<Object>& variables) override {
    // The kernel has been asked for, so its code is known.
    const UntracedProgram::Access access = program_.with_log();
    const Image* const image = access.program().image_at(pc);
    if (image == nullptr) return {};
    modules_.insert(image->module);
    return read_intent(*image, source_, pc, space, writes, variables);
  }

  std::optional<Object> local_variable(uint64_t pc, uint32_t stack_pointer, uint32_t frame_pointer,
                                       uint64_t offset) override {
    const UntracedProgram::Access access = program_.with_log();
    const Image* const image = access.program().image_at(pc);
    if (image == nullptr) return std::nullopt;
    return private_object(*image, pc, stack_pointer, frame_pointer, offset);
  }

 private:
  UntracedProgram& program_;
  // With the program's lock.
  symbols::SourceText source_;
  std::set<std::shared_ptr<symbols::Module>> modules_;  ///< Whose files `source_` points to.
};

}  // namespace

std::unique_ptr<findings::MemoryFacts> make_memory_facts(UntracedProgram& program) {
  return std::make_unique<Facts>(program);
}

}  // namespace wavestep::engine
