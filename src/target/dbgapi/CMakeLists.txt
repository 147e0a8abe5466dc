wavestep_layer(target_dbgapi DEPENDS support symbols target USES ${CMAKE_DL_LIBS})
