wavestep_unit_tests(values values)
