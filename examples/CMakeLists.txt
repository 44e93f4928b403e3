# Each example but `c` is also a project of its own, which finds an installed vcost.
add_subdirectory(first)
add_test(NAME example.first COMMAND first)
set_tests_properties(example.first PROPERTIES PASS_REGULAR_EXPRESSION "4096 rows: 1[0-9][0-9][.0-9]* us")

add_subdirectory(custom_estimator)
add_test(NAME example.custom_estimator COMMAND custom_estimator)
set_tests_properties(example.custom_estimator PROPERTIES PASS_REGULAR_EXPRESSION "RmsNorm: 830 cycles")

add_subdirectory(columns)
add_test(NAME example.columns COMMAND columns)
set_tests_properties(example.columns PROPERTIES PASS_REGULAR_EXPRESSION "800 bytes: 112 cycles")

add_subdirectory(plugin)
add_test(NAME example.plugin.linked COMMAND plugin_host)
add_test(NAME example.plugin.loaded COMMAND plugin_host $<TARGET_FILE:acme>)
set_tests_properties(
  example.plugin.linked example.plugin.loaded
  PROPERTIES PASS_REGULAR_EXPRESSION "^Clip<half>: 580 cycles, from acme\n[^\n]*: 1500 cycles, from acme\n$")

add_test(NAME example.gated COMMAND vcost_networks gated gated.onnx)
set_tests_properties(example.gated PROPERTIES FIXTURES_SETUP gated)
add_test(NAME example.plugin.operator COMMAND vcost model gated.onnx --dim tokens=128 --strict
                                              --plugin $<TARGET_FILE:acme>)
set_tests_properties(example.plugin.operator PROPERTIES FIXTURES_REQUIRED gated
                                                        PASS_REGULAR_EXPRESSION "201,?326,?592 MACs")
add_test(NAME example.plugin.pass COMMAND vcost model ${CMAKE_CURRENT_SOURCE_DIR}/plugin/activations.json
                                          --dump-graph --plugin $<TARGET_FILE:acme>)
set_tests_properties(example.plugin.pass PROPERTIES PASS_REGULAR_EXPRESSION
                                                    "SquaredRelu %[0-9]+ : f16.64/data,512.*tanh")

add_subdirectory(machine)

add_subdirectory(poplar_estimators)
add_test(NAME example.poplar_estimators COMMAND poplar_estimators)
set_tests_properties(example.poplar_estimators PROPERTIES PASS_REGULAR_EXPRESSION "Rotary: 988 cycles")

add_test(NAME example.fit COMMAND vcost fit ${CMAKE_CURRENT_SOURCE_DIR}/fit/measurements.csv)
set_tests_properties(
  example.fit PROPERTIES PASS_REGULAR_EXPRESSION
                         "140 . 54.ceil.rows/6. . 30.ceil.rows/6..ceil.columns/4.\n")
add_test(NAME example.fit.by_hand COMMAND vcost estimate Gather<half> rows=64,7 --estimators
                                          ${CMAKE_CURRENT_SOURCE_DIR}/fit/by_hand.json)
set_tests_properties(example.fit.by_hand PROPERTIES PASS_REGULAR_EXPRESSION "^88 ")

add_subdirectory(balance)
add_test(NAME example.balance COMMAND balance)
set_tests_properties(example.balance PROPERTIES PASS_REGULAR_EXPRESSION "improved")

add_subdirectory(lowering)
add_test(NAME example.lowering COMMAND lowering)
set_tests_properties(example.lowering PROPERTIES PASS_REGULAR_EXPRESSION "cycles: popops::UnaryOp1D<GELU_ERF")

add_subdirectory(graphs)
add_test(NAME example.graphs COMMAND graphs)

# The all-reduce outweighs what four devices save on the narrow layer, but not on the wide one.
add_subdirectory(compiler)
add_test(NAME example.compiler COMMAND compiler)
set_tests_properties(example.compiler PROPERTIES PASS_REGULAR_EXPRESSION
                                                 "chose .matmul gelu[^\n]* on 1\n.*chose .matmul gelu[^\n]* on 4\n")

# tests/package/run says where these figures come from.
add_subdirectory(c)
add_test(NAME example.c_client COMMAND c_client)
set_tests_properties(example.c_client PROPERTIES PASS_REGULAR_EXPRESSION
                                                 "column: 830 92 110\ngraph: 137438953472 MACs")
add_test(NAME example.c_pass COMMAND c_pass)
set_tests_properties(example.c_pass PROPERTIES PASS_REGULAR_EXPRESSION "32 x [^ ]* of 524288 cycles")
