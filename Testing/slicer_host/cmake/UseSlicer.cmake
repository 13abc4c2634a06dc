include_guard()
include(CTest)
