/* The phases of the job: before, in, between and after its steps. */
#include "analysis/system/system.h"

/* Steps of one phase that follow each other. */
typedef struct {
    ssc_interval time;
    ssc_phase phase;
    int64_t step_count;
} stretch;
typedef SSC_VEC(stretch) stretches;

static ssc_framework_steps steps_of_traces(ssc_system *system)
{
    ssc_framework_steps steps = {0};
    ssc_names keys = {.arena = system->scratch};
    SSC_EACH(rank, system->analysis->job->ranks) {
        if (!rank->digest->has_steps || !rank->digest->has_timeline)
            continue;
        SSC_EACH(step, rank->steps) {
            if (step->status == SSC_STEP_STUB)
                continue;
            ssc_name key = SSC_INTERN_TUPLE(&keys, step->phase, step->local_step);
            if (key == steps.count)
                *SSC_PUSH(system->scratch, steps) =
                    (ssc_framework_step){SSC_NO_TIME, step->local_step, step->phase};
            steps.at[key].time = ssc_hull(steps.at[key].time, ssc_job_interval(rank, step->window));
        }
    }
    SSC_SORT_BY_TIME(system->scratch, steps);
    return steps;
}

static stretches merge_neighbours(ssc_arena *arena, const ssc_framework_steps *steps)
{
    stretches merged = {0};
    SSC_EACH(step, *steps) {
        if (merged.count == 0 || SSC_LAST(merged).phase != step->phase)
            *SSC_PUSH(arena, merged) = (stretch){step->time, step->phase, 0};
        SSC_LAST(merged).time = ssc_hull(SSC_LAST(merged).time, step->time);
        SSC_LAST(merged).step_count++;
    }
    return merged;
}

/* ---- Intervals. These include their ends, and lie a microsecond apart ---- */

static ssc_job_phase *phase_called(ssc_system *system, const char *name)
{
    SSC_EACH(phase, system->phases)
        if (strcmp(phase->name, name) == 0)
            return phase;
    *SSC_PUSH(system->scratch, system->phases) =
        (ssc_job_phase){.name = ssc_keep(system->analysis->arena, name)};
    return &SSC_LAST(system->phases);
}

static void add_interval(ssc_system *system, const char *name, int64_t first_ns, int64_t last_ns,
                         int64_t step_count)
{
    if (first_ns > last_ns)
        return;
    ssc_job_phase *phase = phase_called(system, name);
    ssc_timeset_add(system->scratch, &phase->time, (ssc_interval){first_ns, last_ns + 1});
    SSC_ADD(system->analysis->tables, phase_intervals, .phase = phase->name,
            .start_ns = ssc_since_origin(system, first_ns),
            .end_ns = ssc_since_origin(system, last_ns), .steps = step_count);
}

static void add_gap(ssc_system *system, const stretch *earlier, const stretch *later)
{
    const char *a = ssc_phase_names[earlier->phase], *b = ssc_phase_names[later->phase];
    bool is_sorted = strcmp(a, b) < 0;
    add_interval(
        system,
        ssc_format(system->scratch, "between %s and %s", is_sorted ? a : b, is_sorted ? b : a),
        earlier->time.end_ns + SSC_US, later->time.start_ns - SSC_US, 0);
}

/* `sampled` may be SSC_NO_TIME, which leaves no room before or after. */
static void list_intervals(ssc_system *system, const stretches *all, ssc_interval sampled)
{
    const stretch *first = all->at, *last = &SSC_LAST(*all);
    add_interval(system, ssc_format(system->scratch, "before %s", ssc_phase_names[first->phase]),
                 sampled.start_ns, first->time.start_ns - SSC_US, 0);
    SSC_EACH(each, *all) {
        if (each != first)
            add_gap(system, each - 1, each);
        add_interval(system, ssc_phase_names[each->phase], each->time.start_ns, each->time.end_ns,
                     each->step_count);
    }
    add_interval(system, ssc_format(system->scratch, "after %s", ssc_phase_names[last->phase]),
                 last->time.end_ns + SSC_US, sampled.end_ns, 0);
}

/* ---- The job ---- */

/* What has no time is unknown. */
static void add_job_phase(ssc_system *system, const char *name, ssc_interval time, double job_ns)
{
    bool is_known = ssc_has_time(time);
    SSC_ADD(system->analysis->tables, job_phases, .name = name,
            .start_ns = is_known ? ssc_since_origin(system, time.start_ns) : SSC_UNKNOWN,
            .duration_ns = is_known ? ssc_length_ns(time) : SSC_UNKNOWN,
            .share = is_known ? (double)ssc_length_ns(time) / job_ns : NAN);
}

static bool overlap(ssc_interval a, ssc_interval b)
{
    return a.start_ns <= b.end_ns && b.start_ns <= a.end_ns;
}

static void list_job_phases(ssc_system *system, ssc_interval loop)
{
    ssc_interval job = system->facts->sampled;
    bool meet = overlap(job, loop);
    double job_ns = ssc_has_time(job) ? (double)ssc_length_ns(job) : NAN;
    add_job_phase(system, "job", job, job_ns);
    add_job_phase(system, "initialization",
                  meet ? (ssc_interval){job.start_ns, loop.start_ns} : SSC_NO_TIME, job_ns);
    add_job_phase(system, "training_loop", loop, meet ? job_ns : NAN);
    add_job_phase(system, "finalization",
                  meet ? (ssc_interval){loop.end_ns, job.end_ns} : SSC_NO_TIME, job_ns);
}

static void report_coverage(ssc_system *system, ssc_interval loop)
{
    ssc_notes *notes = &system->analysis->job->notes;
    ssc_interval job = system->facts->sampled;
    if (!overlap(job, loop)) {
        int64_t apart_ns = ssc_max(loop.start_ns - job.end_ns, job.start_ns - loop.end_ns);
        ssc_warn(notes, "samples_miss_steps", 1,
                 "the system samples and the steps lie %s apart: they are from different runs, or "
                 "on different clocks. Phases of the job are unknown",
                 ssc_say_time(system->scratch, (double)apart_ns));
        return;
    }
    ssc_note(notes, "samples_miss_steps", loop.start_ns < job.start_ns || loop.end_ns > job.end_ns,
             "some steps lie outside the system samples, so initialization or finalization is "
             "unknown");
    ssc_note(notes, "phases_from_traces", system->facts->steps.count == 0,
             "the training loop is the steps that the traces hold; steps that the profiler "
             "skipped count as initialization or finalization");
}

void ssc_find_job_phases(ssc_system *system)
{
    const ssc_system_facts *facts = system->facts;
    ssc_framework_steps steps = facts->steps.count ? facts->steps : steps_of_traces(system);
    stretches all = merge_neighbours(system->scratch, &steps);
    ssc_interval loop = SSC_NO_TIME;
    SSC_EACH(each, all)
        loop = ssc_hull(loop, each->time);
    list_job_phases(system, loop);
    if (all.count == 0)
        return;
    if (facts->series.count)
        report_coverage(system, loop);
    list_intervals(system, &all, overlap(facts->sampled, loop) ? facts->sampled : SSC_NO_TIME);
}
