"""The Celery worker: claim a job, compute it in a child process, store the outcome."""
