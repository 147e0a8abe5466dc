#include "target/private_stop.h"

namespace wavestep::target {

PrivateStop::PrivateStop(Host& host) : host_(host) { host_.hold(); }

PrivateStop::~PrivateStop() { host_.release(); }

}  // namespace wavestep::target
