#define _GNU_SOURCE /* for affinity */
#include "team.h"

#include <sched.h>
#include <time.h>

enum {
    CYCLES_TO_START_A_THREAD = 400000, /* less work than this does not pay for the start */
    CYCLES_FOR_A_THREAD = 10000,       /* ... or, once it runs, for the hand-over */
    SPINS = 200000,
    YIELDS = 2000 /* before sleep, since waking takes as long as a small job */
};

double clock_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void wait_until(Team *team, _Atomic int64_t *counter, int64_t value) {
    for (int spins = 0; spins < SPINS + YIELDS; spins++) {
        if (*counter >= value) return;
        if (spins >= SPINS) sched_yield(); /* in case there are more threads than cores */
    }
    pthread_mutex_lock(&team->lock);
    team->sleepers++;
    while (*counter < value) pthread_cond_wait(&team->changed, &team->lock);
    team->sleepers--;
    pthread_mutex_unlock(&team->lock);
}

static void wake_sleepers(Team *team) {
    if (team->sleepers == 0) return;
    pthread_mutex_lock(&team->lock);
    pthread_cond_broadcast(&team->changed);
    pthread_mutex_unlock(&team->lock);
}

/* A job cannot end while a ticket is held, so its holder may read the job. */
static bool take_task(Team *team, Queue *queue, int worker) {
    for (int64_t ticket = queue->taken; ticket < queue->posted;) {
        if (!atomic_compare_exchange_weak(&queue->taken, &ticket, ticket + 1)) continue;
        if (!team_should_stop(team))
            queue->task(queue->context, ticket - queue->first_ticket, worker);
        if (++queue->done == queue->posted) wake_sleepers(team);
        return true;
    }
    return false;
}

/* Take the tasks of the jobs from `oldest` on, the newest job's first, until there are none. */
static void take_tasks(Team *team, int oldest, int thread) {
    for (int job = team->open - 1; job >= oldest; job--)
        if (take_task(team, &team->queues[job], thread + job * team->size)) job = team->open;
}

void team_give_way(Team *team, int worker) {
    if (worker > 0) take_tasks(team, worker / team->size + 1, worker % team->size);
}

static void *serve(void *argument) {
    Team *team = argument;
    int thread = ++team->named;
    for (int64_t heard = team->announcements; team->open >= 0; heard = team->announcements) {
        take_tasks(team, 0, thread);
        wait_until(team, &team->announcements, heard + 1);
    }
    return NULL;
}

/* Linux often queues a new thread behind its creator for milliseconds, though another core is idle.
 * So it is barred from this core, just while it starts. */
static bool start_thread(Team *team, pthread_t *thread) {
#ifdef __GLIBC__
    cpu_set_t cores;
    pthread_attr_t elsewhere;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0 && pthread_attr_init(&elsewhere) == 0) {
        cpu_set_t others = cores;
        CPU_CLR((size_t)sched_getcpu(), &others);
        pthread_attr_setaffinity_np(&elsewhere, sizeof others, &others);
        bool started = CPU_COUNT(&others) && pthread_create(thread, &elsewhere, serve, team) == 0;
        pthread_attr_destroy(&elsewhere);
        if (started) {
            pthread_setaffinity_np(*thread, sizeof cores, &cores);
            return true;
        }
    }
#endif
    return pthread_create(thread, NULL, serve, team) == 0;
}

static void announce(Team *team, int open) {
    team->open = open;
    team->announcements++;
    wake_sleepers(team);
}

void team_begin(Team *team, const refsvm_run *run, Arena *arena) {
    *team =
        (Team){.size = 1, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    if (!run) return;
    team->size = MAX(run->threads, 1);
    team->control = run->control;
    team->deadline = run->seconds > 0 ? clock_seconds() + run->seconds : 0;
    team->threads = arena_take(arena, team->size, sizeof(pthread_t));
}

void team_end(Team *team) {
    announce(team, -1);
    for (int i = 0; i < team->started; i++) pthread_join(team->threads[i], NULL);
    pthread_cond_destroy(&team->changed);
    pthread_mutex_destroy(&team->lock);
}

int team_width(const Team *team, double cycles) {
    double worth_starting = (team->cycles + cycles) / CYCLES_TO_START_A_THREAD;
    return (int)MAX(1, MIN(team->size, MIN(worth_starting, cycles / CYCLES_FOR_A_THREAD)));
}

void team_run(Team *team, Task *task, void *context, int64_t count, double cycles) {
    int64_t width = MIN(count, team_width(team, cycles));
    team->cycles += cycles;
    if (width <= 1 || team->open == MOST_OPEN_JOBS) {
        for (int64_t i = 0; i < count && !team_should_stop(team); i++) task(context, i, 0);
        return;
    }
    Queue *queue = &team->queues[team->open];
    queue->task = task;
    queue->context = context;
    queue->first_ticket = queue->posted;
    queue->posted += count;
    announce(team, team->open + 1);
    /* A thread that cannot start only leaves more tasks to the others. */
    while (team->started < width - 1 && start_thread(team, &team->threads[team->started]))
        team->started++;
    team_finish_errand(team);
    while (take_task(team, queue, 0)) continue;
    wait_until(team, &queue->done, queue->posted);
    team->open--;
}

void team_set_errand(Team *team, void (*errand)(void *context), void *context) {
    team->errand = errand;
    team->errand_context = context;
}

void team_finish_errand(Team *team) {
    void (*errand)(void *) = team->errand;
    team->errand = NULL;
    if (errand) errand(team->errand_context);
}

void team_fail(Team *team, refsvm_status status) {
    int expected = REFSVM_OK;
    atomic_compare_exchange_strong(&team->status, &expected, (int)status);
}

bool team_should_stop(Team *team) {
    double stop = 0;
    if (team->control) __atomic_load(&team->control->stop, &stop, __ATOMIC_RELAXED);
    if (stop != 0) team_fail(team, REFSVM_STOPPED);
    if (team->deadline > 0 && clock_seconds() > team->deadline) team_fail(team, REFSVM_TIME_LIMIT);
    return team_status(team) != REFSVM_OK;
}

void team_publish(Team *team, int64_t iterations, double violation) {
    if (!team->control) return;
    double count = (double)iterations;
    __atomic_store(&team->control->iterations, &count, __ATOMIC_RELAXED);
    __atomic_store(&team->control->violation, &violation, __ATOMIC_RELAXED);
}
