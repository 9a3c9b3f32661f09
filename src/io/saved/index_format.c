#include "index_format.h"

#include "column_names.h"

#include <string.h>

void index_attributes(index_schema *schema, attribute attributes[INDEX_ATTRIBUTES])
{
    manifest *contents = &schema->contents;
    cakd_build_options *options = &contents->options;
    const attribute all[] = {
        choice_attribute("method", &options->method, CAKD_CHOICE_METHOD),
        choice_attribute("metric", &options->metric.kind, CAKD_CHOICE_METRIC),
        real_attribute("metric_p", &options->metric.p),
        choice_attribute("init", &options->init, CAKD_CHOICE_INIT),
        choice_attribute("cluster_rule", &options->cluster_rule, CAKD_CHOICE_CLUSTER_RULE),
        integer_attribute("clusters", &options->clusters),
        integer_attribute("k", &options->k),
        integer_attribute("max_k", &options->max_k),
        integer_attribute("leave_out", &options->leave_out),
        real_attribute("relative_accuracy", &options->relative_accuracy),
        choice_attribute("tree", &schema->shrink, CAKD_CHOICE_TREE),
        choice_attribute("split", &options->tree.split, CAKD_CHOICE_SPLIT),
        choice_attribute("traversal", &options->tree.traversal, CAKD_CHOICE_TRAVERSAL),
        integer_attribute("leaf_size", &options->tree.leaf_size),
        integer_attribute("seed", &options->seed),
        choice_attribute("scale", &options->scale, CAKD_CHOICE_SCALE),
        choice_attribute("weights", &options->weights, CAKD_CHOICE_WEIGHTS),
        real_attribute("temperature", &options->temperature),
        choice_attribute("class_weights", &options->class_weights, CAKD_CHOICE_CLASS_WEIGHTS),
        choice_attribute("score", &options->score, CAKD_CHOICE_OBJECTIVE),
        integer_attribute("links", &schema->links),
        choice_attribute("scaled_type", &schema->transforms.scaled_type, CAKD_CHOICE_TYPE),
        choice_attribute("unit_type", &schema->transforms.unit_type, CAKD_CHOICE_TYPE),
        integer_attribute("dim", &contents->format.dim),
        integer_attribute("first_id", &contents->first_id),
        integer_attribute("end_id", &contents->end_id),
        integer_attribute("grouped", &contents->grouped),
        integer_attribute("spills", &contents->format.spills),
        {"sketches", &contents->format.codecs[MAIN_CODEC].sketches, NULL, ATTRIBUTE_INTEGER, true},
        integer_attribute("keeps_k", &contents->keeps_k),
        {"channel_order", &contents->channel_order, NULL, ATTRIBUTE_INTEGER, true},
        choice_attribute("centroid_type", &contents->centroids.type, CAKD_CHOICE_TYPE),
        integer_attribute("centroid_dim", &contents->centroids.dim),
        integer_attribute("list_count", &contents->centroids.count),
        choice_attribute("rare_row_type", &contents->rare_rows.type, CAKD_CHOICE_TYPE),
        integer_attribute("rare_row_count", &contents->rare_rows.count),
        integer_attribute("segment_count", &schema->segment_count),
        integer_attribute("batch_count", &contents->batch_count),
        choice_attribute("label_kind", &schema->labels.kind, CAKD_CHOICE_LABEL_KIND),
        integer_attribute("class_count", &schema->labels.count),
        integer_attribute("label_width", &schema->labels.width),
        integer_attribute("class_name_count", &schema->class_names.count),
        integer_attribute("class_name_width", &schema->class_names.width),
        integer_attribute("feature_name_count", &schema->feature_names.count),
        integer_attribute("feature_name_width", &schema->feature_names.width),
        choice_attribute("key_kind", &schema->key_kind, CAKD_CHOICE_LABEL_KIND),
        integer_attribute("key_chunk_count", &schema->chunk_count),
        integer_attribute("target_chunk_count", &schema->target_chunk_count),
        integer_attribute("changes_since_calibration", &contents->changes_since_calibration),
        integer_attribute("changes_since_clustering", &contents->changes_since_clustering),
        integer_attribute("clustered_rows", &contents->clustered_rows),
        real_attribute("clustered_load", &contents->clustered_load),
        real_attribute("clustered_cost", &contents->clustered_cost),
    };
    _Static_assert(LENGTH(all) == INDEX_ATTRIBUTES, "every attribute is counted");
    memcpy(attributes, all, sizeof all);
}

