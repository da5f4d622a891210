/* Finds the code to name for some lost time.
 *
 * The innermost frame is seldom the one to name: a logger's time is spread over JSON encoders and
 * system calls. The outermost is the training loop. The name that helps is where the path leaves
 * the loop's ordinary business: the outermost frame that has much of the lost time and next to none
 * of the base. All that is under such a frame is one place. Any other frame is a place by itself.
 * Where a library only passes the call on, as a trainer does to a callback, the user's is named. */
#include "digest/code.h"

#include "base/stats.h"

/* A frame is apart if its base is at most the first share of its lost time, and the second of all.
 */
#define APART_SHARE 0.05
#define APART_SHARE_OF_BASE 0.25

double *ssc_sum_upwards(ssc_arena *arena, const ssc_frame_list *frames, const double *own)
{
    double *sums = memcpy(ssc_new_slots(arena, frames), own, (frames->count + 1) * sizeof *own);
    for (size_t i = frames->count; i > 0; i--)
        sums[ssc_slot_of(frames->at[i - 1].parent)] += sums[i];
    return sums;
}

/* Profilers cut off the folders from which Python imports, so only names can tell. */
bool ssc_is_library(const ssc_frame *frame)
{
    static const char packages[] =
        " abc asyncio codecs collections concurrent contextlib copy dataclasses enum functools "
        "gzip importlib inspect json logging"
        " multiprocessing os pathlib pickle queue random re selectors shutil socket subprocess "
        "threading typing weakref zipfile"
        " PIL accelerate deepspeed flax fsspec jax lightning lightning_fabric "
        "lightning_utilities numpy optax orbax pandas"
        " pyarrow pytorch_lightning safetensors scipy sklearn stepscope tensorboard tokenizers "
        "torch torchmetrics torchvision tqdm transformers wandb"
        " IPython ipykernel jupyter_client rich traitlets zmq ";
    if (frame->kind == SSC_FRAME_ANNOTATION)
        return ssc_glob("enumerate(DataLoader)*", frame->name) || ssc_glob("[pl]*", frame->name) ||
               ssc_glob("## Call CompiledFxGraph*", frame->name) ||
               ssc_glob("Torch-Compiled Region*", frame->name);
    if (frame->kind != SSC_FRAME_FUNCTION || !frame->file)
        return frame->kind == SSC_FRAME_FUNCTION;
    char word[32] = " ";
    size_t size = strcspn(frame->file, "/.");
    if (size + sizeof "  " <= sizeof word)
        ((char *)memcpy(word + 1, frame->file, size))[size] = ' ';
    return (word[1] && strstr(packages, word)) || frame->file[0] == '<' ||
           strstr(frame->file, "/lib/python");
}

/* For each slot, that of its heaviest child; or 0. */
static const size_t *find_heirs(ssc_arena *arena, const ssc_frame_list *frames, const double *sums)
{
    size_t *heirs = SSC_NEW(arena, size_t, frames->count + 1);
    for (size_t i = 1; i <= frames->count; i++) {
        size_t *heir = &heirs[ssc_slot_of(frames->at[i - 1].parent)];
        *heir = !*heir || sums[i] > sums[*heir] ? i : *heir;
    }
    return heirs;
}

static uint32_t descend(const size_t *heirs, const double *sums, size_t slot)
{
    for (double least = sums[slot] / 2; heirs[slot] && sums[heirs[slot]] > least;)
        slot = heirs[slot];
    return (uint32_t)slot - 1;
}

static ssc_place_cost name_place(const ssc_frame_list *frames, const size_t *heirs,
                                 const double *sums_ns, size_t slot)
{
    uint32_t top = (uint32_t)slot - 1, frame = top, detail = descend(heirs, sums_ns, slot);
    for (uint32_t at = detail; at != top && ssc_is_library(&frames->at[top]);
         at = frames->at[at].parent)
        frame = ssc_is_users_function(&frames->at[at]) ? at : frame;
    return (ssc_place_cost){frame, detail, sums_ns[ssc_slot_of(frame)]};
}

int ssc_compare_place_costs(const void *a, const void *b)
{
    const ssc_place_cost *x = a, *y = b;
    return x->ns != y->ns ? SSC_COMPARE(y->ns, x->ns) : SSC_COMPARE(x->frame, y->frame);
}

ssc_place_costs ssc_find_places(ssc_arena *arena, const ssc_frame_list *frames,
                                const double *own_ns, const double *base_ns)
{
    const double *sums_ns = ssc_sum_upwards(arena, frames, own_ns);
    const double *bases_ns = ssc_sum_upwards(arena, frames, base_ns);
    const size_t *heirs = find_heirs(arena, frames, sums_ns);
    bool *is_taken = SSC_NEW(arena, bool, frames->count + 1);
    ssc_place_costs places = {0};
    for (size_t i = 0; i <= frames->count; i++) {
        const ssc_frame *frame = i ? &frames->at[i - 1] : NULL;
        if (frame && is_taken[ssc_slot_of(frame->parent)]) {
            is_taken[i] = true;
            continue;
        }
        is_taken[i] = frame && frame->kind != SSC_FRAME_STEP &&
                      bases_ns[i] <= APART_SHARE * sums_ns[i] &&
                      bases_ns[i] <= APART_SHARE_OF_BASE * bases_ns[0];
        ssc_place_cost place = is_taken[i]
                                   ? name_place(frames, heirs, sums_ns, i)
                                   : (ssc_place_cost){(uint32_t)i - 1, (uint32_t)i - 1, own_ns[i]};
        if (place.ns > 0)
            *SSC_PUSH(arena, places) = place;
    }
    SSC_SORT(places, ssc_compare_place_costs);
    return places;
}

static bool is_operator(const ssc_frame_list *frames, uint32_t frame)
{
    return frame != SSC_NONE && frames->at[frame].kind == SSC_FRAME_OPERATOR &&
           !ssc_glob("autograd::*", frames->at[frame].name);
}

ssc_place_cost ssc_main_place(ssc_arena *arena, const ssc_frame_list *frames, const double *own_ns,
                              const double *base_ns)
{
    ssc_place_costs places = ssc_find_places(arena, frames, own_ns, base_ns);
    const double *sums_ns = ssc_sum_upwards(arena, frames, own_ns);
    ssc_place_cost first = places.count ? places.at[0] : SSC_NO_PLACE;
    bool is_inner =
        is_operator(frames, first.frame) && is_operator(frames, frames->at[first.frame].parent);
    if (first.ns > sums_ns[0] / 2 && !is_inner)
        return first;
    uint32_t frame =
        sums_ns[0] > 0 ? descend(find_heirs(arena, frames, sums_ns), sums_ns, 0) : SSC_NONE;
    /* Of operators inside each other, the user called the outermost. */
    while (is_operator(frames, frame) && is_operator(frames, frames->at[frame].parent))
        frame = frames->at[frame].parent;
    /* A frame that has most of everything says nothing. */
    const double *bases_ns = ssc_sum_upwards(arena, frames, base_ns);
    if (frame != SSC_NONE && (frames->at[frame].kind == SSC_FRAME_STEP ||
                              bases_ns[ssc_slot_of(frame)] > bases_ns[0] / 2))
        frame = SSC_NONE;
    return (ssc_place_cost){frame, frame, fmax(0, sums_ns[ssc_slot_of(frame)])};
}
