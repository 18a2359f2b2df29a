/* The YAML files that are no manifests: Chart.yaml and kustomizations. */
#pragma once

#include "common/base/error.h"
#include "common/data/value.h"

/* The first document of a YAML file. NULL if `path` is NULL, or if the file cannot be read. */
struct value *yaml_file_read(struct arena *arena, const char *path);
/* The same, but it says why it fails. */
struct value *yaml_file_parse(struct arena *arena, const char *path, struct error *err);
