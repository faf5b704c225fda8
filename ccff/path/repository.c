#include "ccff/path/repository.h"

#include "ccff/path/path.h"

const char *hl_git_top(const char *dir)
{
    for (g_autofree char *top = g_strdup(dir); strlen(top) > 1; *strrchr(top, '/') = '\0') {
        g_autofree char *git = g_build_filename(top, ".git", NULL);
        if (g_file_test(git, G_FILE_TEST_EXISTS))
            return hl_intern(top);
    }
    return NULL;
}

const char *hl_repository_of(const HlFile *file)
{
    if (!file->local)
        return NULL;
    if (hl_path_is_absolute(file->name) || !g_str_has_suffix(file->local, file->name))
        return hl_git_top(file->local);
    const char *root =
        hl_path_normalize(hl_intern_len(file->local, strlen(file->local) - strlen(file->name)));
    return hl_git_top(root) ?: hl_git_top(file->local) ?: root;
}

const char *hl_repository_path(const HlFile *file)
{
    if (file->is_system)
        return NULL;
    const char *top = hl_repository_of(file);
    if (top)
        return hl_path_under(file->local, top);
    const bool climbs = g_str_has_prefix(file->name, "../") || g_str_equal(file->name, "..");
    return file->local || climbs || hl_path_is_absolute(file->name) ? NULL : file->name;
}
