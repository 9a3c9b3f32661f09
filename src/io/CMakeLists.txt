# A parallel HDF5's headers include mpi.h, though nothing here calls MPI.
cakd_layer(io
  SOURCES checksum.c choices.c codes_file.c encoder_file.c encoder_format.c encoder_read.c
          file_summary.c hdf5_array.c hdf5_attributes.c hdf5_library.c hdf5_scope.c held_file.c
          index_check.c
          index_format.c index_read.c index_write.c label_array.c labels.c linked_files.c output.c
          output_check.c result_file.c source.c source_inspect.c source_read.c stored_file.c
          storage_check.c
          column_names.c result_csv.c row_keys.c source_columns.c
          checkpoint_folder.c job_checksum.c temporary.c data_file.c
  USES cakd_dist cakd_encoder
  HIDES cakd_text ${HDF5_C_LIBRARIES} MPI::MPI_C PkgConfig::XXHASH)
target_include_directories(cakd_io SYSTEM PRIVATE ${HDF5_C_INCLUDE_DIRS})
