/* A rank with two busy threads, as one with a data loader beside its main loop. */
#include <pthread.h>
#include <stddef.h>

static void *work(void *unused)
{
    for (volatile long step = 0; step < 300000000; step++)
        continue;
    return unused;
}

int main(void)
{
    pthread_t helper;
    if (pthread_create(&helper, NULL, work, NULL) != 0)
        return 1;
    work(NULL);
    return pthread_join(helper, NULL);
}