/* No items leave the array out. */
static bound_array items(const char *name, void *pointer, size_t count, size_t size)
{
    return (bound_array){{count * size > 0 ? name : NULL, ELEMENT_UINT8, count, size, NULL},
                         pointer};
}

#define ITEMS(name, pointer, count) items(name, (void *)&(pointer), count, sizeof *(pointer))

static bound_array labels(const char *name, cakd_labels *list)
{
    return items(name, (void *)&list->values, list->count, list->width);
}

void index_arrays(index_schema *schema, bound_array arrays[INDEX_ARRAYS])
{
    manifest *contents = &schema->contents;
    size_t dim = contents->format.dim;
    size_t scaled = schema->links >> LINK_SCALE & 1 ? manifest_width(contents) : 0;
    codec *codecs = contents->format.codecs;
    contents->rare_rows.dim = dim;
    for (size_t slot = 0; schema->codecs && slot < CODEC_SLOTS; slot++)
        codecs[slot].settings = schema->codecs[slot];
    const bound_array all[] = {
        ITEMS("/codecs", schema->codecs, CODEC_SLOTS),
        ITEMS("/main_centre", codecs[MAIN_CODEC].centre, dim),
        items("/main_projection", (void *)&codecs[MAIN_CODEC].projection, 1,
              projection_bytes(&codecs[MAIN_CODEC], dim)),
        ITEMS("/exact_centre", codecs[EXACT_CODEC].centre,
              codecs[EXACT_CODEC].settings.axes ? dim : 0),
        items("/exact_projection", (void *)&codecs[EXACT_CODEC].projection, 1,
              projection_bytes(&codecs[EXACT_CODEC], dim)),
        items("/centroids", (void *)&contents->centroids.values, contents->centroids.count,
              row_bytes(contents->centroids)),
        ITEMS("/lists", contents->lists, contents->centroids.count),
        ITEMS("/class_sizes", contents->classes, schema->labels.count),
        items("/rare_rows", (void *)&contents->rare_rows.bytes, contents->rare_rows.count,
              record_bytes(contents->rare_rows)),
        ITEMS("/calibration", contents->calibration, 1),
        ITEMS("/batches", contents->batches, contents->batch_count),
        labels("/labels", &schema->labels),
        labels("/class_names", &schema->class_names),
        labels(FEATURE_NAMES_NAME, &schema->feature_names),
        ITEMS("/offsets", schema->transforms.offsets,
              schema->links >> LINK_OFFSET & 1 ? manifest_width(contents) : 0),
        ITEMS("/scale_centres", schema->transforms.centres, scaled),
        ITEMS("/scale_factors", schema->transforms.factors, scaled),
        items("/segments", (void *)&schema->segments, schema->segment_count, schema->entry_bytes),
        ITEMS("/key_chunks", schema->key_chunks, schema->chunk_count),
        ITEMS("/target_chunks", schema->target_chunks, schema->target_chunk_count),
    };
    _Static_assert(LENGTH(all) == INDEX_ARRAYS, "every array is counted");
    memcpy(arrays, all, sizeof all);
}

bool all_finite(const void *values, cakd_type type, size_t count)
{
    /* One loop a type, and no early exit, so that they vectorise. */
    int faults = type == CAKD_FLOAT16;
    for (size_t i = 0; values && type == CAKD_FLOAT32 && i < count; i++)
        faults |= !(fabsf(((const float *)values)[i]) <= FLT_MAX);
    for (size_t i = 0; values && type == CAKD_FLOAT64 && i < count; i++)
        faults |= !(fabs(((const double *)values)[i]) <= DBL_MAX);
    return !faults;
}

static bool labels_are_sound(cakd_labels list)
{
    if (list.kind == CAKD_LABELS_NONE)
        return list.count == 0;
    return within(list.count, 1, CAKD_MAX_CLASSES) &&
           (list.kind == CAKD_LABELS_TEXT ? within(list.width, 1, CAKD_MAX_LABEL_BYTES)
                                          : list.width == sizeof(int64_t));
}

static bool links_are_sound(const index_schema *schema)
{
    const cakd_build_options *options = &schema->contents.options;
    const transform_chain *chain = &schema->transforms;
    bool scales = schema->links >> LINK_SCALE & 1;
    bool normalises = schema->links >> LINK_NORMALISE & 1;
    return schema->links < 1 << LINK_COUNT && scales == (options->scale != CAKD_SCALE_NONE) &&
           (!scales || chain->scaled_type >= CAKD_FLOAT32) &&
           normalises == metric_for(options->metric, 1).traits->unit_rows &&
           (normalises ? chain->unit_type >= CAKD_FLOAT32 : chain->unit_type == CAKD_UINT8) &&
           (!(schema->links >> LINK_OFFSET & 1) ||
            compares_differences(schema->links & (1 << LINK_ENCODE | 1 << LINK_PRETRAINED),
                                 options));
}

