find_package(CLI11 CONFIG REQUIRED)

# The words of the command line become typed requests. The tests and fuzzers call this too.
vcost_library(words INTERNAL FOLDERS words LINK vcost::commands)
target_include_directories(vcost_words PUBLIC .)

vcost_program(vcost FOLDERS . LINK vcost::builtin vcost::plugin vcost::profile_report vcost::words
                                   CLI11::CLI11)
vcost_optimise_lightly(vcost vcost_profile_report vcost_words)
target_compile_definitions(vcost PRIVATE VCOST_VERSION="${PROJECT_VERSION}")
