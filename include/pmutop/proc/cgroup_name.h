#pragma once

/* A cgroup's path as people know it: "db.service", "docker:web" or "pod:api-5d9/app". A path that
 * is neither a container's nor a systemd unit's is kept. The caller frees the result. */
char *cgroup_readable_name(const char *path);
