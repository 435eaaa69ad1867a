#include "engine.h"

#include <string.h>

enum {
    PACK_BYTES = 400000, /* with its sums, a pack should stay in the second cache */
    TASKS_FOR_A_THREAD = 4,
    SLICE = 85 * STRIP,
    WINDOW = 8 * STRIP,
    STRIPS_BETWEEN_POLLS = 64
};

typedef struct {
    Engine *engine;
    RowList sources, targets;
    const Rows *rows; /* of the targets */
    int64_t chunk;    /* targets in one task */
    int64_t slice;    /* sources in one task; a product takes them all */
    int window;       /* sources whose values are held at once */
    bool mirrored, transposed;
    double *const *block; /* either this, or a product into `out` */
    Coefficients coef;
    double *out;
} Job;

bool engine_begin(Engine *engine, const refsvm_kernel *kernel, const refsvm_run *run) {
    *engine = (Engine){.kernel = kernel, .table = kernel->table};
    team_begin(&engine->team, run, &engine->arena);
    engine->workers = arena_take_zeros(&engine->arena, team_workers(&engine->team), sizeof(Worker));
    for (int w = 0; engine->workers && w < team_workers(&engine->team); w++)
        engine->workers[w].pack.team = &engine->team;
    return engine_is_running(engine);
}

bool engine_is_running(Engine *engine) {
    if (engine->arena.failed) team_fail(&engine->team, REFSVM_NO_MEMORY);
    return team_status(&engine->team) == REFSVM_OK;
}

refsvm_status engine_end(Engine *engine) {
    engine_is_running(engine);
    team_end(&engine->team);
    for (int w = 0; engine->workers && w < team_workers(&engine->team); w++)
        arena_free(&engine->workers[w].pack.arena);
    arena_free(&engine->arena);
    return team_status(&engine->team);
}

bool engine_has_row(const Engine *engine, int32_t source) {
    return engine->table || (engine->stored_row && engine->stored_row[source]);
}

bool engine_look_up(const Engine *engine, int32_t source, RowList targets, double *out) {
    if (!engine_has_row(engine, source)) return false;
    if (engine->table) {
        const double *row = engine->table + source * engine->kernel->rows.count;
        for (int64_t t = 0; t < targets.count; t++) out[t] = row[targets.rows[t]];
    } else {
        const double *row = engine->stored_row[source];
        for (int64_t t = 0; t < targets.count; t++)
            out[t] = row[engine->stored_column[targets.rows[t]]];
    }
    return true;
}

/* Stored rows run over the solve's own targets, which queries are not. */
static bool may_look_up(const Job *job) { return job->rows == &job->engine->kernel->rows; }

/* Fill values[s] for the first sources, until a whole strip of them had to be computed. Returns
 * how many, or 0 if memory ran out. */
static int evaluate(const Job *job, Pack *pack, RowList sources, RowList targets,
                    double *const *values) {
    const refsvm_kernel *kernel = job->engine->kernel;
    int32_t missing[STRIP];
    double *into[STRIP];
    int count = 0, s = 0;
    for (; s < MIN(sources.count, job->window) && count < STRIP; s++) {
        if (may_look_up(job) && engine_look_up(job->engine, sources.rows[s], targets, values[s]))
            continue;
        missing[count] = sources.rows[s];
        into[count++] = values[s];
    }
    if (count == 0) return s;
    if (!pack->targets && !pack_targets(pack, kernel, job->rows, targets.rows, targets.count))
        return 0;
    kernel->simd->strip(kernel, pack, missing, count, into);
    return s;
}

static void accumulate(const Job *job, int64_t first, int count, double *const *values,
                       double *sums, int64_t length) {
    const Simd *simd = job->engine->kernel->simd;
    Coefficients coef = job->coef;
    if (!coef.starts) simd->combine(sums, values, coef.values + first, count, 0, length);
    else simd->spread(sums, values, coef.starts + first, coef.machines, coef.values, count, length);
}

static void copy_out(const Job *job, int64_t first, int count, double *const *values,
                     int64_t offset, int64_t length) {
    for (int s = 0; s < count && !job->transposed; s++)
        memcpy(job->block[first + s] + offset, values[s], sizeof(double) * (size_t)length);
    int64_t flipped = job->transposed ? count : job->mirrored ? MIN(count, offset - first) : 0;
    for (int64_t t = 0; flipped > 0 && t < length; t++)
        for (int s = 0; s < flipped; s++) job->block[offset + t][first + s] = values[s][t];
}