bool schema_check_settings(const stored_file *file, index_schema *schema)
{
    manifest *contents = &schema->contents;
    const cakd_build_options *options = &contents->options;
    contents->options.tree.shrink = schema->shrink;
    contents->class_count = schema->labels.count;
    schema->class_names.kind = schema->class_names.count ? CAKD_LABELS_TEXT : CAKD_LABELS_NONE;
    schema->feature_names.kind = schema->feature_names.count ? CAKD_LABELS_TEXT : CAKD_LABELS_NONE;
    if (!within(contents->format.dim, 1, CAKD_MAX_DIM) ||
        !within(manifest_width(contents), 1, CAKD_MAX_DIM) ||
        !within(contents->centroids.dim, 1, contents->format.dim) ||
        !within(contents->centroids.count, 1, CAKD_MAX_CLUSTERS) ||
        contents->end_id > CAKD_MAX_ROWS || contents->first_id >= contents->end_id ||
        (contents->grouped | contents->format.spills) > 1 ||
        contents->channel_order > CHANNELS_LAST || contents->clustered_rows > CAKD_MAX_ROWS ||
        (contents->batch_count | schema->segment_count | schema->chunk_count |
         schema->target_chunk_count | contents->rare_rows.count) >= INT32_MAX)
        return stored_refuse_if(file, "its sizes are out of range");
    if (!labels_are_sound(schema->labels) || !labels_are_sound(schema->class_names) ||
        !labels_are_sound(schema->feature_names))
        return stored_refuse_if(file, "its labels or names are out of range");
    bool sound = options->k <= CAKD_MAX_VOTERS && options->max_k <= CAKD_MAX_VOTERS &&
                 options->leave_out > 0 && options->relative_accuracy > 0 &&
                 options->relative_accuracy <= 1 &&
                 (options->cluster_rule != CAKD_CLUSTERS_GIVEN ||
                  within(options->clusters, 1, CAKD_MAX_CLUSTERS)) &&
                 (options->metric.kind != CAKD_LP || options->metric.p >= 1) &&
                 (options->metric.kind != CAKD_IP ||
                  (isnormal(options->metric.p) && options->metric.p > 0)) &&
                 (options->weights != CAKD_WEIGHTS_SOFTMAX || options->temperature > 0) &&
                 links_are_sound(schema);
    return sound || stored_refuse_if(file, "its settings are out of range");
}

bool schema_adopt(const stored_file *file, const index_schema *schema, trained_encoder *encoder,
                  whole_index *index)
{
    cakd_error *error = file->scope.error;
    size_t dim = manifest_width(&schema->contents);
    cakd_metric metric = schema->contents.options.metric;
    cakd_rows centroids = schema->contents.centroids;
    transform_chain *chain = &index->transforms;
    *chain = schema->transforms;
    chain->sphere = metric.kind == CAKD_IP ? metric.p : 0;
    chain->encoder = encoder->inference ? encoder : NULL;
    bool finite = all_finite(centroids.values, centroids.type, centroids.count * centroids.dim);
    const double **by_column[] = {&chain->offsets, &chain->centres, &chain->factors};
    for (size_t i = 0; i < LENGTH(by_column); i++) {
        finite &= all_finite(*by_column[i], CAKD_FLOAT64, dim);
        *by_column[i] = arena_copy(&chain->memory, *by_column[i], dim, sizeof(double), error);
    }
    if (!finite)
        return stored_refuse_if(file, "a centroid, offset or scale is not finite");
    if (chain->encoder && encoder->model.network.code_size != dim)
        return stored_refuse_if(file, "its encoder's codes do not fit its rows");
    size_t columns = chain->encoder ? image_values(encoder->model.network.input) : dim;
    if (chain->pretrained && chain->pretrained->about.code_size != columns)
        return stored_refuse_if(file, "its pretrained model's codes do not fit its rows");
    if (schema->feature_names.count > 0 && schema->feature_names.count != columns)
        return stored_refuse_if(file, "its column names do not fit its rows");
    index->key_kind = schema->key_kind;
    if (schema->feature_names.count > 0)
        label_list_append(&index->feature_names, schema->feature_names, error);
    if (schema->class_names.count > 0)
        label_list_append(&index->dictionary.names, schema->class_names, error);
    return ok(error) && dictionary_append(&index->dictionary, schema->labels, error) &&
           (!index->dictionary.repeats || stored_refuse_if(file, "a label appears twice"));
}
