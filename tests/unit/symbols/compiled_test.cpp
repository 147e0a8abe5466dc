// What real compilers emit. CMakeLists.txt says how each file is built.

#include <dlfcn.h>
#include <elf.h>
#include <gmock/gmock.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>

#include "fake_frame.h"
#include "support/error.h"
#include "symbols/disassembler.h"
#include "symbols/elf_file.h"
#include "symbols/module.h"
#include "symbols/source_text.h"

namespace wavestep::symbols {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

std::string built(const std::string& name) { return BUILT "/" + name; }

unsigned line_of(const std::string& file, const std::string& label) {
  std::ifstream source(PROGRAMS "/" + file);
  unsigned number = 1;
  for (std::string line; std::getline(source, line); ++number) {
    if (line.ends_with("// @" + label)) return number;
  }
  fail("{} has no label {}.", file, label);
}

LineSites find_label(const Module& module, const std::string& file, const std::string& label) {
  return module.find_line(file, line_of(file, label));
}

std::vector<std::string> signatures(const Module& module, const std::string& name) {
  std::vector<std::string> found;
  for (const FunctionMatch& match : module.find_functions(name)) {
    found.push_back(match.after_prologue.function->signature);
  }
  return found;
}

const Variable& visible(const Module& module, uint64_t pc, const std::string& name) {
  for (const Scope* scope = module.scope_at(pc); scope != nullptr; scope = scope->parent) {
    for (const Variable* variable : scope->variables) {
      if (variable->name == name) return *variable;
    }
  }
  const Variable* global = module.find_variable(name, pc);
  if (global == nullptr) fail("No symbol {}.", name);
  return *global;
}

const Member& member(const Type* type, const std::string& name) {
  const auto& members = type->body().members;
  return members.at(std::ranges::find(members, name, &Member::name) - members.begin());
}

/// A frame of this very process.
struct OwnFrame : FakeFrame {
  uint64_t pc = 0;
  uint64_t bias = 0;
  std::shared_ptr<Module> module;

