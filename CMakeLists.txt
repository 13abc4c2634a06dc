cmake_minimum_required(VERSION 3.28.0...3.28.0 FATAL_ERROR)

project(ProstateSegmentation)

# The three addresses are placeholders until the repository is published: .invalid never resolves.
set(EXTENSION_HOMEPAGE "https://repository.invalid/SlicerProstateSegmentation")
set(EXTENSION_ICONURL "https://repository.invalid/SlicerProstateSegmentation/Resources/ProstateSegmentation.png")
set(EXTENSION_SCREENSHOTURLS "https://repository.invalid/SlicerProstateSegmentation/Resources/panel-3d.png")
set(EXTENSION_CONTRIBUTORS "The ProstateSegmentation contributors")
set(EXTENSION_DESCRIPTION "Segments and measures the prostate in transrectal ultrasound from one click, in 2D and 3D, offline and without a GPU. Research software, not a medical device.")
set(EXTENSION_DEPENDS "NA")
set(EXTENSION_LICENSE_FILE "${CMAKE_CURRENT_SOURCE_DIR}/LICENSE.txt")
set(EXTENSION_README_FILE "${CMAKE_CURRENT_SOURCE_DIR}/README.md")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(ProstateSegmentation)

# The macro keeps each file's path relative to the folder that calls it. So the library is listed from here,
# and lands beside the module.
file(GLOB_RECURSE LIBRARY_SCRIPTS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
  ProstateSegmentationLib/*.py)
slicerMacroBuildScriptedModule(
  NAME ProstateSegmentationLib
  SCRIPTS ${LIBRARY_SCRIPTS}
  RESOURCES
    ProstateSegmentationLib/models/aam.npz
    ProstateSegmentationLib/models/deformable.npz
  )

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
