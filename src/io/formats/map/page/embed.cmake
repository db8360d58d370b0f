# cmake -DOUTPUT=page_bytes.h -P embed.cmake: puts each file that index.html names as {{name.ext}}
# in its place, and writes the result as the initialiser of a C array.
file(READ ${CMAKE_CURRENT_LIST_DIR}/index.html page)
string(REGEX MATCHALL "{{[a-z]+\\.[a-z]+}}" markers "${page}")
foreach(marker ${markers})
    string(REGEX REPLACE "[{}]" "" name ${marker})
    file(READ ${CMAKE_CURRENT_LIST_DIR}/${name} text)
    string(REPLACE ${marker} "${text}" page "${page}")
endforeach()
string(HEX "${page}" bytes)
string(REGEX REPLACE "(..)" "'\\\\x\\1',\n" bytes ${bytes})
file(WRITE ${OUTPUT} "${bytes}")
