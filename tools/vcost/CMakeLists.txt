find_package(CLI11 CONFIG REQUIRED)

vcost_program(vcost FOLDERS . LINK vcost::builtin vcost::fitter vcost::plugin vcost::profile_report
                                   CLI11::CLI11)
target_compile_definitions(vcost PRIVATE VCOST_VERSION="${PROJECT_VERSION}")
