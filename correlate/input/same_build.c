#include "correlate/input/images.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "correlate/profile/run_info.h"

/* A linker's new file often gets the old one's inode number, but never its generation. */
static bool has_generation(const char *path, uint64_t recorded)
{
    long generation = 0;
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const bool known = file >= 0 && ioctl(file, FS_IOC_GETVERSION, &generation) == 0;
    if (file >= 0)
        close(file);
    return !known || !recorded || (uint32_t)generation == (uint32_t)recorded;
}

/* On another device, as under overlayfs or on another machine, inodes cannot be compared. */
static bool was_replaced(const char *path, const struct stat *now, const HlInode *then)
{
    return then->number && now->st_dev == makedev(then->major, then->minor) &&
           (now->st_ino != then->number || !has_generation(path, then->generation));
}

/* With nothing of its contents in the profile, only the file system can tell, and only of the file
 * at the sampled path. A copy that is named as an input is taken on the user's word. */
static const char *file_difference(const HlBinary *binary, const HlModule *module)
{
    struct stat given, now;
    if (stat(hl_binary_path(binary), &given) != 0 || stat(module->path, &now) != 0 ||
        given.st_dev != now.st_dev || given.st_ino != now.st_ino)
        return NULL;
    if (module->recorded_by && hl_modified_at(module->path) > module->recorded_by)
        return "it is newer than the profile, which has no build ID for it";
    if (!hl_binary_build_id(binary) && was_replaced(module->path, &now, &module->inode))
        return "it has no build ID, and the file was replaced";
    return NULL;
}

const char *hl_build_difference(const HlBinary *binary, const HlModule *module)
{
    const char *id = hl_binary_build_id(binary);
    if (module->build_id)
        return id == module->build_id
                   ? NULL
                   : hl_intern_printf("its build ID is %.12s, the profile's %.12s", id ?: "absent",
                                      module->build_id);
    if (!module->digest)
        return file_difference(binary, module);
    if (g_str_equal(module->digest, HL_DIGEST_CHANGED))
        return "the file was replaced during the run";
    return module->digest == hl_binary_digest(binary) ? NULL : "its machine code has changed";
}
