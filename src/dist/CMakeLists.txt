cakd_layer(dist
  SOURCES assembly.c assignment.c augmentation.c build.c calibration.c column_scaler.c
          dataset.c elbow.c engine.c
          export.c footprint.c forecast.c index.c job.c kmeans.c lane.c lloyd.c means.c meter.c post.c query.c relatives.c
          rounds.c router.c row_check.c second_round.c seeding.c shard.c shuffle.c team.c team_floats.c
          team_node.c team_tickets.c thinning.c checkpoint.c team_alarm.c tuning.c unit_rows.c validation.c
          growth.c rehoming.c repair.c replanting.c roster.c splitting.c
  USES cakd_core
  HIDES MPI::MPI_C)
