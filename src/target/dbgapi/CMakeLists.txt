wavestep_layer(target_dbgapi DEPENDS support wire symbols target USES ${CMAKE_DL_LIBS})
