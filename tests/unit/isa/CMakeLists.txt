wavestep_unit_tests(isa vgpu_isa llvm hwy::hwy)

add_test(NAME unit.isa.baseline COMMAND isa_test --gtest_brief=1)
set_tests_properties(unit.isa.baseline PROPERTIES ENVIRONMENT WAVESTEP_TEST_BASELINE=1 TIMEOUT 600)
