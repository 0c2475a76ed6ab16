file(GLOB_RECURSE module_scripts RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.py)
slicerMacroBuildScriptedModule(NAME RadiomicsHCC SCRIPTS ${module_scripts} WITH_GENERIC_TESTS)
