# It shows the xla module's own tables, which nothing in lib may see.
vcost_library(profile_report INTERNAL FOLDERS . LINK vcost::commands vcost::xla)
target_include_directories(vcost_profile_report PUBLIC . ${PROJECT_SOURCE_DIR}/estimators)
