// Loaded through LD_PRELOAD, this makes the folder $SMALL_DISK look full while it
// has a file named ballast: it has no free blocks, and no file in it can grow.
// That reaches the index's check of free space and SQLite's writes. Go's own writes
// bypass the C library, so they still succeed.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static int on_full_disk(const char *path) {
	const char *disk = getenv("SMALL_DISK");
	char real[PATH_MAX], ballast[PATH_MAX];
	snprintf(ballast, sizeof ballast, "%s/ballast", disk);
	return access(ballast, F_OK) == 0 && realpath(path, real) && strncmp(real, disk, strlen(disk)) == 0;
}

int statvfs(const char *path, struct statvfs *out) {
	int (*next)(const char *, struct statvfs *) = dlsym(RTLD_NEXT, "statvfs");
	int result = next(path, out);
	if (result == 0 && on_full_disk(path)) {
		out->f_bfree = out->f_bavail = 0;
	}
	return result;
}

ssize_t pwrite64(int fd, const void *data, size_t size, off64_t offset) {
	char path[32];
	struct stat file;
	snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
	if (on_full_disk(path) && fstat(fd, &file) == 0 && offset + (off64_t)size > file.st_size) {
		errno = ENOSPC;
		return -1;
	}
	ssize_t (*next)(int, const void *, size_t, off64_t) = dlsym(RTLD_NEXT, "pwrite64");
	return next(fd, data, size, offset);
}

ssize_t pwrite(int fd, const void *data, size_t size, off_t offset) {
	return pwrite64(fd, data, size, offset);
}
