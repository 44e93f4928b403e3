# Each example is also a project of its own, which finds an installed vcost.
add_subdirectory(custom_estimator)
add_test(NAME example.custom_estimator COMMAND custom_estimator)
set_tests_properties(example.custom_estimator PROPERTIES PASS_REGULAR_EXPRESSION "RmsNorm: 830 cycles")
