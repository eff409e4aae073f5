// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>
#include <zstd.h>
#include <linux/kernel.h>
#include <perf/event.h>
#include "util/perfdata/dispatch.h"
#include "util/perfdata/header.h"
#include "util/perfdata/order.h"

/* Newer than the oldest libperf that we build with. */
#define RECORD_COMPRESSED2 83
#define LAST_KERNEL_RECORD PERF_RECORD_AUX_OUTPUT_HW_ID

/*
 * How many bytes of records may wait for older ones. Round marks say exactly when a record may
 * go, so with those the limit only guards against a file that stops giving them.
 */
#define WAIT_WITHOUT_ROUNDS (16 << 20)
#define WAIT_WITH_ROUNDS (192 << 20)
/* Round marks say nothing of a trace, whose chunks hold samples from many rounds before. */
#define WAIT_WITH_TRACE (128 << 20)

#define PROGRESS_STEP (4 << 20)
#define HEADER_SIZE sizeof(struct perf_event_header)

/* One file's records. */
struct stream {
	struct input in;
	u64 end; /* The records end at this offset; 0 means the end of the file. */
	u64 time; /* This is the time of the latest record. */
	/* At the last progress report, these were the offsets after and before gunzip. */
	u64 reported, on_disk;
	bool done;
	ZSTD_DStream *zstd;
	VEC(u8) unpacked; /* a record may straddle two compressed ones */
};

struct reader {
	struct dispatcher disp;
	struct order order;
	VEC(struct stream) streams; /* the first has the header */
	u64 aligned[(UINT16_MAX + 1) / sizeof(u64)];
};

static void stream__break_off(struct stream *stream, struct datafile *rec)
{
	stream->done = true;
	rec->unfinished = true;
	rec->whole_size = input__tell(&stream->in);
}

static struct cursor record_cursor(const struct reader *reader, const u8 *record, size_t size)
{
	struct cursor cur = cursor__over(reader->disp.rec->path, record, size);

	cur.swap = reader->disp.rec->swap;
	return cur;
}

static int reader__describe_trace(struct reader *reader, u32 type, struct cursor cur)
{
	struct spe_trace *spe = &reader->disp.spe;

	cur.pos = HEADER_SIZE;
	if (type == PERF_RECORD_TIME_CONV)
		spe_trace__take_clock(spe, &cur);
	else
		spe_trace__take_info(spe, reader->disp.rec, &cur);
	if (spe->present)
		reader->order.limit = WAIT_WITH_TRACE;
	return 0;
}

static int reader__take(struct reader *reader, struct stream *stream,
			struct perf_event_header header, const u8 *record, struct error *err)
{
	struct datafile *rec = reader->disp.rec;
	struct cursor cur;
	int ret;

	if (dispatcher__wants(&reader->disp, header)) {
		u64 time = dispatcher__time(&reader->disp, record);

		if (!time)
			return dispatcher__deliver(&reader->disp,
						   memcpy(reader->aligned, record, header.size),
						   header.size, err);
		stream->time = time;
		return order__push(&reader->order, time, record, header.size, err);
	}
	if (header.type == PERF_RECORD_FINISHED_ROUND) {
		/* One file's round says nothing of the others. */
		if (reader->streams.nr > 1 || reader->disp.spe.present)
			return 0;
		reader->order.limit = WAIT_WITH_ROUNDS;
		return order__round(&reader->order, err);
	}
	if (header.type > RECORD_COMPRESSED2 ||
	    (header.type > LAST_KERNEL_RECORD && header.type < PERF_RECORD_USER_TYPE_START))
		rec->unknown++;

	/* Nothing else depends on a damaged description, and samples of a lost event are counted. */
	cur = record_cursor(reader, record, header.size);
	if (header.type == PERF_RECORD_AUXTRACE_INFO || header.type == PERF_RECORD_TIME_CONV)
		return reader__describe_trace(reader, header.type, cur);
	ret = header__take_record(rec, header.type, &cur, err);
	return ret == -EBADMSG ? 0 : ret;
}

static int reader__take_unpacked(struct reader *reader, struct stream *stream, struct error *err)
{
	size_t pos = 0;
	int ret = 0;

	while (!ret && stream->unpacked.nr - pos >= HEADER_SIZE) {
		const u8 *record = stream->unpacked.v + pos;
		struct perf_event_header header = dispatcher__header(&reader->disp, record);

		if (header.size < HEADER_SIZE)
			stream__break_off(stream, reader->disp.rec);
		if (stream->done || header.size > stream->unpacked.nr - pos)
			break;
		ret = reader__take(reader, stream, header, record, err);
		pos += header.size;
	}
	stream->unpacked.nr -= pos;
	memmove(stream->unpacked.v, stream->unpacked.v + pos, stream->unpacked.nr);
	return ret;
}

