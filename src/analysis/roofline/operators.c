/* The table `roofline`: each operator and shape, by how far it is from the device's limits. */
#include "analysis/roofline/roofline.h"

typedef struct {
    const char *name;
    const ssc_operation *operation; /* or NULL */
    double calls, total_ns, usual_calls, usual_ns;
    const char *where;
    double where_ns;
} entry;
typedef SSC_VEC(entry) entries;

static entries gather(const ssc_analysis *analysis, ssc_arena *scratch)
{
    const ssc_code *code = &analysis->code;
    ssc_owners *owners = ssc_owners_new(analysis->arena, &code->frames);
    ssc_names keys = {.arena = scratch}, pairs = {.arena = scratch};
    SSC_VEC(double) pair_ns = {0}; /* of an entry in an owner */
    entries all = {0};
    SSC_EACH(work, code->work) {
        const ssc_operation *operation = ssc_operation_of(code, work);
        if (!operation && !ssc_is_placed(work))
            continue;
        const char *name = operation ? operation->name : ssc_operator_at(&code->frames, work->path);
        ssc_name index = SSC_INTERN_TUPLE(&keys, work->operation, (intptr_t)name);
        if (index == all.count)
            *SSC_PUSH(scratch, all) = (entry){name, .operation = operation};
        entry *own = &all.at[index];
        own->calls += ssc_number(work->operation_calls);
        own->total_ns += (double)work->total_ns;
        own->usual_calls += ssc_number(work->usual_operation_calls);
        own->usual_ns += (double)work->usual_ns;

        ssc_owner owner = ssc_owner_of(owners, work->path, work->module);
        ssc_name pair = SSC_INTERN_TUPLE(&pairs, index, owner.number);
        if (pair == pair_ns.count)
            *SSC_PUSH(scratch, pair_ns) = 0;
        if ((pair_ns.at[pair] += (double)work->total_ns) > own->where_ns) {
            own->where = owner.name;
            own->where_ns = pair_ns.at[pair];
        }
    }
    return all;
}

static void add_row(const ssc_analysis *analysis, const entry *each)
{
    ssc_operation operation =
        each->operation ? *each->operation : (ssc_operation){.flops = NAN, .bytes = NAN};
    double least_ns = ssc_least_ns(analysis->device, &operation);
    double moving_ns = operation.bytes / ssc_peak_bytes_per_ns(analysis->device);
    bool is_cached = each->calls * moving_ns > each->total_ns && least_ns == moving_ns;
    least_ns = is_cached ? NAN : least_ns;
    double excess_ns = each->usual_ns - each->usual_calls * least_ns;
    SSC_ADD(analysis->tables, roofline, .operator= each->name, .shapes = operation.shapes,
            .dtype = ssc_dtype_names[operation.dtype],
            .calls = ssc_rounded(each->operation ? each->calls : NAN),
            .total_ns = ssc_rounded(each->total_ns), .flops = round(each->calls * operation.flops),
            .bytes = ssc_rounded(each->calls * operation.bytes),
            .least_ns = ssc_rounded(each->calls * least_ns),
            .bound = is_cached              ? "cache"
                     : isnan(least_ns)      ? NULL
                     : least_ns > moving_ns ? "compute"
                                            : "memory",
            .efficiency = each->calls * least_ns / each->total_ns,
            .step_ns = ssc_rounded(each->usual_ns / analysis->code_step_count),
            .excess_ns = ssc_rounded((excess_ns < 0 ? 0 : excess_ns) / analysis->code_step_count),
            .where = each->where);
}

static int compare_rows(const void *a, const void *b)
{
    const ssc_roofline_row *x = a, *y = b;
    double x_ns = ssc_number(x->total_ns) - ssc_number(x->least_ns),
           y_ns = ssc_number(y->total_ns) - ssc_number(y->least_ns);
    int order = SSC_COMPARE(isnan(x_ns) != 0, isnan(y_ns) != 0);
    order = order ? order : SSC_COMPARE(y_ns, x_ns);
    order = order ? order : SSC_COMPARE(y->total_ns, x->total_ns);
    order = order ? order : ssc_natural_compare(x->operator, y->operator);
    return order ? order : ssc_natural_compare(x->shapes, y->shapes);
}

/* One replay without all excess tells how much of a saving in compute reaches the step. */
static void price(const ssc_analysis *analysis)
{
    const ssc_replay *replay = analysis->replay;
    double excess_ns = 0;
    SSC_EACH(row, analysis->tables->roofline)
        excess_ns += fmax(0, ssc_number(row->excess_ns));
    excess_ns = fmin(excess_ns, analysis->mean.compute_ns);
    if (replay->withheld || !(excess_ns > 0))
        return;
    ssc_scenario scenario = ssc_scenario_new(replay);
    ssc_shorten_compute(&scenario, excess_ns);
    double gain_ns =
        replay->replayed_ns - replay->measured_ns - ssc_play(scenario.arena, &scenario, NULL);
    ssc_arena_free(scenario.arena);
    SSC_EACH(row, analysis->tables->roofline)
        row->gain_ns = ssc_rounded(ssc_number(row->excess_ns) * fmax(0, gain_ns) / excess_ns);
}

/* Caches are common, so only a command that shows the operators tells of them. */
static void warn_of_impossible(const ssc_analysis *analysis)
{
    ssc_notes *notes = &analysis->job->notes;
    SSC_EACH(row, analysis->tables->roofline) {
        const char *shapes = row->shapes ? row->shapes : "";
        if (row->least_ns > row->total_ns)
            ssc_warn(
                notes, "above_peak", 1,
                "operators are faster than the peak of %s allows (first: %s %s, at %s). They may "
                "skip part of their input, or the device may be a different one: see --device",
                analysis->device->name, row->operator, shapes,
                ssc_say_share(analysis->arena, row->efficiency));
        else if (analysis->stated.shows_operators && ssc_same_text(row->bound, "cache"))
            ssc_warn(notes, "above_bandwidth", 1,
                     "operators are faster than the memory of %s allows (first: %s %s). Their data "
                     "was in a cache or not all read, so their roofline time is unknown",
                     analysis->device->name, row->operator, shapes);
    }
}

void ssc_list_roofline(ssc_analysis *analysis)
{
    if (analysis->code.operations.count == 0)
        return;
    ssc_arena *scratch = ssc_arena_child(analysis->arena);
    entries all = gather(analysis, scratch);
    SSC_EACH(each, all)
        add_row(analysis, each);
    ssc_arena_free(scratch);
    SSC_SORT(analysis->tables->roofline, compare_rows);
    price(analysis);
    warn_of_impossible(analysis);
    ssc_chart_roofline(analysis);
}
