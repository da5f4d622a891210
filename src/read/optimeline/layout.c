#include "read/optimeline/optimeline.h"

#include "base/number.h"
#include "io/folder.h"
#include "io/source.h"

#include <yaml.h>

/* libyaml seeks each alias among all anchors. */
enum { LARGEST_BYTES = 128 << 10, DEEPEST = 200 };

/* ---- One file ---- */

static void release_parser(void *parser)
{
    yaml_parser_delete(parser);
}

static void release_document(void *document)
{
    yaml_document_delete(document);
}

static ssc_str scalar_of(const yaml_node_t *node)
{
    if (!node || node->type != YAML_SCALAR_NODE)
        return ssc_str_of("");
    return (ssc_str){(const char *)node->data.scalar.value, node->data.scalar.length};
}

/* SSC_UNKNOWN if the value is no number. */
static int64_t size_under(yaml_document_t *document, const char *key, int64_t if_absent)
{
    const yaml_node_t *root = yaml_document_get_root_node(document);
    if (!root || root->type != YAML_MAPPING_NODE)
        return if_absent;
    for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start;
         pair < root->data.mapping.pairs.top; pair++)
        if (ssc_str_is(scalar_of(yaml_document_get_node(document, pair->key)), key))
            return ssc_parse_integer(scalar_of(yaml_document_get_node(document, pair->value)));
    return if_absent;
}

/* These return what is wrong, as a clause, or NULL. */

static const char *take_sizes(ssc_arena *arena, yaml_document_t *document, ssc_op_layout *layout)
{
    const struct {
        const char *key;
        int64_t *size, if_absent;
    } fields[] = {
        {"dp_size", &layout->dp, SSC_UNKNOWN}, {"pp_size", &layout->pp, SSC_UNKNOWN},
        {"tp_size", &layout->tp, SSC_UNKNOWN}, {"dsp_size", &layout->dsp, 1},
        {"vpp_size", &layout->vpp, 1},
    };
    for (size_t i = 0; i < SSC_COUNT(fields); i++) {
        *fields[i].size = size_under(document, fields[i].key, fields[i].if_absent);
        if (*fields[i].size < 1)
            return ssc_format(arena, "%s must be a number from 1 up", fields[i].key);
    }
    int64_t world_size = ssc_op_layout_world(layout);
    if (world_size > SSC_MOST_RANKS)
        return ssc_format(arena, "its sizes exceed the limit of %d ranks", SSC_MOST_RANKS);
    if (size_under(document, "world_size", world_size) != world_size)
        return "world_size is not dp_size x pp_size x tp_size x dsp_size";
    return NULL;
}

/* libyaml's time grows with the square of this. */
static int deepest_nesting(ssc_str text)
{
    int depth = 0, deepest = 0;
    for (size_t i = 0; i < text.size; i++) {
        depth += text.at[i] == '[' || text.at[i] == '{';
        depth -= depth && (text.at[i] == ']' || text.at[i] == '}');
        deepest = depth > deepest ? depth : deepest;
    }
    return deepest;
}

static const char *parse_layout(ssc_arena *arena, const char *path, ssc_op_layout *layout)
{
    ssc_source *source;
    if (ssc_source_open(arena, path, NULL, &source, NULL) != SSC_OK)
        return "it cannot be opened";
    ssc_str text;
    if (!ssc_read_whole_file(arena, source, LARGEST_BYTES, &text))
        return ssc_format(arena, "it is larger than the limit of %d KiB", LARGEST_BYTES >> 10);
    if (deepest_nesting(text) > DEEPEST)
        return ssc_format(arena, "its brackets nest deeper than the limit of %d", DEEPEST);

    yaml_parser_t *parser = SSC_NEW(arena, yaml_parser_t, 1);
    if (!yaml_parser_initialize(parser))
        ssc_out_of_memory(arena);
    ssc_arena_defer(arena, release_parser, parser);
    yaml_parser_set_input_string(parser, (const unsigned char *)text.at, text.size);
    yaml_document_t *document = SSC_NEW(arena, yaml_document_t, 1);
    if (yaml_parser_load(parser, document)) {
        ssc_arena_defer(arena, release_document, document);
        return take_sizes(arena, document, layout);
    }
    /* libyaml names no error when it cannot copy a default tag. */
    if (parser->error == YAML_MEMORY_ERROR || parser->error == YAML_NO_ERROR)
        ssc_out_of_memory(arena);
    if (parser->error == YAML_READER_ERROR)
        return ssc_format(arena, "byte %zu: %s", parser->problem_offset, parser->problem);
    return ssc_format(arena, "line %zu: %s", parser->problem_mark.line + 1, parser->problem);
}