/* All of a file's compressed records are one zstd stream, unpacked here a chunk at a time. */
static int reader__unpack(struct reader *reader, struct stream *stream, u32 type, struct cursor cur,
			  struct error *err)
{
	u64 size = cursor__left(&cur);
	ZSTD_inBuffer packed;
	ZSTD_outBuffer out;
	int ret;

	if (type == RECORD_COMPRESSED2)
		cursor__u64(&cur, &size, NULL);
	packed = (ZSTD_inBuffer){ cur.data + cur.pos, min_t(u64, size, cursor__left(&cur)), 0 };
	stream->zstd = stream->zstd ?: xnonnull(ZSTD_createDStream());
	do {
		vec__reserve(&stream->unpacked, ZSTD_DStreamOutSize());
		out = (ZSTD_outBuffer){ stream->unpacked.v, stream->unpacked.cap,
					stream->unpacked.nr };
		if (ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &packed))) {
			stream__break_off(stream, reader->disp.rec);
			return 0;
		}
		stream->unpacked.nr = out.pos;
		ret = reader__take_unpacked(reader, stream, err);
	} while (!ret && !stream->done && (packed.pos < packed.size || out.pos == out.size));
	return ret;
}

/* Two kinds of record are followed by data that their size leaves out. */
static int stream__skip_payload(struct stream *stream, struct datafile *rec, u32 type,
				struct cursor body, struct error *err)
{
	u64 size = 0, end;
	u32 size32 = 0;
	int ret;

	if (type == PERF_RECORD_AUXTRACE) {
		rec->has_trace = true;
		cursor__u64(&body, &size, NULL);
	} else {
		cursor__u32(&body, &size32, NULL);
		size = size32;
	}
	if (__builtin_add_overflow(input__tell(&stream->in), size, &end))
		end = UINT64_MAX;
	ret = input__seek(&stream->in, end, err);
	if (!ret && input__tell(&stream->in) != end)
		stream__break_off(stream, rec);
	return ret;
}

/* Queue the records of an SPE trace that are whole in @cur. @sample names their CPU and thread. */
static int reader__take_spe(struct reader *reader, struct spe_decoder *decoder, struct cursor *cur,
			    struct spe_sample sample, struct error *err)
{
	struct datafile *rec = reader->disp.rec;
	const struct spe_record *record;
	int ret = 0;

	while (!ret && (record = spe_decoder__next(decoder, cur))) {
		u64 time = spe_trace__time(&reader->disp.spe, rec, record);

		/* The others were on a wrong path. */
		if (!record->retired)
			continue;
		sample.record = *record;
		sample.untimed = !time;
		sample.time = time ?: reader->order.newest;
		if (sample.time)
			ret = order__push(&reader->order, sample.time, &sample, sizeof(sample),
					  err);
		else
			ret = dispatcher__deliver(&reader->disp, &sample, sizeof(sample), err);
	}
	return ret;
}

/* Read the chunk of an SPE trace that follows the AUXTRACE record with this @body. */
static int reader__read_spe(struct reader *reader, struct stream *stream, struct cursor body,
			    struct error *err)
{
	struct spe_sample sample = { .header.type = SPE_SAMPLE_TYPE };
	struct datafile *rec = reader->disp.rec;
	struct spe_decoder decoder = {};
	struct input *in = &stream->in;
	u64 left;
	int ret;

	/* Between the offset and the thread lie a reference and the buffer's number. */
	if (cursor__u64(&body, &left, NULL) || cursor__u64(&body, &decoder.offset, NULL) ||
	    cursor__skip(&body, sizeof(u64) + sizeof(u32), NULL) ||
	    cursor__u32(&body, &sample.tid, NULL) || cursor__u32(&body, &sample.cpu, NULL) ||
	    (stream->end && left > stream->end - min(input__tell(in), stream->end))) {
		stream__break_off(stream, rec);
		return 0;
	}
	do {
		ret = input__fill(in, min_t(u64, left, SPE_MAX_PACKET), err);
		body = cursor__over(rec->path, input__data(in), min_t(u64, left, input__left(in)));
		ret = ret ?: reader__take_spe(reader, &decoder, &body, sample, err);
		in->pos += body.pos;
		left -= body.pos;
	} while (!ret && body.pos);
	if (left > input__left(in)) {
		stream__break_off(stream, rec);
	} else {
		spe_decoder__finish(&decoder, left);
		in->pos += left;
	}
	rec->samples += decoder.damaged;
	rec->malformed += decoder.damaged;
	return ret;
}