  size_t read_memory(Address address, ByteSpan out) override {
    std::memcpy(out.data(), reinterpret_cast<const void*>(address.offset), out.size());
    return out.size();
  }
  std::optional<uint64_t> thread_local_block(const Module& owner) override {
    void* block = nullptr;
    dlinfo(dlopen(owner.name().c_str(), RTLD_NOW | RTLD_NOLOAD), RTLD_DI_TLS_DATA,
           static_cast<void*>(&block));
    return reinterpret_cast<uint64_t>(block);
  }
  FrameContext context() { return {*this, bias, pc - bias}; }
  Location locate(const std::string& name) {
    return module->locate(visible(*module, pc - bias, name), context());
  }
  std::optional<uint64_t> integer(const std::string& name) {
    return read_unsigned(locate(name), sizeof(int), *this);
  }
};

/// Unwinds from the caller of this function, and hands the frames over while they still exist.
void with_own_stack(const std::function<void(std::vector<OwnFrame>&)>& use) {
  ucontext_t state;
  getcontext(&state);
  OwnFrame frame;
  for (const auto& [id, slot] : std::map<RegisterId, int>{{x86::kRbx, REG_RBX},
                                                          {x86::kRbp, REG_RBP},
                                                          {x86::kRsp, REG_RSP},
                                                          {12, REG_R12},
                                                          {13, REG_R13},
                                                          {14, REG_R14},
                                                          {15, REG_R15}}) {
    frame.registers[id] = to_bytes(state.uc_mcontext.gregs[slot]);
  }
  frame.pc = state.uc_mcontext.gregs[REG_RIP] - 1;

  std::vector<OwnFrame> frames;
  for (Dl_info info; dladdr(reinterpret_cast<void*>(frame.pc), &info) != 0;) {
    static std::map<void*, std::shared_ptr<Module>> modules;
    auto& module = modules[info.dli_fbase];
    if (!module)
      module =
          Module::open(info.dli_fname == std::string(program_invocation_name) ? "/proc/self/exe"
                                                                              : info.dli_fname);
    frame.module = module;
    frame.bias = module->is_position_independent() ? reinterpret_cast<uint64_t>(info.dli_fbase) : 0;
    OwnFrame& callee = frames.emplace_back(frame);
    const CallerState caller = module->unwind(callee.context()).value();
    for (const auto& [id, location] : caller.registers)
      frame.registers[id] = read_bits(location, 64, callee).bytes;
    frame.pc = read_unsigned(caller.return_address, 8, callee).value_or(0) -
               (caller.is_signal_frame ? 0 : 1);
  }
  use(frames);
}

class Host : public testing::TestWithParam<const char*> {
 protected:
  std::shared_ptr<Module> module = Module::open(built(GetParam()));
  bool is_optimized = std::string(GetParam()).ends_with("O2");
};
INSTANTIATE_TEST_SUITE_P(Compilers, Host,
                         testing::Values("gcc5_O0", "gcc5_O2", "gcc4_O0", "clang5_O0",
                                         "clang4_O2"));

TEST_P(Host, FindsFunctionsByWhatUsersType) {
  EXPECT_THAT(
      signatures(*module, "larger"),
      UnorderedElementsAre("geo::larger<int>(int, int)", "geo::larger<double>(double, double)"));
  EXPECT_THAT(signatures(*module, "geo::larger<int>"), ElementsAre("geo::larger<int>(int, int)"));
  EXPECT_THAT(signatures(*module, "scale(const char *)"), ElementsAre("geo::scale(char const*)"));
  EXPECT_THAT(signatures(*module, "_ZN3geo5scaleEi"), ElementsAre("geo::scale(int)"));
  EXPECT_THAT(signatures(*module, "::scale"), IsEmpty());
  EXPECT_EQ(module->find_functions("twice").size(), 2) << "one inlined copy in each unit";

  const Function& area = *module->find_functions("Box::area").at(0).after_prologue.function;
  EXPECT_EQ(area.enclosing_class->name, "geo::Box");
  EXPECT_TRUE(area.type->has_this);
  EXPECT_EQ(area.is_optimized, is_optimized);
}

TEST_P(Host, PlacesBreakpointsOnLines) {
  EXPECT_EQ(find_label(*module, "shapes.cc", "larger").sites.size(), 2);
  for (const CodeSite& site : find_label(*module, "shapes.h", "inlined").sites) {
    EXPECT_EQ(site.function->name, "geo::twice");
  }
  EXPECT_EQ(find_label(*module, "shapes.cc", "call").sites.at(0).function->name, "descend");
  EXPECT_EQ(find_label(*module, "shapes.cc", "opening").sites.at(0).address,
            module->find_functions("descend").at(0).after_prologue.address);

  const LineSites comment = find_label(*module, "shapes.cc", "comment");
  EXPECT_EQ(comment.line, line_of("shapes.cc", "recurse"));
  EXPECT_TRUE(comment.is_within_function);
  const LineEntry entry = module->line_at(comment.sites.at(0).address).value();
  EXPECT_EQ(entry.source.file->name, "shapes.cc");
  EXPECT_EQ(entry.source.file->path, PROGRAMS "/shapes.cc");
  EXPECT_TRUE(entry.is_statement);
  EXPECT_NE(module->line_at(entry.range.end).value().source, entry.source);

  EXPECT_FALSE(find_label(*module, "shapes.cc", "between").is_within_function);
  EXPECT_TRUE(module->find_line("programs/shapes.cc", 9999).file_is_known);
  EXPECT_FALSE(module->find_line("apes.cc", 1).file_is_known);
}

TEST_P(Host, ReadsTypes) {
  const Type* flags = module->find_type("geo::Flags");
  ASSERT_NE(flags, nullptr);
  EXPECT_EQ(member(flags, "high").bit_offset, 3);
  EXPECT_EQ(member(flags, "high").bit_size, 9);
  EXPECT_EQ(member(flags, "kLimit").constant, to_bytes(12));

  const Type* grid = module->find_type("geo::Grid<unsigned long,2>");
  ASSERT_NE(grid, nullptr);
  EXPECT_EQ(grid->name, "geo::Grid<unsigned long, 2>");
  EXPECT_EQ(grid->body().template_arguments.at(1).value, 2);
  EXPECT_EQ(member(grid, "cells").type->target->count, 3);
  EXPECT_EQ(member(grid, "cells").type->size(), 48);
  EXPECT_TRUE(grid->body().is_passed_by_value);

  const Type* box = module->find_type("geo::Box");
  EXPECT_EQ(member(box, "height").access, Access::Private);
  EXPECT_FALSE(box->body().is_passed_by_value);
  EXPECT_EQ(module->find_variable("geo::opaque")->type->target->size(), 16) << "from another unit";
  EXPECT_EQ(module->find_type("Flags"), nullptr);
  EXPECT_EQ(module->find_type("unsigned long")->size(), 8);
}

TEST_P(Host, LooksUpAndListsNames) {
  EXPECT_EQ(module->find_enumerator("geo::Color::Red").value().value, -1);
  EXPECT_EQ(module->find_enumerator("geo::kRight").value().type->name, "geo::Side");
  EXPECT_EQ(module->find_enumerator("geo::Side::kRight").value().value, 1);
  EXPECT_FALSE(module->find_enumerator("geo::Red"));
  EXPECT_EQ(module->find_variable("geo::hidden")->qualified_name,
            "geo::(anonymous namespace)::hidden");
  EXPECT_NE(module->find_variable("geo::Flags::count"), nullptr);
  EXPECT_TRUE(module->has_namespace("geo"));
  EXPECT_THAT(module->imports_at(module->find_functions("other").at(0).entry),
              testing::Contains(testing::Field(&Import::target, "geo")));
  const uint64_t other = module->find_functions("other").at(0).entry;
  EXPECT_EQ(module->find_variable("same_name", other)->declared.file->name, "opaque.cc");

  const auto starts = [](const char* start) {
    return [=](std::string_view name) { return name.starts_with(start); };
  };
  EXPECT_THAT(module->list_names(NameKind::Variable, starts("geo::s")), ElementsAre("geo::side"));
  EXPECT_THAT(module->list_names(NameKind::Function, starts("geo::s")), ElementsAre("geo::scale"));
  EXPECT_EQ(module->list_variables(starts("same_name")).size(), 2);
  EXPECT_EQ(module->list_functions(starts("geo::scale")).size(), 2);
  EXPECT_EQ(module->list_types(starts("geo::Color")).size(), 1);
}

void check_stack_of_descend(std::vector<OwnFrame>& frames) {
  std::erase_if(frames, [](OwnFrame& frame) { return !frame.module->name().starts_with(BUILT); });
  ASSERT_EQ(frames.size(), 3);
  const Function& inlined = *frames[0].module->scope_at(frames[0].context().pc)->function;
  EXPECT_EQ(inlined.name, "geo::twice");
  EXPECT_EQ(inlined.call_site.line, line_of("shapes.cc", "call"));
  for (int depth = 0; depth < 3; ++depth) EXPECT_EQ(frames[depth].integer("mine"), depth * 10);
  EXPECT_EQ(frames[0].integer("geo::Flags::count"), 3);
  EXPECT_EQ(frames[0].integer("geo::per_thread"), 42);

  const BaseClass& base = frames[0].module->find_type("geo::Box")->body().bases.at(0);
  const Address box = frames[0].locate("box").address().value();
  const Address named = locate_virtual_base(base, box, frames[0]);
  EXPECT_STREQ(*reinterpret_cast<const char**>(named.offset + 8), "shape");
}

TEST_P(Host, UnwindsAndReadsALiveStackThroughASignalHandler) {
  void* library = dlopen(built(GetParam()).c_str(), RTLD_NOW);
  ASSERT_NE(library, nullptr);
  static bool was_called;
  was_called = false;
  const auto previous = std::signal(SIGUSR1, [](int) {  // NOLINT(bugprone-signal-handler)
    was_called = true;
    with_own_stack(check_stack_of_descend);
  });
  reinterpret_cast<int (*)(int, void (*)())>(dlsym(library, "descend"))(2, [] { raise(SIGUSR1); });
  std::signal(SIGUSR1, previous);
  EXPECT_TRUE(was_called);
}

TEST(Image, DescribesAnExecutable) {
  const auto module = Module::open(built("fixed_address"));
  EXPECT_FALSE(module->is_position_independent());
  EXPECT_THAT(module->interpreter(), testing::HasSubstr("ld-linux"));
  EXPECT_THAT(module->needed_libraries(), testing::Contains("libc.so.6"));
  EXPECT_EQ(module->symbol_at(module->entry() + 1)->name(), "_start");
  EXPECT_EQ(module->dynamic_segment(), module->section_range(".dynamic"));
  EXPECT_EQ(module->find_data_symbol("geo::per_thread")->kind, ElfSymbol::Kind::ThreadLocal);
  EXPECT_EQ(module->find_symbol("_ZdlPvm@plt")->name(),
            "operator delete(void*, unsigned long)@plt");
  EXPECT_EQ(module->bytes_at(module->find_data_symbol("geo::Flags::count")->address)[0],
            std::byte{3});
}

TEST(Image, FollowsADebugLink) {
  const auto module = Module::open(built("stripped"));
  EXPECT_THAT(signatures(*module, "area"), ElementsAre("geo::Box::area() const"));
  const ByteView image = module->image();
  EXPECT_FALSE(Module::from_bytes("elsewhere", {image.begin(), image.end()})->has_debug_info());
}

TEST(Image, FindsADebugFileByBuildId) {
  const auto program = ElfFile::open(built("fixed_address"));
  std::string id;
  for (const std::byte byte : program->find_note("GNU", NT_GNU_BUILD_ID))
    id += strfmt("{:02x}", static_cast<unsigned>(byte));
  const std::filesystem::path link = built("debug/.build-id/" + id.insert(2, "/") + ".debug");
  std::filesystem::create_directories(link.parent_path());
  for (const auto& [target, is_right] : {std::pair{"stripped.debug", true}, {"gcc5_O0", false}}) {
    std::filesystem::remove(link);
    std::filesystem::create_symlink(built(target), link);
    EXPECT_EQ(program->open_debug_file(built("debug")) != nullptr, is_right);
  }
}

TEST(Image, RefusesWhatIsNoProgram) {
  for (const char* path : {BUILT "/missing", BUILT, PROGRAMS "/shapes.cc"})
    EXPECT_THROW(Module::open(path), Error);
  EXPECT_THROW(Module::open(built("stripped"), 0, uint64_t{1} << 40), Error);
}

TEST(FatBinary, ReadsSeveralCompressedBundles) {
  const auto host = Module::open(built("two_bundles"));
  std::vector<std::string> targets;
  for (const EmbeddedCodeObject& object : host->embedded_code_objects()) {
    targets.push_back(object.target_id);
    const auto device = Module::from_bytes("device", {object.image.begin(), object.image.end()});
    EXPECT_EQ(device->processor(), object.processor);
    EXPECT_EQ(device->kernels().front().wave_size, object.processor == "gfx1100" ? 32 : 64);
  }
  EXPECT_THAT(targets,
              UnorderedElementsAre("gfx90a:xnack-", "gfx1100", "gfx90a:xnack-", "gfx1100"));
}

TEST(Prologue, IncludesTheCodeThatPreloadingSkips) {
  const auto module = Module::open(built("device22_preloading"));
  ASSERT_FALSE(module->kernels().empty());
  for (const Kernel& kernel : module->kernels())
    EXPECT_GE(module->skip_prologue(kernel.entry), kernel.entry + 256);
}

TEST(FatBinary, KeepsKernelsApartFromTheirHost) {
  const auto host = Module::open(built("lanes"));
  const EmbeddedCodeObject& object = host->embedded_code_objects().front();
  const auto device = Module::open(host->name(), object.file_offset, object.file_size);
  const unsigned line = line_of("../../../programs/lanes.hip", "branch");
  EXPECT_FALSE(host->find_line("lanes.hip", line).is_within_function);
  EXPECT_TRUE(host->find_functions("diverge").at(0).after_prologue.is_launch_stub());

  const CodeSite site = device->find_line("lanes.hip", line).sites.at(0);
  EXPECT_TRUE(site.function->is_kernel);
  const Kernel& kernel = *device->kernel_at(site.function->entry);
  EXPECT_EQ(kernel.arguments.at(0).kind, "global_buffer");
  FakeFrame frame;
  frame.kernel = kernel.entry;
  EXPECT_FALSE(device->unwind({frame, 0, site.address}))
      << "upstream clang's entries have no rules";
  EXPECT_EQ(device->locate(visible(*device, site.address, "squares"), {frame}).address(),
            (Address{512, AddressSpace::Local}));
}

/// The offsets were read from the compilers' assembly output.
struct DeviceBuild {
  const char* name;
  const char* equal_sizes;
  const char* with_removed;
  const char* mixed;
};

void PrintTo(const DeviceBuild& build, std::ostream* out) { *out << build.name; }

class Device : public testing::TestWithParam<DeviceBuild> {
 protected:
  void SetUp() override {
    if (access(built(GetParam().name).c_str(), R_OK) != 0)
      GTEST_SKIP() << "That clang is not installed.";
    module = Module::open(built(GetParam().name));
  }

