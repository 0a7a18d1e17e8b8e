#include "job/job.h"

void job_list_push(struct job_list *list, errand_job *job) {
    job->next = NULL;
    job_list_append(list, &(struct job_list){job, job, 1});
}

void job_list_push_front(struct job_list *list, errand_job *job) {
    struct job_list rest = *list;
    *list = (struct job_list){0};
    job_list_push(list, job);
    job_list_append(list, &rest);
}

errand_job *job_list_pop(struct job_list *list) {
    errand_job *job = list->first;
    if (!job)
        return NULL;
    list->first = job->next;
    if (--list->count == 0)
        list->last = NULL;
    return job;
}

void job_list_append(struct job_list *list, struct job_list *emptied) {
    if (!emptied->first)
        return;
    if (list->last)
        list->last->next = emptied->first;
    else
        list->first = emptied->first;
    list->last = emptied->last;
    list->count += emptied->count;
    *emptied = (struct job_list){0};
}

void job_list_destroy_jobs(struct job_list *list) {
    for (errand_job *job; (job = job_list_pop(list));)
        job_destroy(job);
}
