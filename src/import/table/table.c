#include "table.h"

#include "body.h"

static void pass_to_rows(import_job *job, text_reader *text, const table_sample *sample,
                         const table_header *header)
{
    if (header->title_rows > 0)
        import_note(job, "the table starts at line %" PRIu64 ", and what is above it is left out",
                    sample->rows[header->title_rows].line);
    uint64_t last =
        header->names ? header->names->last_line : sample->rows[header->first_row].line - 1;
    for (span line; text->line < last && text_next_line(text, &line);)
        ;
}

bool table_read(import_job *job, text_reader *text)
{
    table_sample sample;
    table_header header;
    table_columns columns;
    if (sample_take(&sample, text, job->options.delimiter) && header_find(job, &sample, &header) &&
        columns_name(&columns, &sample, &header, job->error) &&
        columns_assign(&columns, job, &sample, &header)) {
        job->shape.dim = columns.features;
        pass_to_rows(job, text, &sample, &header);
        body_read(job, text, &columns, mark_from_sample(job, &sample, &header, &columns));
    }
    sample_free(&sample);
    return ok(job->error);
}

bool table_guess_labels(text_reader *text, char *column, size_t size)
{
    cakd_error doubt = {0};
    import_job job = import_begin(NULL, text->name, NULL, "", &doubt);
    table_sample sample;
    table_header header;
    table_columns columns;
    bool is_table = sample_take(&sample, text, 0) && sample.has_numbers;
    if (is_table) {
        header_find(&job, &sample, &header);
        is_table = columns_name(&columns, &sample, &header, text->error);
    }
    if (is_table)
        columns_guess_labels(&columns, &sample, column, size);
    sample_free(&sample);
    import_end(&job);
    return is_table;
}
