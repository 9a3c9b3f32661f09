cakd_layer(text SOURCES csv_fields.c text.c USES PkgConfig::JANSSON)
