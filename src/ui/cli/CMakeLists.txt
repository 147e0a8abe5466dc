wavestep_layer(ui_cli
  DEPENDS support wire findings symbols values target engine
  USES PkgConfig::libedit PkgConfig::libpng
  FOLDERS commands render terminal)
set_source_files_properties(version.cpp PROPERTIES
                            COMPILE_DEFINITIONS WAVESTEP_VERSION="${PROJECT_VERSION}")
