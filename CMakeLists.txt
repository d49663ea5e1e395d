# For FetchContent and add_subdirectory: builds Eventide as the project is configured, and defines the
# targets that find_package(Libevent) would. It needs cargo.
#
# EVENTIDE_ABI is 2.1 or 2.2. LIBEVENT_STATIC_LINK, or libevent's EVENT__LIBRARY_TYPE=STATIC, gives the archives.
cmake_minimum_required(VERSION 3.16)
project(Eventide C)

set(EVENTIDE_ABI 2.1 CACHE STRING "The version of libevent whose ABI Eventide has")
set(EVENTIDE_TARGET "" CACHE STRING "The Rust triple to build for, when cross-compiling")
set(EVENTIDE_CARGO_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
set(environment "CARGO_TARGET_DIR=${EVENTIDE_CARGO_DIR}" "TARGET=${EVENTIDE_TARGET}")
if(EVENTIDE_TARGET)
  list(APPEND environment "CC=${CMAKE_C_COMPILER}")
elseif(CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "To cross-compile Eventide, set EVENTIDE_TARGET to the Rust triple.")
endif()
if(EVENT__LIBRARY_TYPE STREQUAL "STATIC")
  set(LIBEVENT_STATIC_LINK ON)
endif()

set(prefix "${CMAKE_CURRENT_BINARY_DIR}/prefix-${EVENTIDE_ABI}")
execute_process(
  COMMAND "${CMAKE_COMMAND}" -E env ${environment}
          "${CMAKE_CURRENT_SOURCE_DIR}/packaging/stage" "${prefix}" "${EVENTIDE_ABI}" release
  RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "Eventide could not be built: see above.")
endif()
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/* include/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources} Cargo.lock)

# From here on, the rest of the project finds Eventide too, and not the system's libevent.
set(Libevent_DIR "${prefix}/lib/cmake/libevent" CACHE PATH "Where Eventide's CMake package is" FORCE)
find_package(Libevent CONFIG REQUIRED)

# The second name is the one that libevent's own project has. Without it, the linker would take the system's.
foreach(target IN LISTS LIBEVENT_LIBRARIES)
  set_target_properties(${target} PROPERTIES IMPORTED_GLOBAL TRUE)
  string(REPLACE "libevent::" "event_" name ${target})
  add_library(${name} ALIAS ${target})
endforeach()
add_library(event ALIAS libevent::extra)