static void run_chunk(void *context, int64_t index, int worker_index) {
    const Job *job = context;
    Team *team = &job->engine->team;
    Worker *worker = &job->engine->workers[worker_index];
    /* From the last chunk back, since in a mirrored block those have the most to do. */
    int64_t chunks = (job->targets.count - 1) / job->chunk + 1;
    int64_t offset = (chunks - 1 - index % chunks) * job->chunk,
            begin = index / chunks * job->slice;
    RowList targets = {job->targets.rows + offset, MIN(job->chunk, job->targets.count - offset)};
    int64_t padded = round_up(targets.count, job->engine->kernel->simd->lanes);
    int64_t length = targets.count == 1 ? 1 : padded; /* of a machine's sums */
    int64_t size = job->window * padded + job->coef.n_machines * length;
    double *space = scratch_reserve(&worker->values, &worker->pack.arena, size, sizeof *space);
    if (!space) {
        team_fail(team, REFSVM_NO_MEMORY);
        return;
    }
    memset(space, 0, sizeof *space * (size_t)size);
    double *values[WINDOW], *sums = space + job->window * padded;
    for (int s = 0; s < job->window; s++) values[s] = space + s * padded;

    worker->pack.targets = NULL;
    int64_t end =
        job->mirrored ? offset + targets.count : MIN(begin + job->slice, job->sources.count);
    for (int64_t first = begin, strips = 1; first < end; strips++) {
        if (strips % STRIPS_BETWEEN_POLLS ? team_status(team) != REFSVM_OK : team_should_stop(team))
            return;
        team_give_way(team, worker_index);
        RowList sources = {job->sources.rows + first, end - first};
        int count = evaluate(job, &worker->pack, sources, targets, values);
        if (job->block) copy_out(job, first, count, values, offset, targets.count);
        else accumulate(job, first, count, values, sums, length);
        first += count;
    }
    for (int64_t m = 0; m < job->coef.n_machines; m++)
        memcpy(job->out + m * job->targets.count + offset, sums + m * length,
               sizeof *sums * (size_t)targets.count);
}

static void run_job(Job *job) {
    Engine *engine = job->engine;
    const refsvm_kernel *kernel = engine->kernel;
    bool all_stored = may_look_up(job);
    for (int64_t s = 0; all_stored && s < job->sources.count; s++)
        all_stored = engine_has_row(engine, job->sources.rows[s]);

    double entry_cycles = all_stored ? 2 : 1 + kernel->cost / 16;
    double cycles = (double)(job->sources.count + 16) * (double)job->targets.count * entry_cycles;
    int64_t width = job->transposed ? 1 : team_width(&engine->team, cycles);

    /* Long runs suit stored rows and inverted lists; short ones keep panels in the first cache. */
    bool has_lists = !all_stored && kernel->id_of && kernel->columns > MANY_FEATURES;
    int64_t longest = all_stored || kernel->features > 4 * kernel->depth ? 2048
                      : kernel->id_of || kernel->depth <= 32             ? 256
                                                                         : 128;
    int64_t lane_bytes = 8 * ((all_stored ? 0 : kernel->depth) + job->coef.n_machines + 1);
    longest = MIN(longest, PACK_BYTES * (1 + has_lists) / lane_bytes);
    longest = MAX(1, longest);
    int64_t tasks = MAX(job->targets.count / longest + 1,
                        width > 1 && !has_lists ? TASKS_FOR_A_THREAD * width : 1);
    int64_t chunk = MAX(job->targets.count - 1, 0) / round_up(tasks, width) + 1;
    job->chunk = round_up(chunk, kernel->simd->panel);
    job->window = engine->stored_row && !all_stored ? WINDOW : STRIP;
    job->slice = job->transposed ? SLICE : MAX(job->sources.count, 1);
    int64_t chunks = (job->targets.count + job->chunk - 1) / job->chunk;
    team_run(&engine->team, run_chunk, job,
             chunks * (MAX(job->sources.count - 1, 0) / job->slice + 1), cycles);
}

void engine_block(Engine *engine, RowList sources, RowList targets, bool mirrored,
                  double *const *out) {
    const Rows *rows = &engine->kernel->rows;
    /* The subsequence kernel adds in another order for K(t, s), and so rounds differently. */
    bool symmetric = engine->kernel->formula.input < SUBSEQUENCES;
    /* A wide row costs as much to pack as dozens of its entries, so pack the shorter list.
     * The longer one's stored rows then serve too. */
    if (symmetric && rows->dense && rows->width >= 64 && sources.count > 0 &&
        sources.count < targets.count && !engine_has_row(engine, sources.rows[0]))
        run_job(&(Job){engine, targets, sources, rows, .transposed = true, .block = out});
    else
        run_job(&(Job){engine, sources, targets, rows, .mirrored = mirrored && symmetric,
                       .block = out});
}

void engine_product(Engine *engine, RowList sources, Coefficients coef, const Rows *rows,
                    RowList targets, double *out) {
    if (linear_product(engine, sources, coef, rows, targets, out)) return;
    run_job(&(Job){engine, sources, targets, rows, .coef = coef, .out = out});
}
