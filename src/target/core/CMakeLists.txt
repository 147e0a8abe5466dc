wavestep_layer(target_core DEPENDS support wire context_save symbols target)
