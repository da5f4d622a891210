#include "results/tables.h"

// clang-format off
#define PART(name) {#name, SSC_COLUMN(steps, name##_ns)}
const ssc_step_part ssc_step_parts[] = {
    {"step", SSC_COLUMN(steps, duration_ns)}, PART(compute), PART(dp_wait), PART(tp_wait),
    PART(pp_wait), PART(cp_wait), PART(ep_wait), PART(other_comm), PART(copy), PART(input_wait),
    PART(compile), PART(idle)};
// clang-format on

static ssc_table named(ssc_arena *arena, ssc_schema schema, const char *name, const char *title)
{
    schema.name = name;
    schema.title = title;
    return ssc_table_of(arena, schema);
}

ssc_tables *ssc_tables_new(ssc_arena *arena)
{
    ssc_tables *tables = SSC_NEW(arena, ssc_tables, 1);
#define BEGIN(name, columns, title) \
    tables->name.any = named(arena, *ssc_##columns##_schema(), #name, title);
    SSC_TABLES(BEGIN)
    tables->result = named(arena, (ssc_schema){.is_from_query = true}, "result", "Result");
    return tables;
}

const ssc_table *ssc_tables_find(const ssc_tables *tables, const char *name)
{
    SSC_EACH_TABLE(table, tables)
        if (ssc_same_text(table->schema->name, name))
            return table;
    return NULL;
}

void ssc_list_columns(ssc_table *columns, const ssc_schema *schema)
{
    SSC_EACH_COLUMN(column, schema)
        ssc_table_add(columns,
                      &SSC_ROW(columns, .table = schema->name, .column = column->name,
                               .type = ssc_type_names[column->type], .meaning = column->meaning));
}
