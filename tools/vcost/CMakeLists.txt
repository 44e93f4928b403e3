find_package(CLI11 CONFIG REQUIRED)

vcost_program(vcost FOLDERS . LINK vcost::builtin vcost::fitter vcost::plugin vcost::report
                                   vcost::network_report CLI11::CLI11)
vcost_compile_in_batches(vcost)
target_include_directories(vcost PRIVATE ${PROJECT_SOURCE_DIR}/estimators)
target_compile_definitions(vcost PRIVATE VCOST_VERSION="${PROJECT_VERSION}")
