/* Builds KERNEL_TABLE from the primitives of the file that includes this one. */
#include "code_template.h"
#include "measure_template.h"
#include "pack_template.h"
#include "pick_template.h"
#include "rank_template.h"
#include "score_template.h"
#include "sketch_template.h"
#include "survey_template.h"

const kernel_table KERNEL_TABLE = {
    .centre = centre,
    .quantise = quantise,
    .pack = pack,
    .sketch = sketch,
    .score = score,
    .kth_score = kth_score,
    .pick = pick,
    .count = count_scores,
    .first = first_score,
    .rank = rank,
    .widen = widen,
    .measure = measure,
    .measure_ahead = measure_ahead,
    .extend = extend,
    .find_beyond = find_beyond,
};
