#include "cross_validation.h"
#include "data_load.h"
#include "encoder_use.h"
#include "encoding.h"
#include "eval_methods.h"
#include "option_checks.h"
#include "option_fingerprints.h"
#include "resumable_call.h"
#include "row_checks.h"
#include "scores.h"

static bool score_folds(const cakd_data *data, cakd_eval_options options,
                        const eval_method *methods, const training_plan *plan, dataset *loaded,
                        cakd_score *scores, cakd_error *error)
{
    const team *ranks = &data->context->ranks;
    const cakd_encoder *given = options.build.encoding.encoder;
    options.build.encoding = (cakd_encoding){0};
    return check_unseen(data, loaded, given, error) &&
           (!given ||
            encode_dataset(ranks, &given->trained, options.build.metric, loaded, error)) &&
           cross_validate(ranks, loaded, &options, methods, plan->options.net ? plan : NULL, scores,
                          error);
}

cakd_status cakd_data_evaluate(const cakd_data *data, const cakd_eval_options *options,
                               cakd_score *scores, cakd_report *report, cakd_error *error)
{
    const team *ranks = &data->context->ranks;
    api_call call = call_begin();
    const cakd_encoding *encoding = &options->build.encoding;

    eval_method methods[CAKD_MAX_EVAL_METHODS];
    training_plan plan;
    dataset loaded = {0};
    label_dictionary dictionary = {0};
    if (check_eval_options(options, &call.error) &&
        resolve_eval_methods(options, data->shape.rows, methods, &call.error) &&
        !data->shape.labels)
        FAIL(&call.error, "%s: cross-validation needs labels; --labels names their dataset",
             rows_name(data_files(data)));
    plan_encoding(data, encoding, &plan, &call.error);
    if (team_agree(ranks, &call.error) &&
        data_load(data, options->build.metric, encodes(encoding), &loaded, &dictionary, &call) &&
        resumable_begin(data->context, "eval", fingerprint_eval(options, &plan), &loaded,
                        &call.error) &&
        score_folds(data, *options, methods, &plan, &loaded, scores, &call.error) && report)
        report->rows = data->shape.rows;
    resumable_end(data->context, report, &call.error);
    call_lap(&call, &call.seconds.compute);
    dataset_free(&loaded);
    dictionary_free(&dictionary);
    return call_end(ranks, &call, report, error);
}

void cakd_scores_summarise(const cakd_score *scores, size_t count, cakd_score *mean,
                           cakd_score *spread)
{
    scores_summarise(scores, count, mean, spread);
}
