cakd_layer(clustering
  SOURCES assignment.c elbow.c kmeans.c lloyd.c means.c seeding.c seriation.c thinning.c
  USES cakd_ranks cakd_core)
