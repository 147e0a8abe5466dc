find_package(nlohmann_json REQUIRED)
wavestep_layer(ui_dap
  DEPENDS support wire findings symbols values target engine ui_cli
  USES nlohmann_json::nlohmann_json Threads::Threads llvm
  FOLDERS requests)