/* Take the stream's next record, or mark it done. */
static int reader__step(struct reader *reader, struct stream *stream, struct error *err)
{
	struct perf_event_header header = {};
	struct input *in = &stream->in;
	struct cursor body;
	int ret;

	if (stream->end && input__tell(in) >= stream->end) {
		stream->done = true;
		return 0;
	}
	ret = input__fill(in, HEADER_SIZE, err);
	if (!ret && input__left(in) >= HEADER_SIZE) {
		header = dispatcher__header(&reader->disp, input__data(in));
		ret = input__fill(in, header.size, err);
	}
	if (ret)
		return ret;
	if (header.size < HEADER_SIZE || header.size > input__left(in)) {
		if (stream->end || input__left(in))
			stream__break_off(stream, reader->disp.rec);
		stream->done = true;
		return 0;
	}

	body = record_cursor(reader, input__data(in), header.size);
	body.pos = HEADER_SIZE;
	in->pos += header.size;
	if (header.type == PERF_RECORD_AUXTRACE && reader->disp.spe.present)
		return reader__read_spe(reader, stream, body, err);
	switch (header.type) {
	case PERF_RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		return reader__unpack(reader, stream, header.type, body, err);
	case PERF_RECORD_AUXTRACE:
	case PERF_RECORD_HEADER_TRACING_DATA:
		return stream__skip_payload(stream, reader->disp.rec, header.type, body, err);
	default:
		return reader__take(reader, stream, header, body.data, err);
	}
}

/* The stream that is furthest behind in time. */
static struct stream *reader__next_stream(struct reader *reader)
{
	struct stream *next = NULL;

	vec__for_each(&reader->streams, stream)
		if (!stream->done && (!next || stream->time < next->time))
			next = stream;
	return next;
}

static int reader__read_records(struct reader *reader, struct error *err)
{
	struct stream *stream;

	while ((stream = reader__next_stream(reader))) {
		int ret = reader__step(reader, stream, err);

		if (ret)
			return ret;
		if (stream->done && stream->unpacked.nr)
			stream__break_off(stream, reader->disp.rec);
		if (stream->in.base - stream->reported >= PROGRESS_STEP) {
			u64 offset = stream->in.size ? (u64)gzoffset(stream->in.file) :
						       stream->in.base;

			reader->disp.ops->progress(reader->disp.ctx, offset - stream->on_disk);
			stream->on_disk = offset;
			stream->reported = stream->in.base;
		}
	}
	return order__flush(&reader->order, err);
}

static int reader__open(struct reader *reader, const char *path, struct error *err)
{
	struct stream *stream = vec__add(&reader->streams);

	return input__open(&stream->in, path, err);
}

/* Beside the header's file "data" lie "data.0", "data.1" and so on, with bare records. */
static int reader__open_parts(struct reader *reader, const char *path, struct error *err)
{
	for (unsigned int i = 0;; i++) {
		char *part;
		bool exists;
		int ret;

		part = xasprintf("%s.%u", path, i);
		exists = !access(part, F_OK);
		ret = exists ? reader__open(reader, part, err) : 0;
		free(part);
		if (ret || !exists)
			return ret;
		reader->order.limit = min(reader->order.limit * 2, (size_t)WAIT_WITH_ROUNDS);
	}
}

static int reader__read(struct reader *reader, const char *path, struct error *err)
{
	struct datafile *rec = reader->disp.rec;
	struct header header = {};
	struct stream *first;
	int ret;

	ret = reader__open(reader, path, err) ?:
		      header__read(&header, rec, &reader->streams.v->in, err);
	if (!ret && rec->threaded)
		ret = reader__open_parts(reader, path, err);
	if (ret)
		return ret;

	first = reader->streams.v;
	if (header.data_size)
		first->end = header.data_offset + header.data_size;
	ret = reader__read_records(reader, err);
	dispatcher__finish(&reader->disp);
	if (ret || header.pipe)
		return ret;
	if (header.data_size && input__tell(&first->in) <= first->end) {
		bool broken = rec->unfinished;
		u64 whole_size = rec->whole_size;

		ret = header__read_features(&header, rec, &first->in, err);
		if (broken)
			rec->whole_size = whole_size;
	} else if (!rec->unfinished) {
		stream__break_off(first, rec);
	}
	return ret;
}

int datafile__read(struct datafile *rec, const char *path, const struct datafile_ops *ops,
		   void *ctx, struct error *err)
{
	struct reader *reader = xcalloc(1, sizeof(*reader));
	int ret;

	rec->path = strtab__intern(&rec->strings, input__name(path));
	reader->disp = (struct dispatcher){ .rec = rec, .ops = ops, .ctx = ctx };
	reader->order.deliver = dispatcher__deliver;
	reader->order.ctx = &reader->disp;
	reader->order.limit = WAIT_WITHOUT_ROUNDS;

	ret = reader__read(reader, path, err);

	vec__for_each(&reader->streams, stream) {
		input__close(&stream->in);
		ZSTD_freeDStream(stream->zstd);
		vec__exit(&stream->unpacked);
	}
	vec__exit(&reader->streams);
	order__exit(&reader->order);
	spe_trace__exit(&reader->disp.spe);
	free(reader);
	return ret;
}

void datafile__exit(struct datafile *rec)
{
	vec__exit(&rec->events);
	vec__exit(&rec->build_ids);
	strtab__exit(&rec->strings);
	hashmap__exit(&rec->event_of_id);
}
