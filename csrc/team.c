#define _POSIX_C_SOURCE 200809L
#include "team.h"

#include <sched.h>
#include <time.h>

enum {
    CYCLES_FOR_A_THREAD = 200000, /* less work than this does not pay for the hand-over */
    YIELDS_BEFORE_SLEEP = 4000    /* waking from sleep takes as long as a small job */
};

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void wait_until(Team *team, _Atomic int64_t *counter, int64_t value) {
    for (int yields = 0; yields < YIELDS_BEFORE_SLEEP; yields++) {
        if (*counter >= value) return;
        sched_yield();
    }
    pthread_mutex_lock(&team->lock);
    while (*counter < value) pthread_cond_wait(&team->changed, &team->lock);
    pthread_mutex_unlock(&team->lock);
}

/* Called, and returns, with the lock held. */
static void take_tasks(Team *team, int worker) {
    while (team->tasks_taken < team->tasks) {
        int64_t index = team->tasks_taken++;
        pthread_mutex_unlock(&team->lock);
        if (!team_should_stop(team)) team->task(team->context, index, worker);
        pthread_mutex_lock(&team->lock);
        if (++team->tasks_done == team->tasks) {
            team->jobs_done++;
            pthread_cond_broadcast(&team->changed);
        }
    }
}

static void *serve(void *argument) {
    Team *team = argument;
    pthread_mutex_lock(&team->lock);
    int worker = ++team->named;
    while (team->task) {
        int64_t seen = team->jobs_posted;
        take_tasks(team, worker);
        pthread_mutex_unlock(&team->lock);
        wait_until(team, &team->jobs_posted, seen + 1);
        pthread_mutex_lock(&team->lock);
    }
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

/* Returns with the lock held. */
static void post(Team *team, Task *task, void *context, int64_t count) {
    pthread_mutex_lock(&team->lock);
    team->task = task;
    team->context = context;
    team->tasks = count;
    team->tasks_taken = team->tasks_done = 0;
    team->jobs_posted++;
    pthread_cond_broadcast(&team->changed);
}

void team_begin(Team *team, const refsvm_run *run, Arena *arena) {
    *team = (Team){.size = 1, .lock = PTHREAD_MUTEX_INITIALIZER,
                   .changed = PTHREAD_COND_INITIALIZER};
    if (!run) return;
    team->size = MAX(run->threads, 1);
    team->control = run->control;
    team->deadline = run->seconds > 0 ? now() + run->seconds : 0;
    team->threads = arena_take(arena, team->size, sizeof(pthread_t));
}

void team_end(Team *team) {
    post(team, NULL, NULL, 0);
    pthread_mutex_unlock(&team->lock);
    for (int i = 0; i < team->started; i++) pthread_join(team->threads[i], NULL);
    pthread_cond_destroy(&team->changed);
    pthread_mutex_destroy(&team->lock);
}

int team_width(const Team *team, double cycles) {
    return (int)MAX(1, MIN(team->size, cycles / CYCLES_FOR_A_THREAD));
}

void team_run(Team *team, Task *task, void *context, int64_t count, double cycles) {
    int64_t width = MIN(count, team_width(team, cycles));
    if (width <= 1) {
        for (int64_t i = 0; i < count && !team_should_stop(team); i++) task(context, i, 0);
        return;
    }
    post(team, task, context, count);
    /* A thread that cannot start only leaves more tasks to the others. */
    while (team->started < width - 1 &&
           pthread_create(&team->threads[team->started], NULL, serve, team) == 0)
        team->started++;
    take_tasks(team, 0);
    pthread_mutex_unlock(&team->lock);
    wait_until(team, &team->jobs_done, team->jobs_posted);
}

void team_fail(Team *team, refsvm_status status) {
    int expected = REFSVM_OK;
    atomic_compare_exchange_strong(&team->status, &expected, (int)status);
}

bool team_should_stop(Team *team) {
    double stop = 0;
    if (team->control) __atomic_load(&team->control->stop, &stop, __ATOMIC_RELAXED);
    if (stop != 0) team_fail(team, REFSVM_STOPPED);
    if (team->deadline > 0 && now() > team->deadline) team_fail(team, REFSVM_TIME_LIMIT);
    return team_status(team) != REFSVM_OK;
}

void team_publish(Team *team, int64_t iterations, double violation) {
    if (!team->control) return;
    double count = (double)iterations;
    __atomic_store(&team->control->iterations, &count, __ATOMIC_RELAXED);
    __atomic_store(&team->control->violation, &violation, __ATOMIC_RELAXED);
}
