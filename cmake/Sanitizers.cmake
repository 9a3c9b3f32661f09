option(CAKD_SANITIZE "Build everything with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(CAKD_FUZZ "Link tests/fuzz with libFuzzer; needs clang, and implies CAKD_SANITIZE" OFF)

if(CAKD_FUZZ)
  if(NOT CMAKE_C_COMPILER_ID MATCHES Clang)
    message(FATAL_ERROR "CAKD_FUZZ needs clang: add -DCMAKE_C_COMPILER=clang in a new build folder")
  endif()
  set(CAKD_SANITIZE ON)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

if(CAKD_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  # Unrolled kernels with a check on every access take minutes to compile.
  set(CMAKE_C_FLAGS_RELEASE "-O1 -g1")
  add_compile_options(${sanitizers} -fno-omit-frame-pointer)
  add_link_options(${sanitizers})
endif()
