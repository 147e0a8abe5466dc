#include "main/check_command.h"

#include "support/error.h"

namespace wavestep {

int check_command(const CheckOptions&) { fail("Wavestep has no checks yet."); }

}  // namespace wavestep
