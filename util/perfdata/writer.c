// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>
#include <linux/kernel.h>
#include <perf/event.h>
#include "util/base/clock.h"
#include "util/base/output.h"
#include "util/perfdata/format.h"
#include "util/perfdata/writer.h"

#define FLUSH_BYTES (1 << 20)

struct section {
	u64 offset, size;
};

struct file_header {
	u64 magic, size, attr_size;
	struct section attrs, data, unused;
	unsigned long features[256 / (8 * sizeof(long))];
};

/* Write at ->end, which moves past whatever did reach the file. */
static int writer__append(struct writer *writer, const void *data, size_t size)
{
	while (size) {
		ssize_t done = TEMP_FAILURE_RETRY(pwrite(writer->fd, data, size, writer->end));

		if (done < 0)
			return error__last();
		writer->end += done;
		data += done;
		size -= done;
	}
	return 0;
}

/* As in perf, a data size of 0 marks a file whose writer did not finish. */
static int writer__write_header(struct writer *writer, u64 data_size,
				const struct writer_feature *features, size_t nr)
{
	struct file_header header = {
		.magic = PERF_DATA_MAGIC,
		.size = sizeof(header),
		.attr_size = writer->attr_size + sizeof(struct section),
		.attrs = { writer->attrs_offset, writer->data_offset - writer->attrs_offset },
		.data = { writer->data_offset, data_size },
	};
	const size_t bits = 8 * sizeof(long);

	for (size_t i = 0; i < nr; i++)
		header.features[features[i].id / bits] |= 1UL << features[i].id % bits;
	errno = ENOSPC;
	return pwrite(writer->fd, &header, sizeof(header), 0) == sizeof(header) ? 0 : error__last();
}

/* perf refuses a file whose attributes are longer than its own, so leave out trailing zeros. */
static u32 needed_attr_size(const struct writer_event *events, size_t nr)
{
	u32 size = PERF_ATTR_SIZE_VER5;

	for (size_t i = 0; i < nr; i++)
		for (u32 pos = size; pos < sizeof(struct perf_event_attr); pos++)
			if (((const char *)events[i].attr)[pos])
				size = (pos / 8 + 1) * 8;
	return size;
}

static int writer__write_events(struct writer *writer, const struct writer_event *events, size_t nr)
{
	struct section ids = { sizeof(struct file_header), 0 };
	int ret = 0;

	writer->attr_size = needed_attr_size(events, nr);
	writer->end = ids.offset;
	for (size_t i = 0; !ret && i < nr; i++)
		ret = writer__append(writer, events[i].ids, events[i].nr_ids * sizeof(u64));
	writer->attrs_offset = writer->end;
	for (size_t i = 0; !ret && i < nr; i++) {
		struct perf_event_attr attr = *events[i].attr;

		attr.size = writer->attr_size;
		ids = (struct section){ ids.offset + ids.size, events[i].nr_ids * sizeof(u64) };
		ret = writer__append(writer, &attr, attr.size) ?:
			      writer__append(writer, &ids, sizeof(ids));
	}
	writer->data_offset = writer->end;
	return ret ?: writer__write_header(writer, 0, NULL, 0);
}

static bool is_locked(int fd, int how)
{
	return flock(fd, how | LOCK_NB) && errno == EWOULDBLOCK;
}

/*
 * Only the writer that has locked the one hidden name may publish, and the lock then
 * moves with the file. So at any time a second writer finds one of the two names locked.
 */
