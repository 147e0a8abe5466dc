#include "main/doctor.h"

#include "support/error.h"

namespace wavestep {

int run_doctor(const DoctorOptions&) { fail("Wavestep has no doctor yet."); }

}  // namespace wavestep
