#include "io/held/held.h"

struct ssc_held_files {
    ssc_names paths; /* tidied */
    SSC_VEC(ssc_held_file *) files;
    ssc_held_files *earlier, **first;
};

static void withdraw(void *resource)
{
    ssc_held_files *all = resource, **link = all->first;
    while (*link != all)
        link = &(*link)->earlier;
    *link = all->earlier;
}

ssc_held_files *ssc_held_files_new(ssc_arena *arena)
{
    ssc_held_files *all = SSC_NEW(arena, ssc_held_files, 1), **first = ssc_arena_held_files(arena);
    *all = (ssc_held_files){{.arena = arena}, .earlier = *first, .first = first};
    *first = all;
    ssc_arena_defer(arena, withdraw, all);
    return all;
}

static ssc_str take_name(const char **path)
{
    *path += strspn(*path, "/");
    ssc_str name = {*path, strcspn(*path, "/")};
    *path += name.size;
    return name;
}

/* One spelling of a path: readers look beside a file with "..". Each name follows a slash. */
static ssc_str tidy(ssc_arena *arena, const char *path)
{
    ssc_text tidied = {.arena = arena};
    ssc_text_add(&tidied, ssc_str_of(*path == '/' ? "/" : "."));
    for (size_t depth = 0; *path;) {
        ssc_str name = take_name(&path);
        if (ssc_str_is(name, "..") && depth) {
            while (tidied.at[--tidied.count] != '/')
                continue;
            depth--;
        } else if (name.size && !ssc_str_is(name, ".")) {
            ssc_text_add(&tidied, ssc_str_of("/"));
            ssc_text_add(&tidied, name);
            depth += !ssc_str_is(name, "..");
        }
    }
    return (ssc_str){tidied.at, tidied.count};
}

static ssc_held_file *entry_at(ssc_held_files *all, ssc_arena *scratch, ssc_held_file *folder,
                               const char *path, bool is_folder)
{
    ssc_arena *arena = all->paths.arena;
    ssc_name index = ssc_intern(&all->paths, tidy(scratch, path));
    if (index == all->files.count) {
        ssc_held_file fresh = {ssc_format(arena, "%s", path), is_folder, .bytes.arena = arena};
        *SSC_PUSH(arena, all->files) = SSC_KEEP(arena, fresh);
        if (folder)
            *SSC_PUSH(arena, folder->children) = fresh.path;
    }
    return all->files.at[index]->is_folder == is_folder ? all->files.at[index] : NULL;
}

ssc_held_file *ssc_hold(ssc_held_files *all, const char *top, const char *name)
{
    ssc_arena *scratch = ssc_arena_child(all->paths.arena);
    ssc_held_file *entry = entry_at(all, scratch, NULL, top, name != NULL);
    while (entry && name && *name) {
        ssc_str next = take_name(&name);
        /* A member stays within its archive, whatever its name says. */
        if (next.size && !ssc_str_is(next, ".") && !ssc_str_is(next, ".."))
            entry = entry_at(all, scratch, entry,
                             ssc_format(scratch, "%s/%.*s", entry->path, (int)next.size, next.at),
                             *name != '\0');
    }
    ssc_arena_free(scratch);
    if (!entry || entry->is_folder)
        return NULL;
    entry->bytes = (ssc_text){.arena = all->paths.arena}; /* the old ones may still be read */
    return entry;
}

const ssc_held_file *ssc_find_held(ssc_arena *arena, const char *path)
{
    const ssc_held_files *all = *ssc_arena_held_files(arena);
    if (!all)
        return NULL;
    ssc_arena *scratch = ssc_arena_child(arena);
    ssc_str key = tidy(scratch, path);
    const ssc_held_file *found = NULL;
    for (; all && !found; all = all->earlier) {
        ssc_name index = ssc_find_name(&all->paths, key);
        found = index < all->files.count ? all->files.at[index] : NULL;
    }
    ssc_arena_free(scratch);
    return found;
}
