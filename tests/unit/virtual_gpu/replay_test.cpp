// A replay notices when it differs from its recording.

#include <gmock/gmock.h>

#include "support/child_process.h"
#include "support/error.h"
#include "vgpu/driver/driver.h"
#include "vgpu/record/past.h"

namespace wavestep::vgpu::record {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class RecordedProgram : public testing::Test, private DriverObserver {
 protected:
  void SetUp() override {
    ChildOptions options{.path = GPU_CONTRACT_PROGRAM,
                         .arguments = {GPU_CONTRACT_PROGRAM},
                         .environment = current_environment()};
    driver_.prepare_environment(options.environment);
    ASSERT_EQ(ChildProcess(options).wait(), 0);
    process_->device->pause()->set_recorder(nullptr);
  }

  Epoch& last_epoch_with_waves() {
    History& history = scribe_->history();
    EpochNumber number = history.current().number;
    while (history.epoch(number).slices.empty()) --number;
    return history.epoch(number);
  }

  void replay(const Epoch& epoch) {
    const Device::Access still = process_->device->access();
    Replay(scribe_->history(), scribe_->machine()).go_to(epoch.end);
  }

 private:
  WaveListener listener_for(Process& /*process*/) override { return {}; }
  void process_connected(const std::shared_ptr<Process>& process) override {
    process_ = process;
    scribe_ = std::make_shared<Scribe>(process->device->machine(), SIZE_MAX);
    process->device->pause()->set_recorder(scribe_);
  }
  void process_gone(const std::shared_ptr<Process>& /*process*/) override {}

  Driver driver_{{.threads = 1}, *this};
  std::shared_ptr<Process> process_;
  std::shared_ptr<Scribe> scribe_;
};

TEST_F(RecordedProgram, AWaveThatGoesAnotherWayEndsTheReplay) {
  Epoch& epoch = last_epoch_with_waves();
  replay(epoch);
  epoch.slices.front().check ^= 1;
  EXPECT_THAT([&] { replay(epoch); },
              ThrowsMessage<Error>(HasSubstr(strfmt("differs from the recording at moment {}",
                                                    epoch.begin + epoch.slices.front().length))));
}

TEST_F(RecordedProgram, SoDoesAPageThatComesOutDifferently) {
  Epoch& epoch = last_epoch_with_waves();
  const auto written = std::ranges::find(epoch.touches, true, &PageUse::is_written);
  ASSERT_NE(written, epoch.touches.end());
  written->region->find(written->address)->at(epoch.number + 1).image->back() ^= std::byte{1};
  EXPECT_THAT([&] { replay(epoch); }, ThrowsMessage<Error>(HasSubstr("holds other data")));
}

}  // namespace
}  // namespace wavestep::vgpu::record
