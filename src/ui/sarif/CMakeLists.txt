find_package(nlohmann_json REQUIRED)
wavestep_layer(ui_sarif DEPENDS support findings engine USES nlohmann_json::nlohmann_json)
target_compile_definitions(ui_sarif PRIVATE WAVESTEP_VERSION="${PROJECT_VERSION}")
