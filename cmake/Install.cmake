include(CMakePackageConfigHelpers)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/vcost)
get_property(libraries GLOBAL PROPERTY VCOST_LIBRARIES)

install(TARGETS ${libraries} EXPORT vcostTargets)
install(EXPORT vcostTargets NAMESPACE vcost:: DESTINATION ${config_folder})
if(VCOST_WITH_XLA)
  get_property(libraries GLOBAL PROPERTY VCOST_PROTOBUF_LIBRARIES)
  install(TARGETS ${libraries} EXPORT vcostProtobufTargets)
  install(EXPORT vcostProtobufTargets NAMESPACE vcost:: DESTINATION ${config_folder})
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/lib/poplar_compat/include/
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/vcost-poplar-compat)
# The manual's links are relative, so what they lead to lies beside it, as in the checkout.
install(DIRECTORY docs examples include targets TYPE DOC PATTERN __pycache__ EXCLUDE)
install(FILES CHANGELOG.md LICENSE NOTICE README.md TYPE DOC)
if(VCOST_BUILD_CLI)
  install(TARGETS vcost)
endif()

configure_package_config_file(cmake/vcostConfig.cmake.in vcostConfig.cmake
                              INSTALL_DESTINATION ${config_folder})
write_basic_package_version_file(vcostConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/vcostConfig.cmake ${PROJECT_BINARY_DIR}/vcostConfigVersion.cmake
              cmake/Module.cmake cmake/Protobuf.cmake cmake/SmallLibrary.cmake
        DESTINATION ${config_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  find_program(VCOST_DPKG_SHLIBDEPS dpkg-shlibdeps)
  if(VCOST_DPKG_SHLIBDEPS)
    list(APPEND CPACK_GENERATOR DEB)
  endif()
  set(CPACK_PACKAGE_CONTACT "The vcost authors")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS
      "libfmt-dev, libprotobuf-dev, libcsv-dev, libboost-json1.81-dev | libboost-json-dev (>= 1.81)")
  include(CPack)
endif()
