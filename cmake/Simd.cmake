# Highway's headers let column calls use vectors. Without them, they give the same answers one by one.
find_path(VCOST_HIGHWAY hwy/highway.h DOC "The headers of Highway 1.0 or later")
if(NOT VCOST_HIGHWAY)
  message(STATUS "Highway was not found, so column calls will not be vectorised")
endif()

# vcost_use_simd(<target>): lets it include "simd/...".
function(vcost_use_simd target)
  vcost_use_internals(${target})
  # A fused multiply-add would round differently in the code for one processor than for another.
  target_compile_options(${target} PRIVATE -ffp-contract=off -fno-math-errno -Wno-psabi)
  if(VCOST_HIGHWAY)
    target_include_directories(${target} SYSTEM PRIVATE ${VCOST_HIGHWAY})
    target_compile_definitions(${target} PRIVATE VCOST_WITH_HIGHWAY)
  endif()
endfunction()