  /// Each is followed by a space. "-" is optimised out, and "?" is unknown.
  std::string offsets(const char* kernel, const char* label,
                      std::initializer_list<const char*> names) {
    const uint64_t pc = find_label(*module, "device.hip", label).sites.at(0).address;
    frame.kernel = module->find_functions(kernel).at(0).entry;
    std::string text;
    for (const char* name : names) {
      const Piece piece = module->locate(visible(*module, pc, name), {frame, 0, pc}).pieces.at(0);
      const char* absence = piece.reason == kOptimizedOut ? "- " : "? ";
      text += piece.address.space == AddressSpace::Local ? strfmt("{} ", piece.address.offset)
                                                         : absence;
    }
    return text;
  }

  std::shared_ptr<Module> module;
  FakeFrame frame;
};

const DeviceBuild kDeviceBuilds[] = {
    {"device15_O0", "0 256 512 ", "0 ? 512 ", "384 128 392 392 0 "},
    {"device15_O2", "0 256 512 ", "- - 0 ", "384 128 392 392 0 "},
    {"device22_O0", "256 512 0 ", "0 ? 512 ", "384 0 392 392 256 "},
    {"device22_O2", "256 512 0 ", "? ? 0 ", "384 0 392 392 256 "},
};
INSTANTIATE_TEST_SUITE_P(Compilers, Device, testing::ValuesIn(kDeviceBuilds));

TEST_P(Device, GivesEachSharedVariableItsOwnBytes) {
  EXPECT_EQ(offsets("equal_sizes", "equal", {"zeta", "alpha", "mid"}), GetParam().equal_sizes);
  EXPECT_EQ(offsets("with_removed", "removed", {"never_read", "never_named", "kept"}),
            GetParam().with_removed);
  EXPECT_EQ(
      offsets("mixed", "mixed", {"total", "at_file_scope", "dynamic", "dynamic_at_file_scope"}) +
          offsets("mixed", "helper", {"in_helper"}),
      GetParam().mixed);
  EXPECT_EQ(offsets("equal_sizes", "equal", {"at_file_scope"}), "? ") << "this kernel has none";
}

TEST_P(Device, KnowsTheTypeOfDynamicSharedMemory) {
  const uint64_t pc = module->find_functions("mixed<short>").at(0).entry;
  EXPECT_EQ(visible(*module, pc, "dynamic").type->target->name, "short");
  EXPECT_EQ(module->function_at(pc)->is_optimized, std::string(GetParam().name).ends_with("O2"));
}

TEST_P(Device, ReachesAManagedVariableThroughItsPointer) {
  frame.store({module->find_symbol("managed_count")->address + 0x9000}, uint64_t{0x7777});
  EXPECT_EQ(module->locate(*module->find_variable("managed_count"), {frame, 0x9000}).address(),
            Address{0x7777});
}

TEST(SharedVariable, IsNotShownInPlaceOfALaterOneOfItsName) {
  const auto module = Module::open(built("shared22_O0"));
  FakeFrame frame;
  frame.kernel = module->find_functions("two_blocks").at(0).entry;
  const auto address_at = [&](const char* label) {
    const uint64_t pc = find_label(*module, "shared.hip", label).sites.at(0).address;
    return module->locate(visible(*module, pc, "part"), {frame, 0, pc}).address();
  };
  EXPECT_EQ(address_at("first_block"), (Address{0, AddressSpace::Local}));
  EXPECT_EQ(address_at("second_block"), std::nullopt);
}

TEST(SourceText, IsNotBelievedAgainstTheCompilersChecksum) {
  const auto module = Module::open(built("device22_O0"));
  const SourceLine start = module->find_functions("helper").at(0).after_prologue.function->declared;
  EXPECT_EQ(SourceText("").function_at(start).value().back().line,
            line_of("device.hip", "helper") + 1);
  SourceFile edited = *start.file;
  edited.md5.value()[0] ^= 1;
  EXPECT_FALSE(SourceText("").function_at({&edited, start.line}));
}

TEST(SourceText, WithoutAChecksumIsBelievedIfNoNewerThanTheProgram) {
  const std::string program = testing::TempDir() + "program." + std::to_string(getpid());
  std::ofstream(program).close();
  const SourceFile file{.path = PROGRAMS "/device.hip"};
  const auto written = std::filesystem::last_write_time(file.path);
  std::filesystem::last_write_time(program, written + std::chrono::hours(1));
  EXPECT_TRUE(SourceText(program).function_at({&file, 1}));
  std::filesystem::last_write_time(program, written - std::chrono::hours(1));
  EXPECT_FALSE(SourceText(program).function_at({&file, 1}));
  std::filesystem::remove(program);
}

TEST(DeviceStack, CountsBytesAsTheProcessorDoes) {
  for (const auto& [name, scale] : {std::pair{"device22_O0", 64}, {"device22_gfx942", 1}}) {
    const auto module = Module::open(built(name));
    FakeFrame frame;
    const auto address_of = [&](const char* label, const char* variable, uint32_t s33) {
      frame.registers[amdgpu::kFramePointer] = to_bytes(s33);
      const uint64_t pc = find_label(*module, "device.hip", label).sites.at(0).address;
      return module->locate(visible(*module, pc, variable), {frame, 0, pc}).address().value();
    };
    EXPECT_EQ(address_of("helper", "value", 0).space, AddressSpace::PrivateLane);
    EXPECT_EQ(address_of("helper", "value", 0x4000),
              address_of("helper", "value", 0) + 0x4000 / scale);
    EXPECT_EQ(address_of("equal", "id", 0xdead00), address_of("equal", "id", 0)) << "in a kernel";

    const uint64_t entry = module->find_functions("helper").at(0).entry;
    EXPECT_FALSE(module->locate(visible(*module, entry, "value"), {frame, 0, entry}).address());
  }
}

TEST(Disassembler, ClassifiesControlFlow) {
  using Kind = Instruction::Kind;
  struct Case {
    const char* processor;
    std::vector<uint8_t> code;
    const char* text;
    Kind kind;
    std::optional<uint64_t> target;
  };
  const Case cases[] = {
      {"x86-64", {0x48, 0x89, 0xe5}, "mov    %rsp,%rbp", Kind::Other},
      {"x86-64", {0xc7, 0x45, 0xfc, 1, 0, 0, 0}, "movl   $0x1,-0x4(%rbp)", Kind::Other},
      {"x86-64", {0x0f, 0xb6, 0x04, 0x08}, "movzbl (%rax,%rcx),%eax", Kind::Other},
      {"x86-64", {0xf3, 0x48, 0xab}, "rep stos %rax,%es:(%rdi)", Kind::Other},
      {"x86-64", {0xe8, 0x10, 0, 0, 0}, "call   0x1015", Kind::Call, 0x1015},
      {"x86-64", {0xff, 0xe0}, "jmp    *%rax", Kind::Jump},
      {"x86-64", {0x74, 0xfe}, "je     0x1000", Kind::ConditionalBranch, 0x1000},
      {"x86-64", {0xc3}, "ret", Kind::Return},
      {"gfx90a", {0x04, 0x1e, 0x9e, 0xbe}, "s_swappc_b64 s[30:31], s[4:5]", Kind::Call},
      {"gfx90a", {0x1e, 0x1d, 0x80, 0xbe}, "s_setpc_b64 s[30:31]", Kind::Return},
      {"gfx90a", {0x04, 0x1d, 0x80, 0xbe}, "s_setpc_b64 s[4:5]", Kind::Jump},
      {"gfx942",
       {0x02, 0x00, 0x88, 0xbf},
       "s_cbranch_execz 0x100c",
       Kind::ConditionalBranch,
       0x100c},
  };
  for (const Case& expected : cases) {
    const Instruction actual = Disassembler(expected.processor)
                                   .decode(std::as_bytes(std::span(expected.code)), 0x1000)
                                   .value();
    EXPECT_EQ(actual.text, expected.text);
    EXPECT_EQ(actual.size, expected.code.size()) << expected.text;
    EXPECT_EQ(actual.kind, expected.kind) << expected.text;
    EXPECT_EQ(actual.target, expected.target) << expected.text;
  }
  EXPECT_FALSE(Disassembler("x86-64").decode(to_bytes(uint8_t{0xe8}), 0));
  // A reserved selector of SDWA.
  EXPECT_FALSE(Disassembler("gfx90a").decode(to_bytes(uint64_t{0x06060700'000000f9}), 0));
  EXPECT_THROW(Disassembler("gfx9999"), Error);
}

void read_scope(const Module& module, const Scope& scope, const FrameContext& frame) {
  for (const Variable* variable : scope.variables) module.locate(*variable, frame);
  for (const Scope* child : scope.children) read_scope(module, *child, frame);
}

/// Asks a module everything. Gives the number of functions that it knows.
size_t read_everything(const Module& module) {
  const auto all = [](std::string_view) { return true; };
  FakeFrame frame;
  frame.registers[x86::kRsp] = frame.registers[amdgpu::kFramePointer] = to_bytes(uint64_t{64});
  module.embedded_code_objects();
  module.needed_libraries();
  module.find_functions("twice");
  module.find_line("", 20);
  module.find_variable("geo::side");
  for (const auto& [type, declared] : module.list_types(all)) type->stripped()->body();
  for (const Variable* variable : module.list_variables(all)) module.locate(*variable, {frame});
  const std::vector<const Function*> functions = module.list_functions(all);
  for (const Function* function : functions) {
    const uint64_t pc = module.skip_prologue(function->entry);
    frame.kernel = function->entry;
    module.line_at(pc);
    module.imports_at(pc);
    module.unwind({frame, 0, pc});
    read_scope(module, *function->body, {frame, 0, pc});
  }
  return functions.size();
}

TEST(Corruption, NeverCrashesThrowsOrPrints) {
  // With --gtest_shuffle, every run has new damage.
  std::mt19937 random(testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle));
  testing::internal::CaptureStderr();
  for (const char* name :
       {"gcc5_O0", "gcc5_O2", "gcc4_O0", "clang5_O0", "clang4_O2", "device22_O2", "two_bundles"}) {
    const auto sound = Module::open(built(name));
    size_t functions = 0;
    for (int round = 0; round < 150; ++round) {
      Bytes image(sound->image().begin(), sound->image().end());
      if (round % 30 == 0) image.resize(64 + random() % (image.size() - 64));
      // Much of a small file is padding, so most changes go to bytes that are in use.
      for (int changes = 1 + round % 40; changes > 0;) {
        std::byte& byte = image[24 + random() % (image.size() - 24)];
        if (byte == std::byte{0} && random() % 8 != 0) continue;
        byte = std::byte(random() % 4 == 0 ? 0xff : random());
        --changes;
      }
      functions += read_everything(*Module::from_bytes(name, std::move(image)));
    }
    EXPECT_EQ(functions > 0, sound->has_debug_info()) << name;
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(Corruption, EndsACyclicTypeInAnError) {
  const auto module = Module::open(built("cyclic_types"));
  const Type* pointer = module->find_type("loop")->stripped();
  EXPECT_EQ(pointer->kind, TypeKind::Pointer);
  EXPECT_EQ(pointer->target->name, "<cyclic type>");
  const Type* nest = module->find_type("nest");
  EXPECT_EQ(member(nest, "self").type, nest);
}

}  // namespace
}  // namespace wavestep::symbols
