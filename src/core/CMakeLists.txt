cakd_layer(core
  SOURCES codec.c codec_plain.c codec_projected.c codec_training.c collectors.c duplicates.c
          flat_index.c grid.c lone_segment.c measuring.c metric.c metric_cosine.c metric_ip.c metric_lp.c partition.c
          principal_axes.c query.c refinement.c scanner.c segment.c segment_build.c prefilter.c
          probe_order.c repeats.c selection.c shortlists.c
          traversal.c voronoi_tree.c vote.c
  USES cakd_kernels
  HIDES PkgConfig::XXHASH)
