#include "pmutop/base/save.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void make_folders(char *path)
{
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0777);
		*slash = '/';
	}
}

static mode_t mode_for(const char *path)
{
	struct stat old;
	mode_t mask = umask(0);

	umask(mask);
	return stat(path, &old) ? 0666 & ~mask : old.st_mode & 0777;
}

static int fill(int fd, const char *bytes, size_t size, mode_t mode, bool durably)
{
	FILE *file = alloc_check(fdopen(fd, "w"));
	int error = fchmod(fd, mode) || fwrite(bytes, 1, size, file) != size || fflush(file) ||
				    (durably && fsync(fd))
			    ? errno
			    : 0;

	return fclose(file) && !error ? errno : error;
}

int save_file(const char *path, const char *bytes, size_t size, unsigned flags, struct diag *diag)
{
	char *resolved = realpath(path, NULL), *target = resolved ? resolved : xstrdup(path);
	char *temporary = xasprintf("%s.XXXXXX", target);
	struct stat old;

	if (flags & SAVE_FOLDERS)
		make_folders(target);

	/* Renaming over /dev/null or a FIFO would destroy it. */
	bool special = !stat(target, &old) && !S_ISREG(old.st_mode);
	int fd = special ? -1 : mkostemp(temporary, O_CLOEXEC);
	int error = special  ? EINVAL
		    : fd < 0 ? errno
			     : fill(fd, bytes, size, mode_for(target), flags & SAVE_DURABLY);

	if (!error && !(flags & SAVE_REPLACE) && !lstat(path, &old))
		error = EEXIST;
	if (!error && rename(temporary, target))
		error = errno;
	if (error && fd >= 0)
		unlink(temporary);
	free(temporary);
	free(target);
	return error ? diag_fail(diag, -error, "cannot write %.500s: %s", path,
				 special ? "it is not a regular file" : strerror(error))
		     : 0;
}

int open_scratch_file(void)
{
	const char *folder = secure_getenv("TMPDIR");
	int fd = open(folder ? folder : "/tmp", O_TMPFILE | O_RDWR | O_APPEND | O_CLOEXEC, 0600);

	return fd >= 0 ? fd : memfd_create("scratch", MFD_CLOEXEC);
}
