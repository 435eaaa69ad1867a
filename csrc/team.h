/* The threads of one call, and the reason, if any, for which the call must end. */
#ifndef TEAM_H
#define TEAM_H

#include <pthread.h>
#include <stdatomic.h>

#include "arena.h"
#include "refsvm.h"

typedef void Task(void *context, int64_t index, int worker);

enum { MOST_OPEN_JOBS = 16 };
/* What one thread writes should share no cache line with what others poll. */
#define APART _Alignas(128)

typedef struct {
    APART Task *task;
    void *context;
    int64_t first_ticket;
    _Atomic int64_t posted, taken, done; /* tickets, one for each task, counted over all its jobs */
} Queue;

typedef struct {
    int size;
    refsvm_control *control;
    double deadline;
    atomic_int status;

    APART pthread_t *threads; /* started when there is first work for them */
    int started;
    double cycles; /* of all jobs so far */
    atomic_int named, sleepers;
    pthread_mutex_t lock;
    pthread_cond_t changed;

    void (*errand)(void *context);
    void *errand_context;

    Queue queues[MOST_OPEN_JOBS]; /* an errand's jobs come after the one that it interrupts */
    APART atomic_int open;        /* how many are in use; -1 tells the threads to leave */
    _Atomic int64_t announcements;
} Team;

double clock_seconds(void);

void team_begin(Team *team, const refsvm_run *run, Arena *arena);
void team_end(Team *team);

/* Run task(context, 0 .. count - 1, worker), on all threads if `cycles` of work pay for them. */
void team_run(Team *team, Task *task, void *context, int64_t count, double cycles);
int team_width(const Team *team, double cycles);

/* Tasks that are under way at once differ in their worker, which is below this. */
static inline int team_workers(const Team *team) {
    return team->size > 1 ? team->size * MOST_OPEN_JOBS : 1;
}

/* Work for the calling thread, done once: while the others start on the next job, or when told to
 * finish it. The errand's own jobs come first: a long task calls team_give_way to do them. */
void team_set_errand(Team *team, void (*errand)(void *context), void *context);
void team_finish_errand(Team *team);
void team_give_way(Team *team, int worker);

/* The first failure is the one that the call returns. */
void team_fail(Team *team, refsvm_status status);
bool team_should_stop(Team *team); /* polls the control and the clock */
void team_publish(Team *team, int64_t iterations, double violation);

static inline refsvm_status team_status(Team *team) {
    return (refsvm_status)atomic_load_explicit(&team->status, memory_order_relaxed);
}

#endif
