# Compiles text files into `target` as `std::string_view function(std::string_view fileName)`, declared in `header`.
# The empty name gives the list of names. The programs that do not link Qt have no other way to carry resources.
function(embed_text_files target header function)
    set(source "#include \"${header}\"\n\nstd::string_view ${function}(std::string_view name) {\n")
    foreach(path IN LISTS ARGN)
        cmake_path(GET path FILENAME name)
        file(READ ${path} text)
        string(APPEND names "${name}\\n")
        string(APPEND source "    if (name == \"${name}\")\n        return R\"embedded(${text})embedded\";\n")
    endforeach()
    string(APPEND source "    return name.empty() ? \"${names}\" : \"\";\n}\n")

    set(generated ${CMAKE_CURRENT_BINARY_DIR}/${target}_embedded.cpp)
    file(WRITE ${generated}.new "${source}")
    file(COPY_FILE ${generated}.new ${generated} ONLY_IF_DIFFERENT)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
    target_sources(${target} PRIVATE ${generated})
endfunction()
