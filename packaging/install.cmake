# What is installed beside the programs, and the Debian package of it all.
set(data ${CMAKE_INSTALL_DATADIR})
install(DIRECTORY agent boards examples zephyr DESTINATION ${data}/mcuperf PATTERN demo EXCLUDE)
install(PROGRAMS scripts/amalgamate DESTINATION ${data}/mcuperf/scripts)
install(FILES CMakeLists.txt LICENSE DESTINATION ${data}/mcuperf)
install(FILES packaging/60-mcuperf.rules DESTINATION lib/udev/rules.d)
install(FILES packaging/mcuperf.bash DESTINATION ${data}/bash-completion/completions RENAME mcuperf)
foreach(folder site-functions vendor-completions) # where Debian looks under /usr/local, and /usr
  install(FILES packaging/mcuperf.zsh DESTINATION ${data}/zsh/${folder} RENAME _mcuperf)
endforeach()
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
# The manual's links lead to these.
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES tests/probe_sim/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/tests/probe_sim)
file(RELATIVE_PATH to_data ${CMAKE_INSTALL_FULL_DOCDIR} ${CMAKE_INSTALL_FULL_DATADIR}/mcuperf)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/links)
foreach(folder agent boards examples)
  file(CREATE_LINK ${to_data}/${folder} ${CMAKE_BINARY_DIR}/links/${folder} SYMBOLIC)
  install(FILES ${CMAKE_BINARY_DIR}/links/${folder} DESTINATION ${CMAKE_INSTALL_DOCDIR})
endforeach()
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

find_program(HELP2MAN help2man)
if(HELP2MAN AND NOT MCUPERF_SANITIZE)
  add_custom_command(OUTPUT man/mcuperf.1 DEPENDS mcuperf packaging/make-man-pages VERBATIM
                     COMMAND ${CMAKE_SOURCE_DIR}/packaging/make-man-pages $<TARGET_FILE:mcuperf>
                     ${CMAKE_INSTALL_DOCDIR}/docs man)
  add_custom_target(man_pages ALL DEPENDS man/mcuperf.1)
  install(DIRECTORY ${CMAKE_BINARY_DIR}/man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The mcuperf project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "perf for microcontrollers and small boards")
string(JOIN "\n" CPACK_DEBIAN_PACKAGE_DESCRIPTION
       "Call stacks, timelines and counters from running firmware, through a debug"
       "probe or a small agent, and from embedded Linux through ssh.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS python3) # for scripts/amalgamate
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "binutils-multiarch, openocd, openssh-client")
include(CPack)