static int writer__claim(struct writer *writer, char *temp)
{
	struct stat held, named;
	bool busy;
	int fd;

	writer->fd = open(temp, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (writer->fd < 0)
		return error__last();
	if (is_locked(writer->fd, LOCK_EX) || fstat(writer->fd, &held) || lstat(temp, &named) ||
	    held.st_ino != named.st_ino)
		return -EBUSY;
	/* One that a killed writer left will do; one that somebody else planted will not. */
	if (!S_ISREG(held.st_mode) || held.st_uid != geteuid() || held.st_nlink != 1)
		return -EACCES;
	writer->temp = temp;

	fd = open(writer->opts.path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	busy = fd >= 0 && is_locked(fd, LOCK_SH);
	if (fd >= 0)
		close(fd);
	if (busy)
		return -EBUSY;
	fchmod(writer->fd, 0600);
	return ftruncate(writer->fd, 0) ? error__last() : 0;
}

static int writer__create(struct writer *writer)
{
	const char *base = basename(writer->opts.path);
	struct stat st;
	char *temp;
	int ret;

	if (!strcmp(writer->opts.path, "-"))
		return -ESPIPE;
	if (!stat(writer->opts.path, &st) && !S_ISREG(st.st_mode)) {
		if (!S_ISCHR(st.st_mode))
			return S_ISDIR(st.st_mode) ? -EISDIR : -ESPIPE;
		writer->fd = open(writer->opts.path, O_RDWR | O_NOCTTY | O_CLOEXEC); /* /dev/null */
		return writer->fd < 0 ? error__last() : 0;
	}
	temp = xasprintf("%.*s.%.240s.new", (int)(base - writer->opts.path), writer->opts.path,
			 base);
	ret = writer__claim(writer, temp);
	if (!writer->temp)
		free(temp);
	return ret;
}

int writer__init(struct writer *writer, const struct writer_options *opts,
		 const struct writer_event *events, size_t nr_events, struct error *err)
{
	const char *path = opts->path;
	int ret;

	*writer = (struct writer){ .opts = *opts, .fd = -1 };
	writer->opts.max_size = opts->max_size ?: ~0ULL;
	ret = writer__create(writer) ?: writer__write_events(writer, events, nr_events);
	if (!ret)
		return 0;

	writer__exit(writer);
	if (ret == -EBUSY)
		return error__set(
			err, ret,
			"another recorder is writing %s; wait for it, or name another file with -o",
			path);
	if (ret == -ESPIPE)
		return error__set(err, ret, "cannot record into the stream %s; name a file with -o",
				  path);
	return output__failed(path, ret, err);
}

void writer__exit(struct writer *writer)
{
	if (writer->temp)
		unlink(writer->temp);
	if (writer->fd >= 0)
		close(writer->fd);
	free(writer->temp);
	vec__exit(&writer->pending);
	writer->temp = NULL;
	writer->fd = -1;
}

int writer__publish(struct writer *writer, struct error *err)
{
	struct stat st;
	char *old;
	int ret = 0;

	if (!writer->temp)
		return 0;
	old = xasprintf("%s.old", writer->opts.path);
	writer->displaced = !stat(writer->opts.path, &st) && st.st_size;
	if (writer->displaced && rename(writer->opts.path, old))
		ret = output__failed(old, error__last(), err);
	else if (rename(writer->temp, writer->opts.path))
		ret = output__failed(writer->opts.path, error__last(), err);
	free(old);
	if (!ret) {
		free(writer->temp);
		writer->temp = NULL;
	}
	return ret;
}

void writer__withdraw(struct writer *writer)
{
	char *old = xasprintf("%s.old", writer->opts.path);

	if (writer->displaced)
		rename(old, writer->opts.path);
	free(old);
}

/* In perf's form: the local time, to a hundredth of a second. */
static char *timestamped(const char *path, u64 hundredths)
{
	time_t seconds = hundredths / 100;
	char date[32];
	struct tm tm;

	strftime(date, sizeof(date), "%Y%m%d%H%M%S", localtime_r(&seconds, &tm));
	return xasprintf("%s.%s%02d", path, date, (int)(hundredths % 100));
}

int writer__rename(struct writer *writer, char **name, struct error *err)
{
	u64 now = clock__read(CLOCK_REALTIME) / (NSEC_PER_SEC / 100);
	char *path;
	int ret;

	/* Nobody else makes these names while we hold the lock. */
	while (!access(path = timestamped(writer->opts.path, now++), F_OK))
		free(path);
	if (!rename(writer->opts.path, path)) {
		writer->renamed = true;
		*name = path;
		return 0;
	}
	ret = output__failed(path, error__last(), err);
	free(path);
	return ret;
}

static bool writer__has_room(const struct writer *writer, size_t size)
{
	return writer->end + writer->pending.nr + size <= writer->opts.max_size;
}

/* Trace data follows an AUXTRACE record, and its header's size leaves that out. */
static size_t stored_size(const struct perf_event_header *record)
{
	const struct perf_record_auxtrace *trace = (const void *)record;

	return record->size + (record->type == PERF_RECORD_AUXTRACE ? trace->size : 0);
}

int writer__add(struct writer *writer, const struct perf_event_header *record, struct error *err)
{
	size_t size = stored_size(record);
	/* What waits may shrink. */
	int ret = writer__has_room(writer, size) ? 0 : writer__flush(writer, err);

	if (ret)
		return ret;
	if (!writer__has_room(writer, size))
		return error__set(err, -ERANGE, "%s has reached --max-size", writer->opts.path);
	vec__append(&writer->pending, (const char *)record, size);
	writer->raw_size += size;
	return writer->pending.nr < FLUSH_BYTES ? 0 : writer__flush(writer, err);
}

/* Pass the whole records in @data to @visit, which may be NULL. Returns their size. */
static size_t walk_records(const void *data, size_t size, writer_visit visit, void *ctx)
{
	size_t pos = 0;

	while (size - pos >= sizeof(struct perf_event_header)) {
		const struct perf_event_header *record = data + pos;

		if (!record->size || record->size > size - pos || stored_size(record) > size - pos)
			break;
		if (visit)
			visit(ctx, record);
		pos += stored_size(record);
	}
	return pos;
}

/* Each compressed record stands alone and holds whole records, so the file can be cut after any. */
static int writer__append_chunk(struct writer *writer, const void *data, size_t size)
{
	struct {
		struct perf_event_header header;
		char data[UINT16_MAX - 4 * sizeof(u64)];
	} record;
	u32 filler[] = { htole32(ZSTD_MAGIC_SKIPPABLE_START), 0 };
	size_t len = ZSTD_compress(record.data, sizeof(record.data) - 2 * sizeof(filler), data,
				   size, writer->opts.compression);
	size_t gap;

	if (ZSTD_isError(len) || len + 3 * sizeof(u64) >= size)
		return writer__append(writer, data, size);
	/* A frame that zstd skips keeps the records aligned. perf takes it only before the data. */
	gap = sizeof(filler) + -len % sizeof(u64);
	filler[1] = htole32(gap - sizeof(filler));
	memmove(record.data + gap, record.data, len);
	memcpy(record.data, filler, sizeof(filler));
	record.header = (struct perf_event_header){ PERF_RECORD_COMPRESSED, 0,
						    sizeof(record.header) + gap + len };
	return writer__append(writer, &record, record.header.size);
}

int writer__flush(struct writer *writer, struct error *err)
{
	const char *pos = writer->pending.v;
	int ret = 0;

	for (size_t left = writer->pending.nr, size; !ret && left; pos += size, left -= size) {
		if (writer->opts.compression) {
			size = walk_records(pos, min_t(size_t, left, WRITER_CHUNK_SIZE), NULL,
					    NULL);
			ret = writer__append_chunk(writer, pos, size);
		} else {
			size = left;
			ret = writer__append(writer, pos, size);
		}
	}
	writer->pending.nr = 0;
	writer->torn |= ret != 0;
	return ret ? output__failed(writer->opts.path, ret, err) : 0;
}

/* The same as walk_records() for the file up to offset @limit. Returns the end of its last record. */
static u64 writer__walk_stored(struct writer *writer, u64 limit, writer_visit visit, void *ctx)
{
	u64 buf[2 * WRITER_CHUNK_SIZE / sizeof(u64)], pos = writer->data_offset;

	for (size_t step = 1; step && pos < limit; pos += step) {
		ssize_t got = pread(writer->fd, buf, min_t(u64, sizeof(buf), limit - pos), pos);

		step = got > 0 ? walk_records(buf, got, visit, ctx) : 0;
	}
	return pos;
}

struct visitor {
	writer_visit visit;
	void *ctx;
};

static void visitor__unpack(void *ctx, const struct perf_event_header *record)
{
	u64 chunk[WRITER_CHUNK_SIZE / sizeof(u64)];
	const struct visitor *visitor = ctx;
	size_t size;

	if (record->type != PERF_RECORD_COMPRESSED) {
		visitor->visit(visitor->ctx, record);
		return;
	}
	size = ZSTD_decompress(chunk, sizeof(chunk), record + 1, record->size - sizeof(*record));
	if (!ZSTD_isError(size))
		walk_records(chunk, size, visitor->visit, visitor->ctx);
}

void writer__walk(struct writer *writer, writer_visit visit, void *ctx)
{
	writer__walk_stored(writer, writer->end, visitor__unpack, &(struct visitor){ visit, ctx });
}

static int writer__cut(struct writer *writer, u64 limit)
{
	writer->end = writer__walk_stored(writer, min(limit, writer->end), NULL, NULL);
	writer->torn = true;
	return ftruncate(writer->fd, writer->end) ? error__last() : 0;
}

static int writer__write_features(struct writer *writer, const struct writer_feature *features,
				  size_t nr)
{
	u64 data_end = writer->end, offset = data_end + nr * sizeof(struct section);
	int ret = 0;

	for (size_t i = 0; !ret && i < nr; offset += features[i++].size)
		ret = writer__append(writer, &(struct section){ offset, features[i].size },
				     sizeof(struct section));
	for (size_t i = 0; !ret && i < nr; i++)
		ret = writer__append(writer, features[i].data, features[i].size);
	writer->end = data_end;
	return ret ?: writer__write_header(writer, data_end - writer->data_offset, features, nr);
}

int writer__finish(struct writer *writer, const struct writer_feature *features, size_t nr,
		   struct error *err)
{
	const struct perf_event_header round = { PERF_RECORD_FINISHED_ROUND, 0, sizeof(round) };
	u64 size = 0;
	int ret = 0;

	/* Readers take a file with no record for one whose recorder was killed. */
	if (writer->end == writer->data_offset && !writer->torn)
		writer->torn = writer__append(writer, &round, sizeof(round));
	for (size_t i = 0; i < nr; i++)
		size += sizeof(struct section) + features[i].size;
	if (writer->torn || writer->end + size > writer->opts.max_size)
		ret = writer__cut(writer, writer->opts.max_size - min(size, writer->opts.max_size));
	if (!ret && writer__write_features(writer, features, nr)) {
		ret = writer__cut(writer, writer->end - min(size, writer->end)) ?:
			      writer__write_features(writer, features, nr);
		/* Without a header's end, readers take all that follows for records. */
		if (ret)
			writer__cut(writer, writer->end);
	}
	return ret ? output__failed(writer->opts.path, ret, err) : 0;
}