/* ---- Which file ---- */

/* meta-ST.yaml is named for timeline-ST.json.gz. */
static bool is_named_for(ssc_arena *arena, const char *path, const char *timeline_path)
{
    const char *tag = ssc_base_name(path) + strlen("meta");
    int tag_length = (int)(strrchr(tag, '.') - tag);
    return tag_length &&
           strstr(ssc_base_name(timeline_path), ssc_format(arena, "%.*s.json", tag_length, tag));
}

/* A timeline may show only some workers. A file that is not named for it could be another job's,
 * though, and has to agree on the sizes that the timeline shows. */
static const char *misfit(const ssc_op_layout *stated, const ssc_op_layout *seen, bool is_its_own)
{
    if (stated->dp < seen->dp || stated->pp < seen->pp || stated->tp < seen->tp)
        return "the timeline has workers outside its sizes";
    if (!is_its_own && seen->pp && (stated->dp != seen->dp || stated->pp != seen->pp))
        return "neither its name nor its sizes match the timeline's";
    return NULL;
}

static bool choose_layout(ssc_reading *reading, ssc_arena *arena, ssc_op_layout *layout)
{
    static const char *const endings[] = {"", SSC_COMPRESSED_ENDINGS};
    ssc_path_list paths = {0};
    for (size_t i = 0; i < SSC_COUNT(endings) && !paths.count; i++)
        paths =
            ssc_files_beside(arena, reading->path, ssc_format(arena, "meta*.y*ml%s", endings[i]));
    bool is_its_own = false;
    for (size_t i = 0; i < paths.count && !is_its_own; i++)
        if ((is_its_own = is_named_for(arena, paths.at[i], reading->path)))
            paths = (ssc_path_list){&paths.at[i], 1, 1};

    ssc_op_layout chosen = {0};
    const char *complaint = NULL;
    SSC_EACH(path, paths) {
        ssc_reading_add_companion(reading, *path);
        ssc_op_layout stated = {0};
        const char *fault = parse_layout(arena, *path, &stated);
        fault = fault ? fault : misfit(&stated, layout, is_its_own);
        if (fault) {
            complaint = ssc_format(arena, "%s was not used: %s",
                                   ssc_keep(arena, ssc_base_name(*path)), fault);
        } else if (chosen.dp && memcmp(&chosen, &stated, sizeof stated) != 0) {
            ssc_warn(reading->notes, "layout_file_unusable", 1,
                     "several layout files fit, and none was used; name the two files "
                     "timeline-NAME.json and meta-NAME.yaml");
            return false;
        } else {
            chosen = stated;
        }
    }
    if (chosen.dp)
        *layout = chosen;
    else if (complaint)
        ssc_warn(reading->notes, "layout_file_unusable", 1, "%s", complaint);
    return chosen.dp != 0;
}

bool ssc_op_layout_from_yaml(ssc_reading *reading, ssc_op_layout *layout)
{
    ssc_arena *arena = ssc_arena_child(reading->scratch);
    bool found = choose_layout(reading, arena, layout);
    ssc_arena_free(arena);
    return found;
}
